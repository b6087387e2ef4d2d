"""The Inbox page and its routes."""

import pytest
from playwright.async_api import expect

from yizhan.approvals import service as approval_service
from yizhan.channels.local import LocalChannel
from yizhan.core.channel import Undeliverable
from yizhan.core.readers import groups_audience

pytestmark = pytest.mark.slow

LEAVE = "# Annual leave\n\nEveryone has 15 days of paid annual leave a year.\n"
PARKING = "Where is the <i>bicycle</i> parking?"
STAFFED = {"people": {"groups": {"hr": ["web:staff", "sim:hana"], "board": []}}, "handoff": {"to": "hr"}}


async def waiting(site, name):
    return (await site.get(name, "/api/inbox"))["items"]


async def decide(site, name, item, approve=True, text=""):
    body = {"approve": approve, "text": text}
    return (await site.call(name, "POST", f"/api/inbox/{item}/decision", json=body))[0]


async def test_staff_see_and_decide_only_what_is_handed_to_them_and_only_once(start_site):
    site = await start_site(config=STAFFED)
    world, now = site.world, site.world.clock.now()
    await world.ada.says(PARKING)
    await world.until(lambda: world.hana.received)
    (question,) = await waiting(site, "staff")
    tool = approval_service.ApprovalRequest("tool", "tool", "sim:bo", "sim:bo", lambda _: "Run it?")
    secret = approval_service.ApprovalRequest(
        "flow", "flow", "sim:bo", "sim:bo", lambda _: "Merge?", needs=(groups_audience(["board"]),)
    )
    for request in (tool, secret):
        await world.store.write(
            approval_service.open_approval, world.runtime.settings(), request, approval_service.ExpireApproval, now
        )
    await site.secret("other", role="staff")

    assert [each["kind"] for each in await waiting(site, "owner")] == ["tool", "handoff"]
    assert (await waiting(site, "staff"), await waiting(site, "other")) == ([question], [])
    assert [await decide(site, name, item) for name, item in (("staff", 2), ("owner", 3), ("other", 1))] == [404] * 3
    assert await decide(site, "staff", question["id"], text=" ") == 400
    assert [await decide(site, name, question["id"], text="At B2.") for name in ("staff", "owner")] == [204, 409]
    assert await decide(site, "owner", 2, approve=False, text="Too risky") == 204

    first = await site.get("owner", "/api/inbox/closed?limit=1")
    rest = await site.get("owner", f"/api/inbox/closed?limit=1&cursor={first['next']}")
    closed = [(each["state"], each["decided_by"], each["text"]) for each in first["items"] + rest["items"]]
    assert closed == [("rejected", "owner", "Too risky"), ("approved", "staff", "At B2.")]
    assert (await site.get("staff", "/api/inbox/closed"))["items"] == [rest["items"][0] | {"conversation": None}]
    assert (await site.get("other", "/api/inbox/closed"))["items"] == []
    assert (await site.get("owner", "/api/audit"))["items"][0]["target"].endswith("rejected approval 1")


async def test_a_handoff_is_answered_and_a_draft_approved_in_a_browser(start_site, browser):
    site = await start_site(config=STAFFED | {"drafts": {"chats": {"sim:bo": "always"}, "to": "hr"}})
    world = site.world
    await world.add_document("leave.md", LEAVE)
    page = await site.open(browser, "staff", "inbox")
    await expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()

    await world.ada.says(PARKING)
    await expect(page.get_by_role("article")).to_contain_text(PARKING)
    await page.get_by_role("button", name="Answer", exact=True).click()
    await page.get_by_label("Your answer").fill("Behind the gym.")
    await world.bo.says("How many days of annual leave do I get?")
    await expect(page.locator("article")).to_have_count(2)
    await expect(page.locator("[data-place=inbox] .badge")).to_have_text("2")
    await page.get_by_role("dialog").get_by_role("button", name="Send").click()
    await world.until(lambda: any("Behind the gym." in text for text in world.ada.received))

    assert not any("15 days" in text for text in world.bo.received)
    await page.get_by_role("button", name="Approve and send").click()
    await world.until(lambda: any("15 days" in text for text in world.bo.received))
    await expect(page.get_by_text("Nothing is waiting for you")).to_be_visible()


