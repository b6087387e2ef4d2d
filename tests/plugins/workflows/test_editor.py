"""Whole jobs in the editor, in a real browser."""

import json
import re

import pytest
from playwright.async_api import expect

from tests.support.browser import PHONE, axe_findings, scrolls_sideways
from tests.support.graphs import AS_AN_EDITOR_SAVES_IT, PEOPLE, install

pytestmark = pytest.mark.slow


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, label):
    return page.get_by_label(label, exact=True)


def drawn(page, node):
    return page.locator(f'.react-flow__node[data-id="{node}"]')


def port(page, node, name):
    return drawn(page, node).locator(f'[data-handleid=":{name}"]')


async def centre(element):
    box = await element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


async def drag(page, source, to):
    await source.hover()
    await page.mouse.down()
    await page.mouse.move(*(to if isinstance(to, tuple) else await centre(to)), steps=6)
    await page.mouse.up()


async def save(page):
    await button(page, "Save").click()
    await expect(page.locator(".flows-bar [role=status]")).to_have_text("Saved")


async def choose(page, action):
    await button(page, "More").click()
    await button(page, action).click()


async def test_a_workflow_is_drawn_from_a_blank_tried_saved_and_run(start_site, browser):
    site = await start_site(config=PEOPLE)
    page = await site.open(browser, "owner", "flows")
    await button(page, "New workflow").click()
    await field(page, "Name").fill("greet")
    await button(page, "Create").click()

    await drawn(page, "start").click()
    await button(page, "Add an input").click()
    await field(page, "Name").fill("who")
    await page.keyboard.press("Tab")
    (x, top), (_, bottom) = await centre(drawn(page, "start")), await centre(drawn(page, "end"))
    await drag(page, button(page, "Write text"), (x - 100, top + (bottom - top) * 0.35))
    await field(page, "Text").fill("Hello, {{ who }")
    await expect(field(page, "Text")).to_have_accessible_description(re.compile("Line 1 of the template"))
    await field(page, "Text").press_sequentially("}.")
    await drag(page, port(page, "start", "who"), port(page, "text", "who"))
    await drag(page, button(page, "Send a message"), (x + 130, top + (bottom - top) * 0.68))
    await field(page, "To which chat").fill("sim:bo")
    await drag(page, port(page, "text", "rendered_text"), drawn(page, "send"))
    await drag(page, port(page, "text", "rendered_text"), drawn(page, "end"))
    await expect(page.locator(".react-flow__edge")).to_have_count(3)
    await drag(page, port(page, "send", ""), port(page, "text", "when"))
    await button(page, "1 mistake").click()
    await expect(page.locator(".flows-mistakes")).to_contain_text("closes a cycle")
    await expect(page.locator(".react-flow__edge.flows-blamed")).to_have_count(1)
    assert await axe_findings(page) == []
    await page.keyboard.press("Control+z")
    await expect(page.locator(".react-flow__edge")).to_have_count(3)

    await page.reload()
    await button(page, "Try it").click()
    await field(page, "who").fill("Ada")
    await button(page, "Start the trial").click()
    await expect(page.locator(".flows-wait dd")).to_have_text(["sim:bo", "Hello, Ada."])
    await expect(drawn(page, "send")).to_contain_text("Waiting")
    assert await axe_findings(page) == []
    await button(page, "Pretend").click()
    await expect(drawn(page, "send")).to_contain_text("Done")
    path = site.world.home.path / "flows/greet.yaml"
    assert (site.world.bo.received, "Hello" in path.read_text()) == ([], False)

    await save(page)
    await choose(page, "Start it for real")
    await field(page, "who").fill("Bo")
    await page.keyboard.press("Enter")
    await expect(page.locator("main .card").first).to_contain_text("Hello, Bo.")
    await site.world.until(lambda: site.world.bo.received == ["Hello, Bo."])
    assert await axe_findings(page) == []


