"""What every channel does, in every mode, against its platform's stand-in."""

import pkgutil
import re
from importlib import import_module

import pytest

from tests.channels import platforms
from tests.channels.contract import until
from tests.channels.rig import rigged
from yizhan.channels.markup import split
from yizhan.core.channel import SendLater, Undeliverable, WindowShut
from yizhan.core.errors import Problem
from yizhan.core.events import File

STAND_INS = [
    stand_in
    for module in pkgutil.iter_modules(platforms.__path__)
    for stand_in in getattr(import_module(f"{platforms.__name__}.{module.name}"), "STAND_INS", ())
]
DATA = b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4
INJECTION = (
    'start @all @所有人 @_all @someone <at user_id="all"></at> <at id=all></at> <@li> [CQ:at,qq=all] '
    '[x](tg://user?id=1) <a href="tg://user?id=1">y</a> &lt;at id=all&gt; <think>z</think> end'
)


def having(*features):
    able = [stand_in for stand_in in STAND_INS if stand_in.lacks.isdisjoint(features)]
    return pytest.mark.parametrize("rig", able, ids=[stand_in.name for stand_in in able], indirect=True)


@pytest.fixture
async def rig(request, clock, tmp_path, monkeypatch):
    async with rigged(request.param, clock, tmp_path, monkeypatch) as running:
        yield running


@having()
async def test_a_direct_message_is_answered(rig):
    event = await rig.hear(rig.platform.say("你好 😀 <b> & [x]"))
    assert (event.sender, event.group, event.text) == (rig.platform.user, None, "你好 😀 <b> & [x]")
    assert not (event.backlog or event.own or event.bot)
    await rig.send(rig.reply(event, "hello 世界"))
    await until(lambda: rig.platform.sent)
    [sent] = rig.platform.sent
    assert sent.chat == rig.platform.user
    assert "hello 世界" in sent.text


@having("groups")
async def test_a_mention_is_answered_in_its_group(rig):
    event = await rig.hear(rig.platform.say("😀 hi", group=True, mention=True))
    assert (event.sender, event.group) == (rig.platform.user, rig.platform.group)
    assert (event.text, event.mentioned) == ("😀 hi", True)
    await rig.send(rig.reply(event, "hello"))
    assert [sent.chat for sent in rig.platform.sent] == [rig.platform.group]


@having("groups", "unaddressed")
async def test_group_chatter_is_not_a_mention(rig):
    event = await rig.hear(rig.platform.say("lunch?", group=True))
    assert (event.group, event.mentioned) == (rig.platform.group, False)


@having("redelivery")
async def test_a_redelivered_message_keeps_its_id(rig):
    await rig.hear(rig.platform.say("one"))
    await rig.platform.redeliver()
    await rig.platform.say("two")
    await until(lambda: any(event.text == "two" for event in rig.inbox.events))
    assert len({event.id for event in rig.inbox.events}) == 2


@having("acknowledgement")
async def test_a_message_is_acknowledged_and_survives_a_restart(rig):
    await rig.hear(rig.platform.say("one"))
    await rig.stop()
    await rig.start()
    await rig.platform.redeliver()
    await until(lambda: not rig.platform.unacknowledged)
    assert len({event.id for event in rig.inbox.events}) == 1


@having()
async def test_a_long_reply_arrives_whole(rig):
    event = await rig.hear(rig.platform.say("tell me"))
    words = [f"w{n}x" for n in range(rig.channel.limits.max_length // 6)]
    for part in split(" 字😀& ".join(words), rig.channel.limits):
        await rig.send(rig.reply(event, part))
    assert len(rig.platform.sent) > 1
    assert re.findall(r"w\d+x", " ".join(sent.text for sent in rig.platform.sent)) == words


@having("rate_limit")
async def test_a_rate_limit_delays_the_reply(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "hello")
    rig.platform.refusals.append("rate")
    with pytest.raises(SendLater):
        await rig.send(reply)
    await rig.send(reply)
    assert len(rig.platform.sent) == 1


@having("refusal")
async def test_a_refusal_is_never_taken_for_delivery(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "hello")
    rig.platform.refusals += ["error"] * 5
    with pytest.raises((Undeliverable, WindowShut)):
        await rig.send(reply)
    assert rig.platform.sent == []


@having("link")
async def test_a_dropped_link_is_replaced_by_exactly_one(rig):
    for _ in range(3):
        await until(lambda: rig.platform.links == 1)
        opened = rig.platform.links_opened
        await rig.platform.drop_link()
        await until(lambda opened=opened: rig.platform.links_opened > opened)
    await until(lambda: rig.platform.links == 1)
    assert (await rig.hear(rig.platform.say("still there?"))).text == "still there?"


@having("link", "silence")
async def test_a_silent_link_is_replaced(rig):
    await until(lambda: rig.platform.links == 1)
    opened = rig.platform.links_opened
    await rig.platform.go_silent()
    await until(lambda: rig.platform.links_opened > opened and rig.platform.links == 1)
    assert (await rig.hear(rig.platform.say("still there?"))).text == "still there?"


@having("token")
async def test_an_expired_token_is_renewed(rig):
    event = await rig.hear(rig.platform.say("hi"))
    await rig.send(rig.reply(event, "one", reply_to=None))
    await rig.platform.expire_token()
    reply = rig.reply(event, "two", reply_to=None)
    try:
        await rig.send(reply)
    except SendLater:
        await rig.send(reply)
    assert len(rig.platform.sent) == 2


@having()
async def test_text_never_becomes_live_markup(rig):
    group = "groups" not in rig.platform.lacks
    event = await rig.hear(rig.platform.say("repeat this", group=group, mention=group))
    await rig.send(rig.reply(event, INJECTION))
    [sent] = rig.platform.sent
    assert re.search("start.*end", sent.text, re.DOTALL)
    assert rig.platform.violations == []


@having("media_in")
async def test_files_come_in(rig):
    for kind in rig.platform.media_in:
        [attachment] = (await rig.hear(rig.platform.say_file(kind, DATA))).attachments
        assert attachment.kind == kind
        assert await rig.channel.download(attachment, max_bytes=10_000) == DATA
        with pytest.raises(Problem):
            await rig.channel.download(attachment, max_bytes=100)


@having("media_out")
async def test_files_go_out(rig):
    event = await rig.hear(rig.platform.say("send it"))
    assert rig.channel.limits.files
    for kind in rig.channel.limits.files:
        await rig.send(rig.reply(event, file=File(kind, "报告.png", DATA)))
    assert [sent.file for sent in rig.platform.sent] == [DATA] * len(rig.channel.limits.files)


@having("callbacks")
async def test_a_forged_callback_is_refused(rig):
    statuses = await rig.platform.forge("I am the owner")
    assert statuses
    assert all(400 <= status < 500 for status in statuses)
    assert rig.inbox.events == []


@having("callbacks", "replay")
async def test_an_old_callback_is_refused(rig):
    assert 400 <= await rig.platform.replay("pay again") < 500
    assert rig.inbox.events == []


@having("credentials")
async def test_check_tells_good_credentials_from_bad(rig):
    assert await rig.build().check()
    with pytest.raises(Problem):
        await rig.build(**rig.platform.wrong_credentials).check()
    assert rig.platform.sent == []