async def test_answers_are_shared_with_a_chosen_audience_in_a_browser(start_site, browser):
    site = await start_site(config=STAFFED)
    world, page = site.world, await site.open(browser, "staff", "inbox")
    await world.ada.says("Where is the bicycle parking?")
    await world.until(lambda: world.hana.received)
    await world.bo.says("Where is the bicycle parking?")
    await world.until(lambda: world.bo.received)
    await page.get_by_role("button", name="Answer and share").click()
    await page.get_by_label("Your answer").fill("Behind the gym.")
    await page.get_by_label("Everyone").uncheck()
    await page.get_by_role("button", name="Send and share").click()
    await expect(page.get_by_role("alert")).to_have_text("Tick at least one.")
    await page.get_by_label("board").check()
    await page.get_by_role("button", name="Send and share").click()

    await expect(page.get_by_role("article", name="Question 2")).to_contain_text("Behind the gym.")
    await world.until(lambda: "gym" in world.ada.received[-1])
    assert "gym" not in "".join(world.bo.received)
    await page.get_by_role("button", name="Share the earlier answer").click()
    await page.get_by_role("button", name="Send and share").click()
    await world.until(lambda: "gym" in world.bo.received[-1])
    assert [each["audience"] for each in (await site.get("owner", "/api/knowledge/answers"))["items"]] == [["everyone"]]


async def test_other_staff_are_neither_shown_nor_offered_an_unshared_answer(start_site):
    site = await start_site(config=STAFFED)
    world = site.world
    await world.ada.says(PARKING)
    await world.until(lambda: world.hana.received)
    await world.hana.says("/answer 1 Behind the gym.")
    await world.until(lambda: "gym" in world.ada.received[-1])
    await world.bo.says(PARKING)
    await world.until(lambda: "/share 2" in world.hana.received[-1])

    for path in ("/api/inbox", "/api/inbox/closed"):
        assert ["gym" in str(await site.get(name, path)) for name in ("staff", "owner")] == [False, True]
    assert (await site.call("staff", "POST", "/api/inbox/2/share", json={"audience": ["everyone"]}))[0] == 404


async def test_a_draft_that_was_never_sent_is_not_shown_as_approved(start_site, browser, monkeypatch):
    async def refuse(*_):
        raise Undeliverable("The bot was blocked.")

    site = await start_site(config=STAFFED | {"drafts": {"chats": {"sim:bo": "always"}, "to": "hr"}})
    world = site.world
    for days in ("15", "20"):
        await world.add_document("leave.md", LEAVE.replace("15", days))
        await world.bo.asks("How many days of annual leave do I get?")
    await world.hana.says("/approve 1")
    await world.until(lambda: "Draft 1 was not sent" in world.hana.received[-1])
    assert "out of date" in await world.hana.asks("/approve 1")
    monkeypatch.setattr(LocalChannel, "send", refuse)
    await decide(site, "staff", 2)
    while not await world.dead_letters():
        await world.settle()

    page = await site.open(browser, "staff", "inbox/closed")
    await expect(page.locator(".inbox-outcome .badge")).to_have_text(["Not sent", "Out of date, not sent"])


async def test_a_dead_letter_is_replayed_in_a_browser(site, browser, monkeypatch):
    async def refuse(*_):
        raise Undeliverable("Telegram refused: blocked.")

    world = site.world
    await world.add_document("leave.md", LEAVE)
    page = await site.open(browser, "owner", "inbox/dead")
    await expect(page.get_by_text("Nothing has failed")).to_be_visible()
    with monkeypatch.context() as patch:
        patch.setattr(LocalChannel, "send", refuse)
        await world.ada.says("How many days of annual leave do I get?")
        await expect(page.get_by_role("article")).to_contain_text("Telegram refused: blocked.")
    for shown in ("Reply not delivered", "Open the chat with ada", "15 days"):
        await expect(page.get_by_role("article")).to_contain_text(shown)
    _, chinese = await site.call("owner", "GET", "/api/inbox/dead", headers={"Accept-Language": "zh"})
    assert "拒绝" in chinese["items"][0]["error"]

    await page.get_by_role("button", name="Replay").click()
    await world.until(lambda: world.ada.received)
    assert "15 days" in world.ada.received[0]
    await expect(page.get_by_text("Nothing has failed")).to_be_visible()


async def test_a_card_and_its_audit_line_are_in_the_reader_s_language_around_the_asker_s_own_words(start_site):
    site, chinese = await start_site(config=STAFFED), {"Accept-Language": "zh"}
    await site.world.ada.says(PARKING)
    await site.world.until(lambda: site.world.hana.received)

    (english,) = await waiting(site, "staff")
    (card,) = (await site.call("staff", "GET", "/api/inbox", headers=chinese))[1]["items"]
    await decide(site, "staff", card["id"], text="At B2.")
    _, log = await site.call("owner", "GET", "/api/audit", headers=chinese)

    assert "asks:" in english["html"] and "asks:" not in card["html"] and "bicycle" in card["html"]
    assert log["items"][0]["detail"].endswith("已同意 问题 1")
