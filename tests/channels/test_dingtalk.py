"""What is peculiar to DingTalk: the reply address, the send API, outsiders and AI cards."""

import asyncio
import json
from dataclasses import replace

import pytest

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.dingtalk import MESSAGES, DingTalk
from tests.support.channels.rig import rigged
from yizhan.core.channel import SendLater, Undeliverable, WindowShut
from yizhan.core.events import Attachment, File, Reply

PNG = b"\x89PNG\r\n\x1a\n"


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(DingTalk, clock, tmp_path, monkeypatch, quick=False, streaming=True) as running:
        yield running


@pytest.mark.parametrize("group", [False, True])
async def test_the_send_api_takes_over_when_the_reply_address_expires(rig, clock, group):
    event = await rig.hear(rig.platform.say("hi", group=group))
    await rig.channel.send(rig.reply(event, "now"))
    clock.time += 3 * 3600
    await rig.channel.send(rig.reply(event, "later"))
    assert rig.platform.sent == [Sent(event.chat, "now"), Sent(event.chat, "later")]
    assert rig.platform.ways == ["address", "sampleMarkdown"]


async def test_an_address_that_lapses_early_loses_nothing(rig):
    event = await rig.hear(rig.platform.say("hi"))
    rig.platform.addresses.clear()
    await rig.channel.send(rig.reply(event, "hello"))
    assert rig.platform.ways == ["sampleMarkdown"]


async def test_the_send_api_and_uploads_renew_a_revoked_token(rig):
    first = Reply("1" * 32, rig.platform.user, "hello")
    for reply in (first, first, replace(first, file=File("image", "a.png", PNG))):
        await rig.channel.send(reply)
        await rig.platform.expire_token()
    assert len(rig.platform.sent) == len(rig.platform.tokens) == 3


@pytest.mark.parametrize("group", [False, True])
@pytest.mark.parametrize(("refusal", "error"), [("rate", SendLater), ("error", Undeliverable)])
async def test_the_send_api_s_refusals_are_errors(rig, group, refusal, error):
    rig.platform.refusals.append(refusal)
    with pytest.raises(error):
        await rig.channel.send(Reply("1" * 32, rig.platform.group if group else rig.platform.user, "hi", group=group))


async def test_the_longest_message_fits_the_send_api(rig):
    for character in '😀"':
        await rig.channel.send(Reply("1" * 32, rig.platform.user, character * rig.channel.limits.max_length))
    assert len(rig.platform.sent) == 2


async def test_an_outsider_can_be_answered_but_not_approached(rig, clock):
    event = await rig.hear(rig.platform.post({"msgtype": "text", "text": {"content": "hi"}}, outsider=True))
    await rig.channel.preview(rig.reply(event, "hel"))
    await rig.channel.send(rig.reply(event, "hello"))
    with pytest.raises(Undeliverable, match="outside"):
        await rig.channel.send(rig.reply(event, file=File("image", "a.png", PNG)))
    clock.time += 3 * 3600
    with pytest.raises(WindowShut):
        await rig.channel.send(rig.reply(event, "later"))
    assert rig.platform.ways == ["address"]


async def test_only_a_real_picture_goes_as_one(rig):
    event = await rig.hear(rig.platform.say("hi"))
    for file in (File("image", "a.png", PNG), File("image", "a.png", b"<svg/>"), File("file", "README", PNG)):
        await rig.channel.send(rig.reply(event, file=file))
    assert rig.platform.ways == ["sampleImageMsg", "sampleFile", "sampleFile"]
    with pytest.raises(Undeliverable, match="20 MiB"):
        await rig.channel.send(rig.reply(event, file=File("file", "big.zip", bytes(21 * 2**20))))


async def test_rich_text_and_voice_are_read(rig):
    pieces = [{"text": "what is "}, {"type": "picture", "downloadCode": "p1"}, {"text": "this?"}]
    event = await rig.hear(rig.platform.post({"msgtype": "richText", "content": {"richText": pieces}}))
    assert (event.text, event.attachments) == ("what is this?", (Attachment("image", "p1"),))
    voice = {"downloadCode": "v1", "recognition": "你好"}
    event = await rig.hear(rig.platform.post({"msgtype": "audio", "content": voice}))
    assert (event.text, event.attachments) == ("", (Attachment("voice", "v1", transcript="你好"),))


@pytest.mark.parametrize(
    ("content", "quoted"), [({"text": "old"}, "old"), ('{"text": "old"}', "old"), ("old", "old"), (["odd"], "")]
)
async def test_a_quote_is_read_in_any_shape(rig, content, quoted):
    text = {"content": "why?", "isReplyMsg": True, "repliedMsg": {"msgType": "text", "content": content}}
    event = await rig.hear(rig.platform.post({"msgtype": "text", "text": text}))
    assert (event.text, event.quoted) == ("why?", quoted)


