"""The Knowledge page and its routes."""

from urllib.parse import urlencode

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

pytestmark = pytest.mark.slow

LEAVE = "# Handbook\n\n## Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"
PAY = "# Salary bands\n\nThe salary band for senior engineers is 90 thousand.\n"
CONFIG = {"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}


async def upload(site, name, text, *audience, **fields):
    body = aiohttp.FormData([("audience", group) for group in audience] + [*fields.items()], quote_fields=False)
    body.add_field("file", text.encode(), filename=name)
    return await site.call("owner", "POST", "/api/knowledge/documents", data=body)


async def listed(site, what, **query):
    return await site.get("owner", f"/api/knowledge/{what}?{urlencode(query)}")


async def test_uploads_are_listed_searched_as_a_reader_restricted_and_removed(start_site):
    site = await start_site(config=CONFIG)

    async def finds(reader):
        return (await listed(site, "search", q="What is the salary band for engineers?", reader=reader))["answered"]

    assert (await upload(site, "pay.md", PAY, "nobody"))[0] == 400
    assert (await upload(site, "../薪酬 100%.md", PAY, "hr"))[1]["added"] == 1
    assert "docx" in (await upload(site, "old.pages", "x"))[1]["failures"][0]["problem"]
    assert [await finds(reader) for reader in ("", "sim:hana", "sim:ada", "everyone")] == [True, True, False, False]
    assert (await upload(site, "薪酬 100%.md", PAY, "hr"))[1]["unchanged"] == 1
    assert (await upload(site, "薪酬 100%.md", PAY, "everyone"))[0] == 409
    assert (await upload(site, "薪酬 100%.md", LEAVE, "everyone"))[0] == 409
    assert (await finds("sim:hana"), await finds("sim:ada")) == (True, False)
    await upload(site, "薪酬 100%.md", PAY + "It is reviewed in May.", if_exists="replace")
    assert not await finds("sim:ada")

    first = await listed(site, "documents", limit=1)
    (pay,) = (await listed(site, "documents", cursor=first["next"]))["items"]
    assert (pay["title"], pay["audience"]) == ("薪酬 100%.md", ["group:hr"])
    assert (await listed(site, "documents", name="%"))["items"] == [pay]
    assert (await listed(site, "documents", failed="true"))["items"] == first["items"]
    assert "in May" in (await listed(site, "passages", source=pay["source"]))["items"][0]["text"]

    named = {"source": pay["source"]}
    await site.call("owner", "PUT", "/api/knowledge/documents/audience", json=named | {"audience": ["everyone"]})
    assert await finds("sim:ada")
    assert (await site.call("owner", "POST", "/api/knowledge/documents/remove", json=named))[0] == 204
    assert not await finds("")
    assert (await site.call("owner", "POST", "/api/knowledge/documents/remove", json=named))[0] == 404


async def test_an_address_is_fetched_but_a_path_on_the_server_is_not_read(start_site, tmp_path):
    async def page(_):
        return web.Response(text=LEAVE)

    site, app = await start_site(config={"knowledge": {"allow_private": ["127.0.0.1"]}}), web.Application()
    app.router.add_get("/leave.md", page)
    (tmp_path / "pay.md").write_text(PAY)
    status, _ = await site.call("owner", "POST", "/api/knowledge/addresses", json={"url": str(tmp_path / "pay.md")})
    assert status == 400
    async with TestServer(app) as server:
        url = str(server.make_url("/leave.md?token=hush"))
        assert (await site.call("owner", "POST", "/api/knowledge/addresses", json={"url": url}))[1]["added"] == 1
    assert "hush" not in str(await site.get("owner", "/api/audit"))


async def test_an_approved_answer_is_revised_kept_to_its_asker_and_removed(start_site):
    site, question = await start_site(config=CONFIG), "Where is the bicycle parking?"
    world = site.world

    async def reply_to(reader):
        return (await listed(site, "search", q=question, reader=reader))["html"]

    await world.ada.says(question)
    await world.until(lambda: world.hana.received)
    assert [gap["question"] for gap in await listed(site, "gaps")] == [question]
    await world.hana.says("/answer 1 Behind the gym.")
    await world.until(lambda: any("gym" in text for text in world.ada.received))
    (saved,) = (await listed(site, "answers"))["items"]
    path = f"/api/knowledge/answers/{saved['id']}"

    await site.call("owner", "PATCH", path, json={"answer": "On level <b>B2</b>.", "audience": ["everyone"]})
    assert "&lt;b&gt;B2" in await reply_to("sim:bo")
    await site.call("owner", "PATCH", path, json={"audience": []})
    assert ["B2" in await reply_to(reader) for reader in ("sim:ada", "sim:bo")] == [True, False]
    await site.call("owner", "DELETE", path)
    assert "B2" not in await reply_to("sim:ada")


async def test_files_are_uploaded_read_and_tried_in_a_browser(site, browser):
    page = await site.open(browser, "owner", "knowledge")
    files = {"<b>leave.md": LEAVE.encode(), "old.pages": b"x"}
    await page.locator("input[type=file]").set_input_files(
        [{"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()]
    )
    await expect(page.locator(".knowledge-uploads li")).to_contain_text(["Added", "Save it as .docx"])
    await page.get_by_role("button", name="<b>leave.md").click()
    await expect(page.get_by_role("dialog")).to_contain_text("15 days")
    await page.keyboard.press("Escape")

    await page.get_by_role("link", name="Try a search").click()
    await page.get_by_label("Question", exact=True).fill("How many days of annual leave?")
    await page.keyboard.press("Enter")
    await expect(page.locator(".prose")).to_contain_text("15 days")

    await site.world.ada.says("Where is the bicycle parking?")
    await site.world.until(lambda: site.world.ada.received)
    await page.get_by_role("link", name="Gaps").click()
    await page.get_by_role("button", name="Write the answer").click()
    await page.get_by_label("Answer", exact=True).fill("Behind the gym.")
    await page.get_by_role("button", name="Save").click()
    await expect(page.get_by_text("Nothing went unanswered")).to_be_visible()


async def test_the_page_asks_who_may_read_what_to_replace_and_what_to_release(start_site, browser):
    site = await start_site(config=CONFIG)
    page = await site.open(browser, "owner", "knowledge")

    async def drop(name, text, readers):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        await page.locator("input[type=file]").set_input_files(file)
        dialog = page.get_by_role("dialog", name=f"Who may read {name}?")
        await dialog.get_by_role("button", name="Add").click()
        await expect(dialog).to_contain_text("Tick at least one")
        await dialog.get_by_label(readers, exact=True).check()
        await dialog.get_by_role("button", name="Add").click()

    async def readers():
        return {each["title"]: each["audience"] for each in (await listed(site, "documents"))["items"]}

    await drop("notes.md", PAY, "hr")
    await drop("notes.md", LEAVE, "Everyone")
    await page.get_by_role("button", name="Keep both").click()
    await drop("spare.md", PAY, "Everyone")
    await expect(page.locator(".knowledge-uploads li")).to_contain_text(
        ["Added", "Added", "repeats the restricted notes.md"]
    )
    assert await readers() == {"notes.md": ["group:hr"], "notes (2).md": ["everyone"], "spare.md": ["group:hr"]}
    await page.get_by_role("button", name="Release").click()
    await page.get_by_role("dialog").get_by_role("button", name="Release").click()
    await expect(page.get_by_text("Copies of restricted text")).to_be_hidden()
    assert (await readers())["spare.md"] == ["everyone"]
