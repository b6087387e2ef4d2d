import asyncio
import json

import aiohttp
import pytest
from pydantic import ValidationError

from tests.support.channels.contract import until
from tests.support.channels.platforms.onebot import US, OneBotForward, OneBotPost, OneBotReverse, failed, segment
from tests.support.channels.rig import rigged
from yizhan.channels.onebot.inbound import WEEK
from yizhan.channels.onebot.settings import OneBotSettings
from yizhan.channels.wire import NoAnswer
from yizhan.core.channel import SendLater
from yizhan.core.errors import Problem

every_mode = pytest.mark.parametrize("rig", [OneBotForward, OneBotReverse, OneBotPost], indirect=True)
reverse = pytest.mark.parametrize("rig", [OneBotReverse], indirect=True)


@pytest.fixture
async def rig(request, clock, tmp_path, monkeypatch):
    async with rigged(getattr(request, "param", OneBotForward), clock, tmp_path, monkeypatch, quick=False) as running:
        yield running


async def hear(rig, message, **fields):
    return await rig.hear(rig.platform.push(rig.platform.message(message, **fields)))


async def test_a_cq_string_is_read_and_escaped_codes_stay_text(rig):
    message = f"[CQ:at,qq={US}] &#91;CQ:at,qq=all&#93; &amp;#91; [CQ:at,qq=3,name=Wu][CQ:image,url=http://a.b/c&#44;d]"
    event = await hear(rig, message, group=True)
    assert (event.text, event.mentioned) == ("[CQ:at,qq=all] &#91; @Wu", True)
    assert [attachment.ref for attachment in event.attachments] == ["url:http://a.b/c,d"]


async def test_calling_everyone_does_not_call_us(rig):
    assert not (await hear(rig, [segment("at", qq="all")], group=True)).mentioned


@every_mode
async def test_a_reply_to_us_is_a_mention_and_brings_what_it_quotes(rig):
    await rig.channel.send(rig.reply(await hear(rig, "leave?", group=True), "Ten days."))
    event = await hear(rig, f"[CQ:reply,id={max(rig.platform.known)}]why?", group=True)
    assert (event.text, event.quoted, event.mentioned) == ("why?", "Ten days.", True)


async def test_a_message_that_onebot_has_forgotten_costs_only_the_quote(rig):
    event = await hear(rig, "[CQ:reply,id=1]why?", group=True)
    rig.platform.known.clear()
    await rig.channel.send(rig.reply(event, "Because."))
    assert (event.text, event.quoted, [sent.text for sent in rig.platform.sent]) == ("why?", "", ["Because."])


@pytest.mark.parametrize("later", [5, WEEK])
@pytest.mark.parametrize("notice", ["group_recall", "friend_recall"])
async def test_a_recall_names_its_message(rig, clock, notice, later):
    said = await hear(rig, "oops", group=notice == "group_recall")
    clock.move_to(clock.now() + later)
    fields = {"group_id": 20002, "user_id": 20002, "message_id": max(rig.platform.known)}
    await rig.hear(rig.platform.push(rig.platform.report("notice", notice_type=notice, **fields)))
    assert (said.chat, said.id) in [(event.chat, event.id) for event in rig.inbox.events if event.kind == "recall"]


async def test_an_id_used_again_weeks_later_is_a_new_message(rig, clock):
    first = await hear(rig, "one")
    clock.move_to(clock.now() + WEEK)
    again = rig.platform.message("two") | {"message_id": min(rig.platform.known)}
    assert (await rig.hear(rig.platform.push(again))).id != first.id


async def test_our_own_messages_and_unreadable_events_are_passed_over(rig):
    await rig.platform.push(rig.platform.message("mine", user_id=US))
    await rig.platform.push({"post_type": "message"})
    await hear(rig, "theirs")
    assert [event.text for event in rig.inbox.events] == ["theirs"]


async def test_a_stranger_is_answered_through_the_group_they_came_from(rig):
    await rig.channel.send(rig.reply(await hear(rig, "hi", sub_type="group", group_id=70001), "hello"))
    action, params = rig.platform.calls[-1]
    assert (action, params["user_id"], params["group_id"]) == ("send_private_msg", 20002, 70001)


async def test_what_the_inbox_could_not_take_is_kept_for_it(rig, monkeypatch):
    async def full_disk(events):
        raise OSError("no space left")

    with monkeypatch.context() as patch:
        patch.setattr(rig.inbox, "accept", full_disk)
        await rig.platform.say("only once")
        await until(lambda: rig.link_errors)
    await until(lambda: rig.inbox.events)
    assert [event.text for event in rig.inbox.events] == ["only once"]


