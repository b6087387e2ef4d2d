"""Folders, the files in a zip, and gaps, in a browser."""

import io
import zipfile
from urllib.parse import urlencode

import pytest
from playwright.async_api import expect

from tests.support.browser import axe_findings

pytestmark = pytest.mark.slow

CONFIG = {"people": {"groups": {"hr": ["sim:hana"], "it": ["sim:ivy", "sim:ian"]}}, "handoff": {"to": "hr"}}
FILES = {
    "pay.md": "The salary band for senior engineers is 90 thousand.",
    "menu.md": "Tea in the canteen costs 3 yuan.",
    "old.md": "The fax machine is on the third floor.",
    "leave.md": "Everyone has 15 days of annual leave.",
}


def given(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return given("all.zip", packed.getvalue())


async def choose_readers(page, readers, submit="Add"):
    dialog = page.get_by_role("dialog", name="Who may read")
    await dialog.get_by_label(readers, exact=True).check()
    await dialog.get_by_role("button", name=submit).click()
    await expect(dialog).to_be_hidden()


async def readers_by_title(site):
    listed = await site.get("owner", "/api/knowledge/documents")
    return {each["title"]: each["audience"] for each in listed["items"]}


async def found(site, words, reader):
    trial = await site.get("owner", f"/api/knowledge/search?{urlencode({'q': words, 'reader': reader})}")
    return " ".join(hit["text"] for hit in trial["hits"])


async def test_a_folder_is_picked_and_then_dropped(start_site, browser, tmp_path):
    folder, site = tmp_path / "Handbook", await start_site(config=CONFIG)
    files = {"HR/notes.md": FILES["pay.md"], "食堂/notes.md": FILES["menu.md"], ".git/config": "x", "HR/Thumbs.db": "x"}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    page = await site.open(browser, "owner", "knowledge")
    rows = page.locator(".knowledge-uploads li")
    async with page.expect_file_chooser() as chooser:
        await page.get_by_role("button", name="Choose a folder").click()
    await (await chooser.value).set_files(folder)
    await choose_readers(page, "hr")
    await expect(rows).to_contain_text(["Added", "Added"])
    await page.get_by_text("Skipped 2 hidden or system files").click()
    await expect(page.get_by_text("Handbook/HR/Thumbs.db")).to_be_visible()
    restricted = {"Handbook/HR/notes.md": ["group:hr"], "Handbook/食堂/notes.md": ["group:hr"]}
    assert await readers_by_title(site) == restricted

    (folder / "食堂/notes.md").write_text("Tea in the canteen costs 4 yuan.")
    (folder / "leave.md").write_text(FILES["leave.md"])
    box, devtools = await page.locator(".knowledge-drop").bounding_box(), await page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        await devtools.send(
            "Input.dispatchDragEvent", {"type": step, "x": box["x"] + 20, "y": box["y"] + 20, "data": data}
        )
    await choose_readers(page, "Everyone")
    await page.get_by_role("button", name="Replace all").click()
    await expect(rows.filter(has_text="Replaced")).to_contain_text(["食堂"])
    assert await readers_by_title(site) == restricted | {"Handbook/leave.md": ["everyone"]}
    assert "4 yuan" in await found(site, "tea", "sim:hana")


async def test_files_in_a_zip_are_decided_singly_and_stay_so(start_site, browser):
    site = await start_site(config=CONFIG)
    page = await site.open(browser, "owner", "knowledge")
    await page.locator(".knowledge-drop input").set_input_files(zipped(FILES))
    await choose_readers(page, "Everyone")
    await page.get_by_role("button", name="Files", exact=True).click()
    members = page.get_by_role("dialog", name="all.zip")

    async def press(name, button):
        await members.get_by_role("row", name=name).get_by_role("button", name=button, exact=True).click()

    async def confirm(title, button):
        await page.get_by_role("dialog", name=title).get_by_role("button", name=button, exact=True).click()
        await expect(page.get_by_role("dialog", name=title)).to_be_hidden()

    async def check(pay, leave):
        everything = "salary tea fax leave"
        public = await found(site, everything, "everyone")
        assert ("5 yuan" in public, leave in public) == (True, True)
        assert not any(word in public for word in ("salary", "3 yuan", "fax"))
        assert pay in await found(site, everything, "sim:hana")

    await press("pay.md", "Change readers")
    await choose_readers(page, "hr", "Save")
    await press("menu.md", "Replace")
    await page.get_by_label("New file").set_input_files(given("new.txt", b"Tea now costs 5 yuan."))
    await confirm("Replace menu.md", "Replace")
    await press("old.md", "Remove")
    await confirm("Remove old.md?", "Remove")
    await expect(members.get_by_role("row", name="old.md")).to_contain_text("Removed")
    assert await axe_findings(page) == []
    await check("90 thousand", "15 days")

    await page.keyboard.press("Escape")
    newer = zipped({name: text.replace("90", "95").replace("15", "16") for name, text in FILES.items()})
    await page.locator(".knowledge-drop input").set_input_files(newer)
    await choose_readers(page, "Everyone")
    await page.get_by_role("button", name="Replace", exact=True).click()
    for line in ("pay.md keeps its own readers", "menu.md stays as you replaced it", "old.md stays removed"):
        await expect(page.get_by_text(line)).to_be_visible()
    await check("95 thousand", "16 days")

    await page.get_by_role("button", name="Files", exact=True).click()
    await press("old.md", "Use the zip's version")
    await confirm("Use the zip's version", "Confirm")
    await page.keyboard.press("Escape")
    await page.locator(".knowledge-drop input").set_input_files(newer)
    await choose_readers(page, "Everyone")
    await expect(page.get_by_role("button", name="all.zip/old.md")).to_be_visible()
    assert "fax" in await found(site, "fax", "everyone")


async def test_a_gap_is_answered_for_its_readers_and_another_is_dismissed(start_site, browser):
    site = await start_site(config=CONFIG)
    world, printer, bicycles = site.world, "Where is the spare printer toner?", "Where is the bicycle parking?"
    ian, ivy = world.person("ian"), world.person("ivy")
    # The first to ask owns the handoff. One owner may read the answer, and the other may not.
    asked = [(world.ada, printer), (ian, printer), (ivy, "Where is spare printer toner kept?")]
    for person, question in [*asked, (world.bo, bicycles)]:
        await person.says(question)
        await world.until(lambda person=person: person.received)
    page = await site.open(browser, "owner", "knowledge/gaps")
    await page.get_by_role("row", name="toner").get_by_role("button", name="Write the answer").click()
    await page.get_by_label("Answer", exact=True).fill("In cabinet 7.")
    await page.get_by_label("it", exact=True).check()
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("sent to 2 people. 1 person may not read it")).to_be_visible()

    def times_told(person):
        return sum("cabinet 7" in text for text in person.received)

    await world.until(lambda: times_told(ian) and times_told(ivy))
    assert [times_told(person) for person in (world.ada, ian, ivy)] == [0, 1, 1]
    inbox = str(await site.get("owner", "/api/inbox"))
    assert (printer in inbox, "toner kept" in inbox) == (True, False)

    await page.get_by_role("row", name="bicycle").get_by_role("button", name="Dismiss").click()
    await page.get_by_role("dialog").get_by_role("button", name="Dismiss").click()
    await expect(page.get_by_role("row", name="bicycle")).to_be_hidden()
    assert [(gap["question"], gap["people"]) for gap in await site.get("owner", "/api/knowledge/gaps")] == [
        (printer, 1)
    ]


async def test_what_was_left_out_is_named_in_chinese(site, browser):
    page = await site.open(browser, "owner", "knowledge", locale="zh-CN")
    files = [given("prices.md", b"A desk costs ~~$80~~$95."), given("struck.md", b"~~All of it.~~")]
    await page.locator(".knowledge-drop input").set_input_files(files)
    await expect(page.get_by_role("row", name="prices.md")).to_contain_text("未收录：划掉的文字 1 处")
    await expect(page.get_by_role("row", name="struck.md")).to_contain_text("未收录：划掉的文字 1")
