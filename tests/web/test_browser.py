"""The console in a real browser."""

import re

import pytest
from playwright.async_api import expect

pytestmark = pytest.mark.slow

LEAVE = "# Handbook\n\n## Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"


async def say(page, text):
    await page.get_by_label("Message", exact=True).fill(text)
    await page.keyboard.press("Enter")


async def test_from_the_first_link_to_a_cited_answer_and_through_a_restart(product, browser, tmp_path):
    (tmp_path / "handbook.md").write_text(LEAVE)
    product.configure(chat={"merge_window": 0})
    assert (await product.call("kb", "add", tmp_path / "handbook.md")).code == 0
    server = await product.serve()
    link, port = (await server.logs(r"(http://127.0.0.1:(\d+)/#/welcome/\S+)")).groups()
    page = await browser.open(link)

    await say(page, "How many days of annual leave do I get?")
    await expect(page.locator(".reply")).to_contain_text("15 days")
    await page.get_by_role("button", name=re.compile("handbook.md")).click()
    await expect(page.get_by_role("dialog")).to_contain_text("Everyone has 15 days")
    await page.keyboard.press("Escape")
    await page.get_by_role("button", name="Why?").click()
    await expect(page.get_by_role("dialog")).to_contain_text("No model was used.")

    await page.get_by_label("Close").click()
    await page.get_by_role("link", name="Set a password").click()
    await page.get_by_label("New password").fill("a long enough password")
    await page.keyboard.press("Enter")
    await expect(page.get_by_label("Current password")).to_be_visible()
    await page.get_by_role("link", name="Chat", exact=True).click()
    await expect(page.locator(".reply")).to_have_count(1)

    await server.kill()
    await say(page, "Is annual leave paid?")
    await expect(page.locator(".unsent")).to_be_visible()
    product.configure(chat={"merge_window": 0}, web={"port": int(port)})
    server = await product.serve()
    await expect(page.locator(".reply")).to_have_count(2)
    await expect(page.locator(".mine")).to_have_count(2)
    assert "welcome" not in server.log

    await page.get_by_label("Sign out").click()
    await page.get_by_label("Name", exact=True).fill("Owner")
    await page.get_by_label("Password").fill("a long enough password")
    await page.keyboard.press("Enter")
    await expect(page.locator(".reply")).to_have_count(2)
    server.process.terminate()
    assert await server.ended() == 0
    assert "Traceback" not in server.log


async def test_markup_stays_text_files_come_back_and_an_input_methods_enter_sends_nothing(start_site, browser):
    site = await start_site(model=True)
    hostile = "<img src=x onerror=alert(1)>"
    site.world.model.will_say(f"**Bold** {hostile} [x](javascript:alert(1))\n\n| a |\n|--:|\n| 1 |")
    page = await site.open(browser, "ada")
    box = page.get_by_label("Message", exact=True)

    await box.fill(hostile)
    await box.dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    await box.dispatch_event("keydown", {"key": "Enter", "keyCode": 229})
    await expect(box).to_have_value(hostile)
    await page.locator("[type=file]").set_input_files({"name": "笔记.txt", "mimeType": "text/plain", "buffer": b"tea"})
    await box.press("Enter")

    await expect(page.locator(".reply strong")).to_have_text("Bold")
    await expect(page.locator(".reply")).to_contain_text(hostile)
    await expect(page.locator(".mine p")).to_have_text(hostile)
    await expect(page.locator("article img, .reply a")).to_have_count(0)
    async with page.expect_download() as download:
        await page.get_by_role("link", name="笔记.txt").click()
    assert (await download.value).suggested_filename == "笔记.txt"


async def test_conversations_are_started_renamed_switched_branched_and_deleted(site, browser):
    page = await site.open(browser, "ada")
    listed, asked = page.get_by_role("navigation", name="Conversations").get_by_role("button"), page.locator(".mine p")
    await say(page, "where is the tea")
    await expect(page.locator(".reply")).to_have_count(1)
    await page.get_by_role("button", name="New chat").click()
    await expect(asked).to_have_count(0)
    await page.get_by_label("Rename").click()
    await page.get_by_label("Title").fill("Coffee")
    await page.keyboard.press("Enter")
    await expect(listed).to_have_text(["Coffee", "where is the tea"])

    await listed.last.click()
    await expect(asked).to_have_text(["where is the tea"])
    await page.get_by_label("Go on in a copy").click()
    await expect(listed).to_have_count(3)
    await expect(asked).to_have_text(["where is the tea"])

    await listed.nth(1).click()
    await expect(page.locator(".chat-bar")).to_contain_text("Coffee")
    await page.get_by_label("Delete the conversation").click()
    await page.get_by_role("dialog").get_by_role("button", name="Delete").click()
    await expect(listed.filter(has_text="Coffee")).to_have_count(0)
    await expect(page.locator(".unsent")).to_have_count(0)


async def test_an_owner_invites_a_member_and_removing_them_closes_their_open_page(site, browser):
    page = await site.open(browser, "owner", "accounts")
    await page.get_by_role("button", name="Add account").click()
    await page.get_by_label("Name", exact=True).fill("Ada Lovelace")
    await page.keyboard.press("Enter")
    await expect(page.get_by_role("alert")).to_contain_text("lower-case")
    await page.get_by_label("Name", exact=True).fill("ada")
    await page.keyboard.press("Enter")

    theirs = await browser.open(await page.get_by_label("Text to copy").input_value())
    await expect(theirs.get_by_role("navigation", name="Places").get_by_role("link")).to_have_text(["Chat", "Personal"])

    await page.keyboard.press("Escape")
    await page.get_by_role("row", name="ada").get_by_label("Remove").click()
    await page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    await expect(theirs.get_by_role("heading", name="Sign in to Yizhan")).to_be_visible()
    await page.get_by_role("link", name="Audit log").click()
    await expect(page.get_by_role("row", name="remove account")).to_contain_text("/api/accounts/ada")