async def test_a_file_keeps_its_comments_and_another_persons_change_and_can_be_taken_back(start_site, browser):
    site = await start_site(config=PEOPLE)
    path = install(site.world.home.path, "expense")
    original = path.read_text()
    page = await site.open(browser, "owner", "flows/files/expense")

    await drawn(page, "finance").click()
    await drawn(page, "large").focus()
    await page.keyboard.press("Enter")
    await field(page, "Compared with").fill("500")
    x, y = await centre(drawn(page, "end"))
    await drag(page, drawn(page, "end"), (x + 150, y))
    await button(page, "Undo").click()
    await button(page, "Redo").click()
    await expect(button(page, "Redo")).to_be_disabled()
    assert (await centre(drawn(page, "end")))[0] > x + 100
    path.write_text(theirs := original.replace("Do you approve", "Will you approve"))
    await page.keyboard.press("Control+s")
    await expect(page.locator("dialog ins")).to_contain_text("Will you approve")
    assert (path.read_text(), await axe_findings(page)) == (theirs, [])
    await button(page, "Keep both").click()
    await save(page)
    changed = [
        pair for pair in zip(theirs.splitlines(), path.read_text().splitlines(), strict=True) if len({*pair}) > 1
    ]
    assert changed[0][1] == changed[0][0].replace("200", "500")
    assert [new.startswith(f"{old[:-1]}, position: [") for old, new in changed[1:]] == [True]

    await choose(page, "Earlier versions")
    await button(page, "Go back to this version").click()
    await save(page)
    assert path.read_text() == theirs
    await choose(page, "Rename")
    await field(page.locator("dialog"), "Name").fill("claims")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("heading", name="claims", exact=True)).to_be_visible()
    await choose(page, "Delete")
    await button(page, "Delete").click()
    await button(page, "Restore").click()
    await expect(drawn(page, "finance")).to_be_visible()
    assert {each.name: each.read_text() for each in path.parent.iterdir()} == {"claims.yaml": theirs}


async def test_an_uploaded_json_file_is_edited_by_keyboard_and_downloaded(site, browser, tmp_path):
    (upload := tmp_path / "my greeting.json").write_text(text := json.dumps(AS_AN_EDITOR_SAVES_IT, indent=2))
    page = await site.open(browser, "owner", "flows")
    await button(page, "Upload").click()
    await field(page, "File").set_input_files(upload)
    await field(page, "Name").press("Enter")

    await drawn(page, "in").press("Enter")
    await expect(page.get_by_role("heading", name="Inputs")).to_be_visible()
    await drawn(page, "in").press("ArrowRight")
    await drawn(page, "draw").press("Enter")
    await expect(page.get_by_role("heading", name="Make a picture")).to_be_visible()
    await page.keyboard.press("Delete")
    await expect(drawn(page, "draw")).to_have_count(0)
    await page.keyboard.press("Control+s")
    await expect(page.locator(".toast")).to_have_text("Saved.")
    wanted = json.loads(text)
    wanted["nodes"][0]["position"] = [5, 0]
    del wanted["nodes"][3], wanted["edges"][4], wanted["edges"][2]
    assert (site.world.home.path / "flows/my-greeting.json").read_text() == json.dumps(wanted, indent=2)

    async with page.expect_download() as started:
        await choose(page, "Download")
    await (await started.value).save_as(tmp_path / "back")
    assert (tmp_path / "back").read_text() == json.dumps(wanted, indent=2)


async def test_a_loop_is_built_on_a_phone_through_forms_and_its_run_is_followed(start_site, browser):
    site = await start_site(config=PEOPLE)
    install(site.world.home.path, "expense")
    page = await site.open(browser, "owner", "flows", **PHONE)
    await button(page, "New workflow").tap()
    await field(page, "Name").fill("trip")
    await button(page, "Create").tap()

    await button(page, "Add a node").tap()
    await button(page, "For each").tap()
    await field(page, "List").fill("40\n860")
    await field(page, "Workflow").select_option("expense")
    await field(page, "Input that takes the item").fill("amount")
    await field(page, "reason").fill("train")
    assert (await axe_findings(page), await scrolls_sideways(page)) == ([], False)
    await button(page, "Back to the whole workflow").tap()
    await page.locator(".flows-list").get_by_role("button", name="end").tap()
    await button(page, "Add").tap()
    await field(page, "Comes from").select_option(label="each › results")
    await save(page)

    await choose(page, "Start it for real")
    await button(page, "Start").tap()
    await expect(page.locator(".flows-wait")).to_contain_text("expense, item 2")
    await site.world.hana.says("/approve 1")
    await expect(page.locator("main .card").first).to_contain_text("Approved by hana: 860 for train")
    await button(page, "each Done").tap()
    await page.get_by_role("link", name="expense, item 1").tap()
    await expect(page.locator("main .card").first).to_contain_text("small claims: 40 for train")
    assert (await axe_findings(page), await scrolls_sideways(page)) == ([], False)
