"""The outside ticket system, and the console's side of the helpdesk."""

import hmac
import json
from types import SimpleNamespace

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

SECRET = "a signing secret for tests"
PEOPLE = {"groups": {"hr": ["sim:hana"], "it": ["sim:ivy", "web:staff"]}}
HANDOFF = {"to": "hr", "teams": {"it": {"topics": ["VPN"]}}}
VPN = "How do I install the VPN?"


@pytest.fixture
async def outside():
    """A ticket system that checks signatures as the manual says to."""
    system = SimpleNamespace(events=[], attempts=[], fail_next=[])

    async def take(request):
        body = await request.read()
        signed = hmac.new(SECRET.encode(), request.headers["X-Yizhan-Timestamp"].encode() + b"." + body, "sha256")
        if signed.hexdigest() != request.headers["X-Yizhan-Signature"]:
            return web.Response(status=401)
        system.attempts.append(json.loads(body))
        if system.fail_next:
            return web.Response(status=system.fail_next.pop(0), headers={"Location": "/events/"})
        system.events.append(system.attempts[-1])
        return web.Response(status=204)

    app = web.Application()
    app.router.add_post("/events/", take)
    async with TestServer(app) as server:
        system.webhook = {"url": str(server.make_url("/events/")), "secret": SECRET, "teams": ["it"]}
        system.config = {"people": PEOPLE, "handoff": HANDOFF, "tickets": {"webhook": system.webhook}}
        yield system


async def test_events_are_retried_in_order_and_only_for_its_teams(start_world, outside):
    world = await start_world(config=outside.config)
    outside.fail_next = [503, 429, 500]
    await world.ada.asks(VPN)
    await world.person("ivy").asks("/claim 1")
    await world.bo.asks("When is my salary paid?")
    await world.restart()
    await world.person("ivy").asks("/answer 1 Your key is 4711.")
    await world.advance(minutes=1)
    assert [each["event"] for each in outside.events] == ["opened", "assigned", "answered"]
    assert len({each["delivery"] for each in outside.attempts[:4]}) == 1
    assert (outside.events[0]["ticket"]["question"], outside.events[1]["ticket"]["assignee"]) == (VPN, "sim:ivy")
    assert "salary" not in str(outside.attempts) and "4711" not in str(outside.attempts)

    await world.hana.asks("/pass 2 it")
    await world.person("ivy").asks("/pause 2")
    await world.bo.asks("It is late again")
    await world.person("ivy").asks("/pass 2 hr")
    await world.bo.asks("Only for HR")
    await world.advance(minutes=1)
    opened, message, gone = outside.events[3:]
    assert (opened["event"], message["text"]) == ("opened", "It is late again")
    assert (gone["event"], gone["ticket"]) == ("withdrawn", {"id": opened["ticket"]["id"]})


async def test_a_refused_event_is_a_dead_letter_and_an_erased_question_is_not_sent(start_world, outside):
    world = await start_world(config=outside.config)
    outside.fail_next = [307, 503]
    await world.ada.asks(VPN)
    assert ["HTTP 307" in each.error for each in await world.dead_letters()] == [True]
    await world.bo.asks("Is the VPN down?")
    await world.erase("sim:bo")
    await world.advance(minutes=1)
    assert {(each["event"], *each["ticket"]) for each in outside.events} == {("withdrawn", "id")}


async def test_the_ticket_system_answers_and_closes_with_a_token_and_reads_only_its_own(start_site, outside):
    site = await start_site(config=outside.config)
    world = site.world
    for count, question in enumerate((VPN, "When is my salary paid?", "Is the VPN down?"), 1):
        await world.ada.says(question)
        await world.until(lambda count=count: len(world.ada.received) == count)
    await world.until(lambda: len(outside.events) == 2)
    reply = {"chat": "sim:ada", "text": "Sorry", "key": "one"}
    assert (await site.call("owner", "POST", "/api/conversations/replies", json=reply))[0] == 204
    chat = str(await site.get("staff", "/api/conversations/messages?chat=sim:ada"))
    assert VPN in chat and "VPN down" in chat and "salary" not in chat and "Sorry" not in chat
    for action, body in {"claim": {}, "assign": {"to": "me"}, "pass": {"team": "it"}}.items():
        assert (await site.call("staff", "POST", f"/api/inbox/2/{action}", json=body))[0] == 404

    for event, body in zip(outside.events[:2], ({"approve": True, "text": "Portal."}, {"approve": False}), strict=True):
        assert (await site.call("staff", "POST", event["ticket"]["reply_to"], json=body))[0] == 204
    await world.until(lambda: len(outside.events) == 4 and "Portal." in "".join(world.ada.received))
    assert {each["event"] for each in outside.events[2:]} == {"answered", "closed"}


async def test_the_secret_is_kept_and_never_returned(start_site, outside, monkeypatch):
    site = await start_site(config={"people": PEOPLE, "handoff": HANDOFF})
    monkeypatch.setenv("TICKETS_KEY", "from-the-environment")
    keys, path = outside.webhook | {"url": outside.webhook["url"] + "?key=${TICKETS_KEY}"}, "/api/helpdesk/webhook"
    status, refusal = await site.call("owner", "POST", f"{path}/test", json={"keys": keys | {"secret": "x" * 16}})
    assert (status, "HTTP 401" in str(refusal)) == (400, True)
    assert (await site.call("owner", "PUT", path, json={"keys": keys}))[0] == 204
    saved = (await site.get("owner", "/api/helpdesk"))["webhook"]
    assert saved == {"url": keys["url"], "teams": ["it"]}
    assert await site.call("owner", "POST", f"{path}/test", json={"keys": saved}) == (200, {"found": "HTTP 204"})
    moved = saved | {"url": outside.webhook["url"] + "other"}
    assert (await site.call("owner", "POST", f"{path}/test", json={"keys": moved}))[0] == 400
    assert [each["event"] for each in outside.events] == ["test"]


@pytest.mark.slow
async def test_setting_up_and_working_in_the_browser(start_site, browser, outside):
    site = await start_site(config={"people": PEOPLE})
    page = await site.open(browser, "owner", "helpdesk")
    box = page.get_by_role("dialog")

    async def press(name, within=page):
        await within.get_by_role("button", name=name, exact=True).click()

    async def submit(opener, values, found):
        await press(opener)
        for name, value in values.items():
            await box.locator(f"[name={name}]").fill(value)
        await press("Test", box)
        await expect(box).to_contain_text(found)
        await press("Save", box)
        await expect(box).to_have_count(0)
        await expect(page.locator(".facts").last).to_contain_text(list(values.values())[1 if "group" in values else 0])

    await submit("Set up", {"to": "hr", "target_minutes": "60", "hours": "Mon-Fri 09:00-18:00"}, "It is due by")
    await submit("Add a team", {"group": "it", "topics": "VPN", "question": VPN}, "It goes to it.")
    await submit("Set up", outside.webhook | {"teams": "it"}, "HTTP 204")

    await site.world.ada.says(VPN)
    await site.world.until(lambda: site.world.received("ivy"))
    page = await site.open(browser, "staff", "inbox")
    box, question = page.get_by_role("dialog"), page.get_by_role("article")
    await press("Claim", question)
    await expect(question).to_contain_text("Yours")
    await press("Assign", question)
    await press("Assign", box)
    await expect(question).to_contain_text("ivy has it")
    await press("Pass on", question)
    await press("Pass on", box)
    await expect(question).to_have_count(0)
    await site.world.until(lambda: site.world.hana.received)
