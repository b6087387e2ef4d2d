"""Personal accounts through the whole product: reminders that meet WeChat's shut window, and strangers."""

import asyncio
from contextlib import AsyncExitStack

import pytest

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.gewechat import GeWeChat
from tests.support.channels.platforms.ilink import ILink
from tests.support.channels.platforms.signed_in import FeishuUser
from yizhan.core.clock import SystemClock
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages

WECHAT = f"it:{ILink.user}"


@pytest.fixture
async def platform_of(clock, tmp_path, monkeypatch):
    async with AsyncExitStack() as stack:

        async def start(stand_in, hook=None, on=clock):
            for name, value in stand_in.quick.items():
                monkeypatch.setattr(name, value)
            platform = stand_in(Surroundings(on, tmp_path, hook))
            stack.callback(lambda: platform.violations and pytest.fail(str(platform.violations)))
            stack.push_async_callback(platform.stop)
            return platform, {"id": "it", "sends_per_second": 0, **await platform.start()}

        yield start


@pytest.fixture
def join(platform_of, start_world):
    async def start(stand_in, **keys):
        platform, channel = await platform_of(
            stand_in, lambda request: world.runtime.channels.get("it").callback(request)
        )
        world = await start_world(config={"chat": {"merge_window": 0}, "channels": [channel | keys]})
        return world, platform

    return start


@pytest.fixture
async def idle_wechat(join):
    """Someone who last wrote more than a day ago."""
    world, wechat = await join(ILink, allow=["*"])
    await wechat.say("/help")
    await world.until(lambda: wechat.sent)
    await world.advance(hours=25)
    wechat.sent.clear()
    wechat.attempts.clear()
    return world, wechat


async def remind(world, **options):
    posted = await world.store.write(outbox.post, WECHAT, "Time to go.", world.clock.now(), cause="reminder", **options)
    await world.settle()
    return posted


async def state_of(world, message):
    return (await world.store.read(messages.get, message)).state


async def dealt_with(world, chat, count):
    async with asyncio.timeout(30):
        while True:
            stored = await world.store.read(messages.latest, chat, 50)
            if sum(message.state != "waiting" for message in stored) >= count:
                return await world.settle()
            await world.settle()
            await asyncio.sleep(0.01)


async def test_a_reminder_gets_through_without_the_stale_token(idle_wechat):
    world, wechat = idle_wechat
    wechat.takes_bare_sends = True
    reminder = await remind(world, fallbacks=["sim:ada"])
    assert (wechat.attempts, [sent.text for sent in wechat.sent]) == (["context-1", None], ["Time to go."])
    assert (await state_of(world, reminder), world.ada.received) == ("sent", [])


async def test_a_refused_reminder_goes_to_the_persons_other_chat(idle_wechat):
    world, wechat = idle_wechat
    reminder = await remind(world, fallbacks=["sim:ada"])
    assert (wechat.attempts, world.ada.received) == (["context-1", None], ["Time to go."])
    assert await state_of(world, reminder) != "sent"
    await wechat.say("/help")
    await world.until(lambda: wechat.sent)
    await world.settle()
    assert "Time to go." not in [sent.text for sent in wechat.sent]


async def test_a_refused_reminder_is_handed_over_at_their_next_message(idle_wechat):
    world, wechat = idle_wechat
    reminder = await remind(world)
    await world.restart(down_for=3 * 86400)
    await world.advance(hours=1)
    assert (wechat.attempts, wechat.sent) == (["context-1", None], [])
    assert await state_of(world, reminder) == "held"

    await wechat.say("/help")
    await world.until(lambda: len(wechat.sent) == 2)
    await world.settle()
    assert wechat.sent[0].text == "Time to go."
    assert (await state_of(world, reminder), await world.dead_letters()) == ("sent", [])


async def test_a_reminder_that_no_chat_takes_is_still_handed_over(idle_wechat):
    world, wechat = idle_wechat
    await remind(world, fallbacks=["removed:42"])
    await world.restart(down_for=7 * 3600)
    await world.settle()
    await wechat.say("/help")
    await world.until(lambda: wechat.sent)
    await world.settle()
    assert "Time to go." in [sent.text for sent in wechat.sent]


async def test_a_message_that_crosses_the_refusal_still_releases_the_reminder(idle_wechat):
    world, wechat = idle_wechat
    answer = wechat._sendmessage

    async def writing_meanwhile(request, body):
        refusal = await answer(request, body)
        if wechat.attempts == ["context-1", None]:
            await wechat.say("/help")
            while wechat.unacknowledged:
                await asyncio.sleep(0.01)
        return refusal

    wechat._sendmessage = writing_meanwhile
    await remind(world)
    await world.advance(minutes=5)
    assert "Time to go." in [sent.text for sent in wechat.sent]


@pytest.mark.parametrize("stand_in", [FeishuUser, GeWeChat], ids=lambda each: each.name)
async def test_a_stranger_is_sent_nothing_in_the_owners_name(join, stand_in):
    world, platform = await join(stand_in)
    chat = f"it:{platform.user}"
    await world.until(lambda: getattr(platform, "path", True))
    await platform.say("👍")
    await dealt_with(world, chat, 1)
    await world.restart()
    await platform.redeliver()
    await platform.say("/help")
    await dealt_with(world, chat, 2)
    await world.advance(hours=1)
    assert platform.sent == []

    # The link was working all along: as an owner, they are answered.
    await world.configure(people={"owners": [chat]})
    await platform.say("/help")
    await world.until(lambda: platform.sent)
    assert len(platform.sent) == 1


@pytest.mark.slow
async def test_a_running_server_picks_up_a_login_made_in_the_terminal(platform_of, product):
    wechat, channel = await platform_of(ILink, on=SystemClock())
    desk, other = await platform_of(FeishuUser, on=SystemClock())
    del channel["token"]
    channels = [channel | {"allow": ["*"]}, other | {"id": "me", "poll_interval": 1}]
    product.configure(channels=channels, people={"owners": [f"me:{desk.user}"]})
    await desk.say("/help")
    server = await product.serve()
    await server.logs("Run `yizhan login it`")

    wechat.scan = ["need_verifycode", "confirmed"]
    done = await product.call("login", "it", stdin="42\n")
    assert done.code == 0, done.err
    assert "█" in done.out
    assert WECHAT in done.out

    await wechat.say("/help")
    async with asyncio.timeout(90):
        while not (wechat.sent and desk.sent):
            await asyncio.sleep(0.02)
    assert wechat.token not in done.out + done.err + server.log


async def test_logging_in_to_the_wrong_channel_says_what_to_add(product):
    done = await product.call("login", "wx")
    assert done.code == 1
    assert "type: ilink" in done.err
