"""One product as several servers, each with its own connections, as separate processes have."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest

from tests.support.channels.contract import Surroundings, until
from tests.support.channels.platforms.telegram import TelegramPolling, TelegramWebhook
from tests.support.model_server import ModelServer
from yizhan.app.runtime import open_runtime
from yizhan.app.server import Server
from yizhan.channels.local import LocalChannel
from yizhan.config.home import Home
from yizhan.core.channel import Callback
from yizhan.core.clock import SystemClock
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.secrets import Secrets
from yizhan.jobs.supervision import cancel_all
from yizhan.pipeline.tables import messages
from yizhan.testing import DEFAULTS


class Site:
    def __init__(self, folder, stack, model):
        self.home, self.stack, self.model = Home(folder), stack, model
        self.hooks = None

    async def open(self, database, stand_in):
        around = Surroundings(SystemClock(), self.home.path, lambda request: self.hooks.get("it").callback(request))
        self.telegram = stand_in(around)
        channel = {"id": "it", "allow": ["*"], "sends_per_second": 0, "streaming": True} | await self.telegram.start()
        self.stack.push_async_callback(self.telegram.stop)
        config = {"models": [self.model.settings()], "channels": [channel], "chat": {"merge_window": 0}}
        self.home.create()
        self.home.config_file.write_text(json.dumps(DEFAULTS | config | database))

    async def start(self, *roles):
        runtime = await self.stack.enter_async_context(open_runtime(self.home, Secrets()))
        server = Server(runtime, roles)
        self.stack.push_async_callback(server.stop)
        await server.apply_config()
        return runtime, server

    def answers(self):
        return [sent.text for sent in self.telegram.sent]


@pytest.fixture
async def site(tmp_path):
    async with AsyncExitStack() as stack:
        model = ModelServer(default=lambda request: "Re " + request.user_text.rpartition("\n")[2])
        yield Site(tmp_path / "home", stack, await stack.enter_async_context(model))


async def test_webhooks_files_typing_and_previews_cross_between_roles(site, database):
    await site.open(database, TelegramWebhook)
    await site.start("gateway")
    await site.start("worker")
    site.hooks = (await site.start("web"))[0].channels
    await until(lambda: site.telegram.webhook)

    def called(method):
        return any(name == method for name, _ in site.telegram.calls)

    assert set(await site.telegram.forge("let me in")) == {403}
    site.model.hold()
    file = {"file_id": "notes", "file_name": "notes.txt"}
    site.telegram.files["notes"] = b"the code is 4711"
    await site.telegram.push(site.telegram.message(document=file))
    await until(lambda: called("sendChatAction") and site.model.requests, 30)
    site.model.release()
    await until(site.answers, 30)

    assert site.answers() == ["Re the code is 4711"]
    assert called("sendMessageDraft") and site.telegram.violations == []


async def test_web_chat_is_streamed_from_a_worker_and_delivered_by_a_gateway(site, database):
    await site.open(database, TelegramPolling)
    previews = []
    await site.start("gateway")
    await site.start("worker")
    web, _ = await site.start("web")
    web.channels.attach("web", LocalChannel(pytest.fail, previews.append))
    space = await web.space()

    await space.intake.accept("web", [Event("1", "ada", "tell me a story")])

    async with asyncio.timeout(30):
        while [each.state for each in await space.store.read(messages.latest, "web:ada", 5)].count("sent") < 1:
            await asyncio.sleep(0.02)
    assert previews and "Re tell me a story".startswith(previews[0].text)


async def test_a_webhook_with_no_gateway_fails_so_that_the_platform_tries_again(site, monkeypatch):
    monkeypatch.setattr("yizhan.app.relay.TAKEN_WITHIN", 0.05)
    await site.open({}, TelegramWebhook)
    web, _ = await site.start("web")
    with pytest.raises(Problem, match="No gateway"):
        await web.channels.get("it").callback(Callback("POST", "", {}, {}, b"{}"))


@pytest.mark.parametrize("how", ["stops", "falls silent"])
async def test_a_channel_has_one_owner_and_another_takes_over(site, url, hasty, how):
    await site.open({"database": url}, TelegramPolling)
    _, first = await site.start("gateway")
    await site.start("gateway", "worker")
    await site.telegram.say("one")
    await until(lambda: site.answers() and not site.telegram.unacknowledged, 30)

    def links_made():
        return sum(name == "getMe" for name, _ in site.telegram.calls)

    assert links_made() == 1
    await (first.stop() if how == "stops" else cancel_all(first._nodes["main"]._beating))
    await until(lambda: links_made() == 2, 30)
    assert not first._runtime.channels._held("it")
    await site.telegram.say("two")
    await until(lambda: len(site.answers()) == 2, 30)

    assert site.answers() == ["Re one", "Re two"]
