"""A model or a platform that hangs, sends rubbish or never stops sending, and a chat that floods."""

import asyncio
import json

import aiohttp
import pytest
from aiohttp import web

from tests.support.channels.contract import until
from tests.support.model_server import ModelServer
from tests.support.peers import breaks_off, endless, hangs, is_not_http, sends, serving
from yizhan.app.doctor import run_checks
from yizhan.core.events import Event
from yizhan.pipeline.tables import messages

pytestmark = pytest.mark.usefixtures("capped")

RULES = [{"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}]
EVENTS = "text/event-stream"
RUBBISH = {
    "a page": sends(b"<html>Sign in to this network</html>", kind="text/html"),
    "deep JSON": sends(b"[" * 100_000),
    "not HTTP": is_not_http,
    "half a body": breaks_off,
    "an endless body": endless(),
}


def event(**delta):
    return f"data: {json.dumps({'choices': [{'delta': delta}]})}\n\n".encode()


MODELS = RUBBISH | {
    "silence": hangs,
    "wrong types": sends(b'{"choices": [{"message": {"content": 7, "tool_calls": 7}}]}'),
    "an endless error": endless(status=500),
    "an endless event": endless(b"x", kind=EVENTS),
    "an endless answer": endless(event(content="again " * 100), kind=EVENTS),
    "endless calls": endless(event(tool_calls=[{"function": {"name": "a"}}]), kind=EVENTS),
    "endless comments": endless(b": " + b"x" * 50_000 + b"\n", kind=EVENTS),
}
OUTAGES = ("not HTTP", "silence", "an endless error")
PLATFORMS = RUBBISH | {
    "no result": sends(b'{"ok": true}'),
    "wrong types": sends(b'{"ok": true, "result": 7}'),
    "a wrong refusal": sends(b'{"ok": false, "parameters": 7}', status=429),
}


class Between:
    """Passes requests on to a stand-in, except while it has a fault."""

    def __init__(self, url, http):
        self.url, self.http, self.fault, self.spoilt = url, http, None, 0

    async def handle(self, request):
        body = await request.read()
        if self.fault:
            self.spoilt += 1
            return await self.fault(request)
        async with self.http.post(self.url + request.path, json=json.loads(body)) as answer:
            return web.Response(body=await answer.read(), status=answer.status, content_type=answer.content_type)


@pytest.fixture
async def between():
    async with aiohttp.ClientSession() as http:
        made = Between("", http)
        async with serving(made.handle) as made.address:
            yield made


@pytest.mark.parametrize(("name", "fault"), MODELS.items(), ids=MODELS)
async def test_an_outage_is_waited_out_and_garbage_is_tried_twice(start_world, between, caplog, name, fault):
    async with ModelServer(default="Twelve days.") as model:
        between.url, between.fault = model.url, fault
        settings = model.settings(base_url=between.address, timeout=0.3 if fault is hangs else 60)
        world = await start_world(config={"models": [settings], "rules": RULES})
        await world.ada.says("how much leave is there?")
        await world.bo.says("wifi?")
        await world.advance(1)
        assert world.bo.received == ["Guest-5G"]
        assert "The model 'main'" in caplog.text
        assert "base_url" in caplog.text

        between.fault = None
        if name in OUTAGES:
            assert (between.spoilt, world.ada.received) == (1, [])
            await world.advance(60)
        else:
            assert (between.spoilt, len(world.ada.received)) == (2, 1)
            await world.ada.asks("how much leave is there?")
        assert (world.ada.received[-1], await world.dead_letters()) == ("Twelve days.", [])


async def test_a_second_model_answers_for_one_that_hangs_and_doctor_names_the_first(start_world):
    async with ModelServer(default="Twelve days.") as spare, serving(hangs) as url:
        models = [spare.settings(base_url=url, timeout=0.1), spare.settings(name="spare")]
        world = await start_world(config={"models": models})
        assert await world.ada.asks("how much leave is there?") == "Twelve days."
        assert list(await world.failed_checks()) == ["model main"]


@pytest.fixture
async def office(start_world, between, telegram, monkeypatch):
    """Telegram is reached through `between`, and has a reply waiting to be written."""
    monkeypatch.setattr("yizhan.channels.telegram.channel.POLL_SECONDS", 0.05)
    between.url = telegram.config["base_url"]
    world = await start_world(config={"channels": [telegram.config | {"base_url": between.address}], "rules": RULES})
    await telegram.say("wifi?")
    await until(lambda: not telegram.unacknowledged)
    return world


@pytest.mark.parametrize("fault", PLATFORMS.values(), ids=PLATFORMS)
async def test_messages_and_replies_outlast_a_faulty_platform(office, between, telegram, caplog, fault):
    between.fault = fault
    await until(lambda: "starts again" in caplog.text)
    await telegram.say("and the wifi upstairs?")
    assert await office.bo.asks("wifi?") == "Guest-5G"
    await office.advance(1)
    assert "Check the network" in caplog.text
    assert "Check the network" in (await office.failed_checks())["channel tg"]

    between.fault = None
    await until(lambda: not telegram.unacknowledged)
    await office.advance(120)
    assert [sent.text.split("\n")[-1] for sent in telegram.sent] == ["Guest-5G"] * 2
    assert await office.dead_letters() == []


async def test_a_send_that_hangs_holds_up_only_its_own_chat(office, between, telegram):
    released, paths = asyncio.Event(), []

    async def hangs_until_released(request):
        paths.append(request.path.rpartition("/")[2])
        await released.wait()
        return await breaks_off(request)

    between.fault = hangs_until_released
    await office.bo.says("wifi?")
    office.clock.time += 1
    await office.until(lambda: office.bo.received and "sendMessage" in paths)
    assert telegram.sent == []

    between.fault = None
    released.set()
    await office.advance(120)
    assert [sent.text for sent in telegram.sent] == ["(possible repeat)\n\nGuest-5G"]


async def test_a_platform_that_never_recovers_leaves_a_dead_letter_that_doctor_points_to(office, between):
    between.fault = RUBBISH["a page"]
    await office.advance(hours=7)
    (letter,) = await office.dead_letters()
    assert "Telegram gave no readable answer" in letter.error
    assert any(["yizhan dead list" in found.text async for found in run_checks(office.runtime)])


async def test_a_flooded_chat_takes_one_place_at_the_model_and_loses_nothing(start_world):
    world = await start_world(model=True)
    await world.configure(models=[world.model.settings(max_concurrency=2)])
    released = asyncio.Event()

    async def answer(request):
        if "spam" in request.user_text:
            await released.wait()
        return "Noted."

    world.model.default = answer
    flood = [Event(f"f{n}", "ada", f"spam {n} " + "x" * 1000) for n in range(300)]
    await world.space.intake.accept("sim", flood)
    world.clock.time += 10
    await world.until(lambda: world.model.requests)
    for speaker in (world.bo, world.hana):
        await speaker.says("how much leave is there?")
    world.clock.time += 1
    await world.until(lambda: world.bo.received and world.hana.received)
    assert (world.bo.received, world.hana.received, world.ada.received) == (["Noted."], ["Noted."], [])

    released.set()
    await world.advance(60)
    stored = await world.store.read(lambda db: [messages.by_key(db, "sim:ada", each.id) for each in flood])
    assert {message.state for message in stored} == {"done"}
    asked = "\n".join(request.text for request in world.model.requests)
    assert [each.id for each in flood if each.text not in asked] == []
    assert await world.dead_letters() == []
