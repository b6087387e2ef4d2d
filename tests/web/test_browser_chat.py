"""Web chat when something interrupts it: a reload, an outage, a stop, or another page."""

import asyncio

import aiohttp
import pytest
from playwright.async_api import expect

from tests.support.browser import axe_findings, go, settled
from yizhan.pipeline.attachments import MOST_ATTACHMENTS
from yizhan.pipeline.tables import messages
from yizhan.web.guard import COOKIE
from yizhan.web.routes.chat import LARGEST_FILE

pytestmark = pytest.mark.slow

NOTE = {"name": "note.txt", "mimeType": "text/plain", "buffer": b"Oolong is half oxidised."}
DROP = """(sizes) => {
  const dataTransfer = new DataTransfer();
  for (const [name, size] of Object.entries(sizes)) dataTransfer.items.add(new File([new Uint8Array(size)], name));
  document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""
SENDING = "**/api/chat/messages?*"


def box(page):
    return page.get_by_label("Message", exact=True)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


async def say(page, text):
    await box(page).fill(text)
    await box(page).press("Enter")


async def said(site, name="ada"):
    return [each["text"] for each in (await site.get(name, "/api/chat/messages"))["items"] if each["mine"]]


async def lose_posts(page):
    async def lose(route):
        if route.request.method != "POST":
            return await route.continue_()
        return await route.abort()

    await page.route(SENDING, lose)


async def test_unsent_text_and_files_outlast_a_reload_for_their_account_alone(site, browser):
    async def sign_in(name):
        await page.context.add_cookies([{"name": COOKIE, "value": await site.secret(name, "session"), "url": site.url}])
        await page.reload()
        await expect(page.locator(".who")).to_contain_text(name)
        await settled(page)

    page = await site.open(browser, "ada", "chat")
    await lose_posts(page)
    await page.locator("[type=file]").set_input_files(NOTE | {"name": "held.txt"})
    await say(page, "held up")
    await expect(button(page, "Retry")).to_be_visible()
    await box(page).fill("half a thought")
    await page.locator("[type=file]").set_input_files(NOTE)
    await settled(page)

    await page.unroute(SENDING)
    await sign_in("bo")
    await expect(box(page)).to_have_value("")
    await expect(page.locator("article, .chat-file")).to_have_count(0)

    await sign_in("ada")
    await expect(box(page)).to_have_value("half a thought")
    await expect(page.get_by_role("link", name="held.txt")).to_be_visible()
    await button(page, "Send").click()
    link = await page.get_by_role("link", name="note.txt").get_attribute("href")
    assert await site.get("ada", link) == NOTE["buffer"]
    assert (await said(site), await said(site, "bo")) == (["half a thought", "held up"], [])
    await page.reload()
    await expect(box(page)).to_have_value("")


async def test_a_file_past_the_limits_is_refused_as_it_is_attached(site, browser):
    page = await site.open(browser, "ada", "chat")
    await box(page).fill("see these")
    await page.evaluate(DROP, {"big.bin": LARGEST_FILE + 1, "fits.bin": LARGEST_FILE})
    await expect(page.get_by_role("alert")).to_contain_text("big.bin is too large")
    await expect(page.locator(".chat-file")).to_have_text(["fits.bin"])
    await page.locator("[type=file]").set_input_files([NOTE] * MOST_ATTACHMENTS)
    await expect(page.get_by_role("alert")).to_contain_text(f"up to {MOST_ATTACHMENTS} files")
    await expect(page.locator(".chat-file")).to_have_count(MOST_ATTACHMENTS)
    await expect(box(page)).to_have_value("see these")
    assert await axe_findings(page) == []


async def test_a_failed_message_is_retried_or_dismissed_and_never_sent_twice(site, browser):
    page = await site.open(browser, "ada", "chat")
    await settled(page)
    await lose_posts(page)
    await say(page, "never mind")
    await expect(page.locator(".failed")).to_contain_text("Not sent")
    assert await axe_findings(page) == []
    await button(page, "Dismiss").click()
    await expect(page.locator("article")).to_have_count(0)

    await say(page, "where is the tea")
    await expect(button(page, "Retry")).to_be_visible()
    await page.unroute(SENDING)
    # It arrives this time, but the page hears neither that nor the history, and so offers it again.
    arrived = asyncio.Event()

    async def arrive_unheard(route):
        if route.request.method == "POST":
            await route.fetch()
            arrived.set()
        await route.abort()

    await page.route(SENDING, arrive_unheard)
    await button(page, "Retry").click()
    await arrived.wait()
    arrived.clear()
    await button(page, "Retry").click()
    await arrived.wait()
    await page.unroute(SENDING)
    await page.reload()
    await expect(page.locator(".reply")).to_have_count(1)
    await expect(page.locator(".mine")).to_have_count(1)
    assert await said(site) == ["where is the tea"]


async def test_stop_keeps_what_was_streamed_and_leaves_no_command_behind(start_site, browser):
    site = await start_site(model=True)
    never = asyncio.Event()
    site.world.model.will_say("Green tea is picked in spring and", ends_after=never.wait)
    page = await site.open(browser, "ada", "chat")
    await say(page, "Tell me about tea")
    await expect(page.locator(".writing")).to_contain_text("picked in spring")
    await button(page, "Stop").click()
    await expect(page.locator(".reply")).to_contain_text(["picked in spring", "Stopped:"])
    never.set()

    elsewhere = await site.open(browser, "ada", "chat")
    await expect(elsewhere.locator(".reply").first).to_contain_text("picked in spring")
    await expect(elsewhere.locator(".reply").first).to_contain_text("Stopped here")
    await expect(elsewhere.locator(".mine")).to_have_text(["Tell me about tea"])

    # Its sources were never recorded, so the model must not get it back after they are withdrawn.
    site.world.model.will_say("Black.")
    await say(elsewhere, "Name another tea")
    await expect(elsewhere.locator(".reply").last).to_contain_text("Black.")
    assert "picked in spring" not in str(vars(site.world.model.requests[-1]))


async def test_deleting_and_forgetting_leave_no_command_and_no_empty_bubble(site, browser):
    page = await site.open(browser, "ada", "chat")
    await say(page, "remember that I live in Hangzhou")
    await expect(page.locator(".reply")).to_have_count(1)
    await say(page, "where is the tea")
    await expect(page.locator(".reply")).to_have_count(2)
    await site.call("ada", "POST", "/api/me/memory/forget", json={"words": "Hangzhou", "all": True})
    await page.reload()
    await expect(page.locator(".mine")).to_have_text(["where is the tea"])
    assert all(text.strip() for text in await page.locator(".reply .prose").all_inner_texts())

    await button(page, "Delete the conversation").click()
    await button(page.get_by_role("dialog"), "Delete").click()
    await expect(page.get_by_text("What would you like to know?")).to_be_visible()
    await expect(page.locator("article")).to_have_count(0)
    assert not any(each.text for each in await site.world.store.read(messages.latest, "web:ada", 50))
    assert (await site.call("ada", "DELETE", "/api/chat/conversations/1"))[0] == 404


@pytest.mark.parametrize("cause", ["ring", "reply"])
async def test_a_ring_or_a_reply_shows_on_another_page(site, browser, cause):
    await site.call("ada", "POST", "/api/me/reminders", json={"text": "water the ferns", "when": "in 5 minutes"})
    page = await site.open(browser, "ada", "ledger")
    await page.wait_for_load_state("networkidle")
    if cause == "ring":
        site.world.clock.move_to(site.world.clock.now() + 301)
        await site.world.settle()
    else:
        form = aiohttp.FormData({"key": "k", "text": "my reminders"})
        await site.call("ada", "POST", "/api/chat/messages", data=form)
    await expect(page.locator(".notice")).to_contain_text("water the ferns")
    await expect(page.get_by_role("link", name="Chat 1")).to_be_visible()
    await page.get_by_role("link", name="Read it").click()
    await expect(page.locator(".reply")).to_contain_text("water the ferns")
    await go(page, "#/ledger")
    await expect(page.locator(".notice")).to_have_count(0)
