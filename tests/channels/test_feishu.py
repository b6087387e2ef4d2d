"""What is peculiar to Feishu: idempotent sends, cards, quotes, threads, recalls and its callbacks."""

import json
import re
from dataclasses import replace

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.feishu import BOT, VERIFICATION_TOKEN, FeishuSocket, FeishuWebhook
from tests.support.channels.rig import rigged
from yizhan.channels.feishu import frames
from yizhan.channels.markup import split
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import File


def tables(count):
    return "\n\n".join(f"| h{n}a | h{n}b |\n|---|---|\n| c{n}a | c{n}b |" for n in range(count))


def cells(text):
    return re.findall(r"[hc]\d[ab]", text)


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(FeishuSocket, clock, tmp_path, monkeypatch, quick=False, streaming=True) as running:
        yield running


@pytest.fixture
async def hooked(clock, tmp_path, monkeypatch):
    async with rigged(FeishuWebhook, clock, tmp_path, monkeypatch) as running:
        yield running


@pytest.mark.parametrize("group", [False, True])
async def test_a_repeated_send_shows_once(rig, group):
    event = await rig.hear(rig.platform.say("hi", group=group, mention=group))
    for reply in (rig.reply(event, "hello"), rig.reply(event, file=File("file", "a.txt", b"a"))):
        assert await rig.channel.send(reply) == await rig.build().send(reply)
    assert len(rig.platform.sent) == 2


async def test_a_refused_card_goes_as_text_and_stays_inert(rig):
    rig.platform.most_tables = 1
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), tables(2) + '\n\n<at user_id="all"></at>')
    message = await rig.channel.send(reply)
    assert rig.platform.messages[message]["message_type"] == "text"
    assert cells(rig.platform.sent[0].text) == cells(reply.text)


async def test_the_text_that_swells_most_still_fits_a_card(rig):
    event = await rig.hear(rig.platform.say("hi"))
    for part in split('"' * 7000 + "\\\\" * 7000, rig.channel.limits):
        assert rig.platform.messages[await rig.channel.send(rig.reply(event, part))]["message_type"] == "interactive"


async def test_an_answer_quotes_in_a_group_and_stays_in_a_thread(rig):
    async def placed(**fields):
        event = await rig.hear(rig.platform.post("text", {"text": "hi"}, **fields))
        message = rig.platform.messages[await rig.channel.send(rig.reply(event, "hello"))]
        return message["parent"] == event.id, message["in_thread"]

    assert await placed() == (False, False)
    assert await placed(group=True) == (True, False)
    assert await placed(group=True, thread_id="omt_1") == (True, True)


@pytest.mark.parametrize("group", [False, True])
async def test_a_recall_names_its_message_and_chat_even_after_a_restart(rig, group):
    event = await rig.hear(rig.platform.say("oops", group=group))
    await rig.stop()
    await rig.start()
    recall = await rig.hear(rig.platform.recall(event.id))
    assert (recall.kind, recall.id, recall.chat) == ("recall", event.id, event.chat)
    await rig.channel.send(rig.reply(event, "already on its way"))
    assert rig.platform.sent == [Sent(event.chat, "already on its way")]


async def test_replying_to_us_is_a_mention_and_brings_the_quote(rig):
    asked = await rig.hear(rig.platform.say("leave?", group=True))
    ours = await rig.channel.send(rig.reply(asked, "Ten days."))
    event = await rig.hear(rig.platform.post("text", {"text": "why?"}, group=True, parent_id=ours))
    assert (event.mentioned, event.quoted) == (True, "Ten days.")
    event = await rig.hear(rig.platform.post("text", {"text": "same"}, group=True, parent_id=asked.id))
    assert (event.mentioned, event.quoted) == (False, "leave?")


async def test_a_quoted_picture_can_be_fetched(rig):
    picture = await rig.hear(rig.platform.say_file("image", b"pixels"))
    event = await rig.hear(rig.platform.post("text", {"text": "what is it?"}, parent_id=picture.id))
    assert await rig.channel.download(event.attachments[0], max_bytes=100) == b"pixels"


@pytest.mark.parametrize("hangs", [False, True])
async def test_a_quote_that_cannot_be_fetched_does_not_hold_up_the_message(rig, monkeypatch, hangs):
    monkeypatch.setattr("yizhan.channels.feishu.inbound.LOOKUP_SECONDS", 0.05)
    rig.platform.lookups_hang = hangs
    event = await rig.hear(rig.platform.post("text", {"text": "why?"}, parent_id="om_gone"))
    assert (event.text, event.quoted) == ("why?", "")


async def test_other_people_are_mentioned_by_name(rig):
    mentions = [{"key": f"@_user_{n}", "id": {"open_id": f"ou_{n}"}, "name": f"N{n}"} for n in (1, 10)]
    text = {"text": "@_user_10 and @_user_1, @_all"}
    event = await rig.hear(rig.platform.post("text", text, group=True, mentions=mentions, sender_type="bot"))
    assert (event.text, event.mentioned, event.bot) == ("@N10 and @N1, @all", False, True)


async def test_a_post_gives_its_words_links_and_pictures(rig):
    rows = [
        [{"tag": "at", "user_id": "@_user_1"}, {"tag": "text", "text": " see "}],
        [{"tag": "a", "text": "this", "href": "https://example.com"}],
        [{"tag": "img", "image_key": rig.platform.keep(b"pixels", "image")}],
    ]
    mentions = [{"key": "@_user_1", "id": {"open_id": BOT}, "name": "Yizhan"}]
    event = await rig.hear(rig.platform.post("post", {"title": "Bug", "content": rows}, group=True, mentions=mentions))
    assert (event.text, event.mentioned) == ("Bug\nsee \nthis (https://example.com)", True)
    assert await rig.channel.download(event.attachments[0], max_bytes=100) == b"pixels"


