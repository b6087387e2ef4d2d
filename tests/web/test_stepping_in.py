"""What staff and owners meet in the browser as they answer, refuse, take over and approve."""

import pytest
from playwright.async_api import expect

from tests.support.browser import axe_findings, go

pytestmark = pytest.mark.slow

DESK = {"people": {"groups": {"desk": ["web:staff", "sim:hana"]}}, "handoff": {"to": "desk"}}
BUS, DAYS = "When does the shuttle bus leave?", "How many days of annual leave do I get?"
LEAVE = "# Annual leave\nEveryone has 15 days of annual leave."


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


async def answer(page, text):
    await button(page, "Answer").click()
    await page.get_by_label("Your answer").fill(text)
    await button(page.get_by_role("dialog"), "Send").click()


async def test_a_card_shows_later_messages_and_leads_to_its_chat_where_the_answer_can_then_be_found(
    start_site, browser
):
    site = await start_site(config=DESK)
    world = site.world
    await world.ada.asks(BUS)
    page = await site.open(browser, "staff", "inbox")
    card = page.get_by_role("article", name="Question 1")
    await button(card, "Answer").click()
    await page.get_by_label("Your answer").fill("At twenty to")
    for text in ("/remember my locker code is 4417", "thanks a lot"):
        await world.ada.asks(text)
    await expect(page.locator(".inbox-card .inbox-later")).to_contain_text("thanks a lot")
    await expect(page.get_by_label("Your answer")).to_have_value("At twenty to")
    await expect(page.locator("body")).not_to_contain_text("4417")
    assert await axe_findings(page) == []
    await button(page, "Cancel").click()

    await card.get_by_role("link", name="Open the chat").click()
    await expect(page.get_by_role("log")).to_contain_text(BUS)
    watching = await site.open(browser, "owner", "conversations/chat/sim:ada")
    await expect(watching.get_by_role("log")).to_contain_text("Waiting for a person")
    await page.get_by_role("link", name="Waiting for a person").click()
    await answer(page, "At the quay, at twenty to eight.")
    await expect(watching.get_by_role("log")).to_contain_text("Dealt with by a person")
    await expect(watching.get_by_role("log")).not_to_contain_text("Waiting for a person")
    await world.until(lambda: "quay" in world.ada.received[-1])

    for searcher in (page, watching):
        await go(searcher, "#/conversations")
        await searcher.get_by_label("Search messages").fill("quay")
        await searcher.keyboard.press("Enter")
        await searcher.get_by_role("link", name="At the quay").click()
    await expect(watching.locator("article[aria-current]")).to_contain_text("At the quay")
    await expect(page.get_by_role("article", name="Question 1")).to_contain_text("At the quay")
    await site.secret("other", role="staff")
    assert await site.get("other", "/api/conversations/search?q=quay") == []


async def test_an_asker_stops_waiting_and_is_told_which_question_was_refused(start_site, browser):
    site = await start_site(config=DESK | {"drafts": {"chats": {"web:ada": "always"}, "to": "desk"}})
    await site.world.add_document("leave.md", LEAVE)
    asker, staff = await site.open(browser, "ada", "chat"), await site.open(browser, "staff", "inbox")
    waiting = asker.get_by_text("Waiting for a person")
    for count, text in enumerate((DAYS, BUS), 1):
        await site.call("ada", "POST", "/api/chat/messages", data={"key": str(count), "text": text})
        await expect(waiting).to_have_count(count)

    await button(staff, "Do not send").click()
    await expect(asker.get_by_text(f"no reply that I can send to “{DAYS}”")).to_be_visible()
    await expect(waiting).to_have_count(1)
    await button(staff, "Close unanswered").click()
    await button(staff.get_by_role("dialog"), "Close unanswered").click()
    await expect(asker.get_by_text(f"closed your request “{BUS}”")).to_be_visible()
    await expect(waiting).to_have_count(0)


async def test_a_question_asked_during_a_takeover_is_answered_when_it_is_given_back_or_runs_out(start_site, browser):
    site = await start_site(config=DESK)
    world = site.world
    await world.add_document("leave.md", LEAVE)
    await world.ada.asks("I want to talk to a human")
    page = await site.open(browser, "staff", "conversations/chat/sim:ada")
    reply = page.get_by_label("Your reply")
    await reply.fill("Hello, this is the desk.")
    await button(page, "Send").click()
    await expect(reply).to_have_value("")
    await expect(page.get_by_role("log")).to_contain_text("Dealt with by a person")
    await reply.fill("Half a thought")
    await world.ada.says(DAYS)
    await expect(page.get_by_role("log")).to_contain_text(DAYS)
    assert await axe_findings(page) == []

    await button(page, "Give back").click()
    await expect(page.get_by_text("Nothing in this chat waits for you")).to_be_visible()
    await expect(page.locator(".toast")).to_have_text(["Yizhan is answering again"])
    await expect(page.get_by_role("alert")).to_have_count(0)
    await expect(reply).to_have_value("Half a thought")
    await world.until(lambda: "15 days" in world.ada.received[-1])
    assert len(await site.get("staff", "/api/conversations/search?q=desk")) == 1

    await world.bo.asks("hello")
    page = await site.open(browser, "owner", "conversations/chat/sim:bo")
    await button(page, "Take over").click()
    await expect(button(page, "Give back")).to_be_visible()
    assert await world.bo.asks(DAYS) == ""
    await world.advance(minutes=31)
    await expect(page.get_by_role("log")).to_contain_text("15 days")
    await expect(button(page, "Take over")).to_be_visible()


async def test_the_tool_log_shows_a_waiting_call_and_then_who_decided_it(start_site, browser):
    site = await start_site(model=True, config={"tools": {"ask_first": ["read_plan"], "approvers": ["sim:hana"]}})
    world = site.world
    world.model.default = "Nothing."
    page = await site.open(browser, "owner", "tools/calls")
    waiting = page.locator(".card", has_text="Waiting for approval")

    world.model.will_call(("read_plan", {}))
    await world.ada.asks("describe my plan")
    await expect(waiting).to_contain_text("read_plan")
    assert [
        line["hold"] for line in (await site.get("owner", "/api/conversations/messages?chat=sim:ada"))["items"]
    ] == [
        None,
        "pending",
    ]
    await waiting.get_by_role("link", name="Decide in the inbox").click()
    await button(page, "Approve").click()
    await world.until(lambda: "Nothing." in world.ada.received)
    world.model.will_call(("read_plan", {}))
    await world.bo.asks("describe my plan")
    await world.hana.says("/reject 2")

    await go(page, "#/tools/calls")
    await expect(page.get_by_role("row", name="sim:ada")).to_contain_text("Approved by owner")
    await expect(page.get_by_role("row", name="sim:bo")).to_contain_text("Rejected by hana")
    await expect(waiting).to_have_count(0)

    await go(page, "#/tools")
    await page.get_by_role("switch", name="read_plan").click()
    await world.until(lambda: "read_plan" in world.runtime.settings().tools.disabled)
    await expect(page.get_by_role("switch", name="read_plan")).not_to_be_checked()