async def test_what_cannot_be_read_is_acknowledged_and_keeps_the_link(rig, caplog):
    await rig.platform.post({"msgtype": "text", "errorCode": 20001, "errorMessage": "over quota"})
    await rig.platform.post({"msgtype": "unknownMsgType"})
    await rig.platform.push("CALLBACK", MESSAGES, ["not a message"], messageId="odd")
    await rig.hear(rig.platform.say("half an emoji \ud83d"))
    await until(lambda: len(rig.platform.acknowledgements) == 4)
    assert (len(rig.inbox.events), rig.platform.links_opened) == (2, 1)
    assert "over quota" in caplog.text


async def test_a_ping_is_echoed(rig):
    await rig.platform.push("SYSTEM", "ping", {"opaque": "123"}, messageId="ping")
    await until(lambda: rig.platform.acknowledgements)
    assert json.loads(rig.platform.acknowledgements["ping"]["data"]) == {"opaque": "123"}


async def test_a_routine_move_is_no_failure_but_a_run_of_them_is(rig, clock):
    clock.time += 12 * 3600
    await rig.platform.ask_to_move()
    await until(lambda: rig.inbox.connections == 2)
    assert rig.link_errors == []
    await rig.platform.ask_to_move()
    await until(lambda: rig.inbox.connections == 3)
    assert (len(rig.link_errors), rig.platform.most_links) == (1, 1)


@pytest.mark.parametrize("group", [False, True])
async def test_a_streamed_reply_ends_in_its_card_across_a_restart(rig, group):
    event = await rig.hear(rig.platform.say("hi", group=group))
    reply = rig.reply(event, "One two three")
    for so_far in ("One", "One two"):
        await rig.channel.preview(replace(reply, text=so_far))
        assert rig.platform.sent == [Sent(event.chat, so_far)]
    await rig.stop()
    await rig.start()
    rig.platform.refusals.append("rate")
    with pytest.raises(SendLater):
        await rig.channel.send(reply)
    await rig.channel.send(reply)
    await rig.channel.send(reply)
    await rig.channel.preview(replace(reply, text="late"))
    assert rig.platform.sent == [Sent(event.chat, "One two three")]
    assert rig.platform.cards[reply.key]["flowStatus"] == "3"


@pytest.mark.parametrize("ability", ["may_use_cards", "delivers_cards"])
async def test_a_reply_arrives_though_its_card_did_not(rig, ability):
    setattr(rig.platform, ability, False)
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "hello")
    with pytest.raises(Undeliverable):
        await rig.channel.preview(reply)
    await rig.channel.send(reply)
    assert rig.platform.ways == ["address"]


async def test_streaming_is_off_unless_asked_for(rig):
    del rig.config["streaming"]
    assert rig.build().preview_interval is None


async def test_a_preview_cancelled_as_its_card_appears_leaves_no_second_message(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "One two")
    previewing = asyncio.create_task(rig.channel.preview(replace(reply, text="One")))
    while not rig.platform.cards:
        await asyncio.sleep(0)
    previewing.cancel()
    await rig.channel.send(reply)
    assert rig.platform.sent == [Sent(rig.platform.user, "One two")]


RECORD = [
    {"msgType": "text", "senderNick": "Ma", "content": "lunch 30\nok?"},
    {"msgType": "picture", "downloadCode": "p"},
    {"msgType": "unknownMsgType"},
]
RICH_REPLY = {"richText": [{"text": "why?"}], "repliedMsg": {"content": {"richText": [{"content": "No."}]}}}


@pytest.mark.parametrize(
    ("kind", "content", "read"),
    [
        ("file", json.dumps({"downloadCode": "f", "fileName": "a.pdf"}), ("", "", ["f"])),
        ("richText", json.dumps(RICH_REPLY), ("why?", "No.", [])),
        ("interactiveCard", {"title": "Q3", "biz_custom_action_url": "https://a.cn/d"}, ("Q3\nhttps://a.cn/d", "", [])),
        ("interactiveCard", {"cardContent": [{"children": [{"value": "ping"}]}]}, ("ping", "", [])),
        ("interactiveCard", {"biz_custom_action_url": "dingtalk://dingtalkclient/page"}, ("", "", [""])),
        ("chatRecord", {"chatRecord": json.dumps(RECORD)}, ("[forwarded messages]\n> Ma: lunch 30\n> ok?", "", ["p"])),
        ("picture", ["odd"], ("", "", [""])),
    ],
)
async def test_content_in_each_shape_that_dingtalk_sends(rig, kind, content, read):
    event = await rig.hear(rig.platform.post({"msgtype": kind, "content": content}))
    assert (event.text, event.quoted, [file.ref for file in event.attachments]) == read


async def test_a_card_may_have_the_apps_own_template_and_its_stream_is_ended(rig):
    channel = rig.build(streaming=True, card_template="mine.schema")
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "hello")
    await channel.preview(reply)
    await channel.send(reply)
    card = rig.platform.cards[reply.key]
    assert (card["template"], card["finalized"], card["flowStatus"]) == ("mine.schema", True, "3")