@pytest.mark.parametrize("result", [{"status": "async", "retcode": 1}, failed(1200, "Timeout: NTEvent sendMsg")])
async def test_an_unconfirmed_send_is_neither_delivered_nor_refused(rig, result):
    event = await hear(rig, "hi")
    rig.platform.results["send_private_msg"] = result
    with pytest.raises(NoAnswer):
        await rig.channel.send(rig.reply(event, "hello"))


async def test_a_reply_waits_while_there_is_no_link(rig):
    event = await hear(rig, "hi")
    await rig.stop()
    with pytest.raises(SendLater):
        await rig.channel.send(rig.reply(event, "hello"))


async def test_a_wrong_token_is_named_and_never_counts_as_connected(rig):
    channel = rig.build(token="another-token")
    for attempt in (channel.listen, channel.check):
        with pytest.raises(Problem, match="refused the token"):
            await attempt()
    assert rig.inbox.connections == 1


async def test_a_path_from_onebot_is_never_opened_here(rig):
    event = await hear(rig, [segment("file", file="notes", file_id="f", url=__file__)])
    rig.platform.results["get_file"] = {"status": "ok", "data": {"file": __file__, "url": __file__}}
    with pytest.raises(Problem, match="enableLocalFile2Url"):
        await rig.channel.download(event.attachments[0], max_bytes=10**6)


@reverse
@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({"Authorization": ""}, 403),
        ({"Authorization": "Bearer guess"}, 403),
        ({"X-Client-Role": "Event"}, 400),
        ({"X-Self-ID": "10002"}, 409),
    ],
)
async def test_the_listener_turns_others_away_and_keeps_its_link(rig, change, status):
    with pytest.raises(aiohttp.WSServerHandshakeError) as raised:
        await rig.context.http.ws_connect(rig.platform.address, headers=rig.platform.headers | change)
    assert raised.value.status == status
    assert ((await hear(rig, "hi")).text, rig.platform.links_opened) == ("hi", 1)


@reverse
async def test_a_newer_connection_replaces_the_older(rig):
    async with rig.context.http.ws_connect(rig.platform.address, headers=rig.platform.headers) as newer:
        # The stand-in, closed in its favour, dials again and so closes it in turn.
        assert (await asyncio.wait_for(newer.receive(), 10)).type == aiohttp.WSMsgType.CLOSE
    assert ((await hear(rig, "hi")).text, rig.platform.links, rig.link_errors) == ("hi", 1, [])


@reverse
async def test_a_port_in_use_is_explained(rig):
    with pytest.raises(Problem, match="Cannot listen for OneBot"):
        await rig.build().listen()


@pytest.mark.parametrize(
    "keys", [{}, {"token": ""}, {"token": "t", "host": ""}, {"token": "t", "mode": "post", "url": "ws://a.b"}]
)
def test_unsafe_or_muddled_settings_are_refused(keys):
    with pytest.raises(ValidationError):
        OneBotSettings(id="qq", type="onebot", **keys)


def test_the_listener_is_on_loopback_unless_told_otherwise():
    assert OneBotSettings(id="qq", type="onebot", mode="reverse", token=123456).host == "127.0.0.1"


async def test_forwards_and_cards_are_read_and_an_online_file_is_named(rig):
    said = [{"sender": {"nickname": "Ma"}, "message": [segment("text", text="Friday"), segment("face", id="1")]}]
    rig.platform.results["get_forward_msg"] = {"status": "ok", "retcode": 0, "data": {"messages": said}}
    card = {"prompt": "[分享]", "meta": {"news": {"title": "Q3", "desc": "Plan", "jumpUrl": "https://a.cn/"}}}
    for part, read in [
        (segment("forward", id="7"), ("[forwarded messages]\n> Ma: Friday[face]", [])),
        (segment("forward", id="8", content=said), ("[forwarded messages]\n> Ma: Friday[face]", [])),
        (segment("forward", id="gone"), ("", [("forward", "")])),
        (segment("json", data=json.dumps(card)), ("Q3\nPlan\nhttps://a.cn/", [])),
        (segment("onlinefile", msgId="1", elementId="2", fileName="a.pdf", isDir=False), ("", [("a.pdf", "")])),
    ]:
        event = await rig.hear(rig.platform.push(rig.platform.message([part])))
        assert (event.text, [(file.name, file.ref) for file in event.attachments]) == read