async def test_a_sticker_is_noticed_but_cannot_be_fetched(rig):
    [sticker] = (await rig.hear(rig.platform.say_file("sticker", b"gif"))).attachments
    with pytest.raises(Problem, match="stickers"):
        await rig.channel.download(sticker, max_bytes=100)


async def test_sound_and_video_play_only_in_feishu_s_formats(rig):
    event = await rig.hear(rig.platform.say("hi"))
    opus, mp4 = b"OggS" + bytes(24) + b"OpusHead", b"\0\0\0\x18ftypisom"
    files = [File("voice", "a.ogg", opus), File("video", "a.mp4", mp4), File("voice", "a.mp3", b"ID3")]
    sent = [await rig.channel.send(rig.reply(event, file=file)) for file in files]
    assert [rig.platform.messages[each]["message_type"] for each in sent] == ["audio", "media", "file"]


async def test_what_cannot_be_read_is_acknowledged_and_keeps_the_link(rig):
    await (await rig.platform.live_socket()).send_bytes(b"\xff\xff")
    await rig.platform.post("share_chat", {"chat_id": "oc_1"})
    await rig.platform.post("post", {"body": 5})
    await rig.platform.deliver(rig.platform.envelope("im.message.receive_v1", {"sender": None}))
    await rig.platform.deliver(rig.platform.envelope("im.chat.updated_v1", {}))
    await rig.platform.say("half an emoji \ud83d")
    await until(lambda: not rig.platform.unacknowledged)
    assert (len(rig.inbox.events), rig.platform.links_opened) == (3, 1)


async def test_a_streamed_reply_ends_in_its_card_across_a_restart(rig, clock):
    event = await rig.hear(rig.platform.say("hi"))
    reply = rig.reply(event, "One two three")
    for so_far in ("One", "One two"):
        await rig.channel.preview(replace(reply, text=so_far))
        assert rig.platform.sent == [Sent(event.chat, so_far)]
    clock.time += 900
    assert await rig.build().send(reply) == await rig.build().send(reply)
    await rig.build().preview(replace(reply, text="late"))
    assert rig.platform.sent == [Sent(event.chat, "One two three")]
    assert [entity["card"]["config"]["streaming_mode"] for entity in rig.platform.cards.values()] == [False]


async def test_a_streamed_card_that_refuses_the_end_is_replaced(rig):
    rig.platform.most_tables = 1
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), tables(2))
    await rig.channel.preview(replace(reply, text=tables(1)))
    await rig.channel.send(reply)
    await rig.channel.send(reply)
    assert [cells(sent.text) for sent in rig.platform.sent] == [cells(reply.text)]


async def test_the_console_s_challenge_is_answered_only_with_the_token(hooked):
    challenge = {"type": "url_verification", "challenge": "c-1", "token": VERIFICATION_TOKEN}
    answer = await hooked.channel.callback(hooked.platform.request(challenge, signed_with=None))
    assert json.loads(answer.body) == {"challenge": "c-1"}
    wrong = hooked.platform.request(challenge | {"token": "guess"}, signed_with=None)
    assert (await hooked.channel.callback(wrong)).status == 403


async def test_feishu_s_last_retry_is_still_taken(hooked):
    envelope = hooked.platform.envelope("im.message.receive_v1", hooked.platform.received("text", {"text": "hi"}))
    assert (await hooked.channel.callback(hooked.platform.request(envelope, age=7.1 * 3600))).status == 200
    assert [event.text for event in hooked.inbox.events] == ["hi"]


async def test_callbacks_are_never_taken_unsigned(hooked):
    with pytest.raises(ValidationError, match="encrypt_key"):
        hooked.build(encrypt_key="")
    envelope = hooked.platform.envelope("im.message.receive_v1", hooked.platform.received("text", {"text": "hi"}))
    assert (await hooked.build(mode="socket").callback(hooked.platform.request(envelope))).status == 404


@given(st.binary(max_size=40), st.integers(0, 40))
def test_a_damaged_frame_is_refused_cleanly_or_read_consistently(noise, cut):
    try:
        frame = frames.decode(frames.encode(frames.Frame(frames.DATA, 7, {"type": "event"}, b"{}"))[:cut] + noise)
    except ValueError:
        return
    assert frames.decode(frames.encode(frame)).payload == frame.payload


async def test_a_posts_attached_files_come_in(rig):
    files = [{"file_key": rig.platform.keep(b"%PDF", "file"), "file_name": "plan.pdf"}]
    event = await rig.hear(rig.platform.post("post", {"content": [[{"tag": "text", "text": "see"}]], "files": files}))
    [file] = event.attachments
    assert (event.text, file.name, await rig.channel.download(file, max_bytes=99)) == ("see", "plan.pdf", b"%PDF")


async def test_a_spent_quota_is_final_and_a_rate_limit_waits_as_long_as_feishu_says(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "hello")
    rig.platform.refusals += [
        web.json_response({"code": 99991403, "msg": "quota exceeded"}, status=429),
        web.json_response({"code": 99991400}, status=429, headers={"x-ogw-ratelimit-reset": "52"}),
    ]
    with pytest.raises(Undeliverable, match="month's quota"):
        await rig.channel.send(reply)
    with pytest.raises(SendLater) as later:
        await rig.channel.send(reply)
    assert later.value.after == 52
