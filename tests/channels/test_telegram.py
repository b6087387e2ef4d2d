import itertools
from dataclasses import replace

import pytest

from tests.support.channels.contract import until
from tests.support.channels.platforms.telegram import BOT, TOKEN, ApiError, TelegramPolling
from tests.support.channels.rig import rigged
from yizhan.core.channel import Callback, SendLater
from yizhan.core.events import File


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    monkeypatch.setattr("yizhan.channels.telegram.channel.POLL_SECONDS", 0.1)
    async with rigged(TelegramPolling, clock, tmp_path, monkeypatch, quick=False) as running:
        yield running


async def hear(rig, kind="message", **fields):
    return await rig.hear(rig.platform.push(rig.platform.message(**fields), kind))


def last_call(rig, method):
    return [params for name, params in rig.platform.calls if name == method][-1]


async def test_a_batch_is_one_write(rig):
    for n in range(30):
        await rig.platform.say(f"m{n}")
    await until(lambda: not rig.platform.unacknowledged)
    assert (len(rig.inbox.events), rig.inbox.writes, rig.inbox.notes) == (30, 1, {})


async def test_update_ids_may_restart_lower(rig):
    await rig.hear(rig.platform.say("before the holiday"))
    polls = len(rig.platform.calls)
    await until(lambda: len(rig.platform.calls) > polls + 1)
    rig.platform.update_ids = itertools.count(5)
    assert (await rig.hear(rig.platform.say("after"))).text == "after"


async def test_an_unreadable_update_holds_up_nothing(rig):
    await rig.platform.push({"text": "no chat"})
    await rig.platform.push(rig.platform.message(group=True, new_chat_members=[BOT]))
    await rig.hear(rig.platform.say("next"))
    assert [event.text for event in rig.inbox.events] == ["next"]


@pytest.mark.parametrize(
    ("text", "entity", "heard", "mentioned"),
    [
        ("😀😀 @demo_bot hi", {"type": "mention", "offset": 5, "length": 9}, "😀😀 hi", True),
        ("@demo_bot2 hi", {"type": "mention", "offset": 0, "length": 10}, "@demo_bot2 hi", False),
        ("Demo hi", {"type": "text_mention", "offset": 0, "length": 4, "user": BOT}, "hi", True),
        ("/why@Demo_bot 3", {"type": "bot_command", "offset": 0, "length": 13}, "/why 3", True),
        ("/why@other_bot", {"type": "bot_command", "offset": 0, "length": 14}, "/why@other_bot", False),
        ("see it", {"type": "text_link", "offset": 4, "length": 2, "url": "http://a.b"}, "see it (http://a.b)", False),
    ],
)
async def test_who_a_group_message_is_for(rig, text, entity, heard, mentioned):
    event = await hear(rig, group=True, text=text, entities=[entity])
    assert (event.text, event.mentioned) == (heard, mentioned)


async def test_a_reply_to_us_is_a_mention_and_brings_what_it_quotes(rig):
    ours = rig.platform.message(group=True, caption="the chart", photo=[{"file_id": "p", "width": 9}]) | {"from": BOT}
    event = await hear(rig, group=True, text="why?", reply_to_message=ours)
    assert (event.mentioned, event.quoted, event.attachments[0].ref) == (True, "the chart", "p")


async def test_an_edit_names_its_message(rig):
    message = rig.platform.message(text="frday")
    first = await rig.hear(rig.platform.push(message))
    edit = await rig.hear(rig.platform.push(message | {"text": "friday", "edit_date": 1}, "edited_message"))
    assert (edit.id, edit.kind, edit.text) == (first.id, "edit", "friday")


async def test_an_anonymous_admin_is_the_group_and_not_a_bot(rig):
    shared = {"from": {"id": 1087968824, "is_bot": True}}
    event = await hear(rig, group=True, text="hi", sender_chat={"id": -4001, "title": "Ops"}, **shared)
    assert (event.sender, event.sender_name, event.bot) == ("-4001", "Ops", False)


async def test_a_topic_is_answered_in_that_topic(rig):
    opening = {"from": BOT, "forum_topic_created": {"name": "Leave"}}
    event = await hear(rig, group=True, text="hi", is_topic_message=True, message_thread_id=7, reply_to_message=opening)
    await rig.channel.typing(rig.reply(event))
    await rig.channel.send(rig.reply(event, "hello"))
    assert not event.mentioned
    assert last_call(rig, "sendChatAction")["message_thread_id"] == 7
    assert last_call(rig, "sendMessage")["message_thread_id"] == 7
    assert last_call(rig, "sendMessage")["reply_parameters"]["message_id"] == 1


@pytest.mark.parametrize("announced", [True, False])
async def test_a_group_stays_the_same_chat_as_a_supergroup(rig, clock, announced):
    before = await hear(rig, group=True, text="hi")
    rig.platform.moved["-4001"], rig.platform.group = -1004001, "-1004001"
    if announced:
        await rig.platform.push(rig.platform.message(group=True, migrate_from_chat_id=-4001))
        await until(lambda: rig.inbox.notes)
    await rig.channel.send(rig.reply(before, "hello"))
    assert [sent.chat for sent in rig.platform.sent] == ["-1004001"]
    assert "reply_parameters" not in last_call(rig, "sendMessage")

    await rig.stop()
    await rig.start()
    clock.move_to(clock.now() + 60)
    after = await hear(rig, group=True, text="again", message_id=1)
    assert (after.group, after.id != before.id) == ("-4001", True)


async def test_rejected_markup_goes_as_plain_text(rig):
    event = await hear(rig, text="hi")
    rig.platform.errors["sendMessage"] = ApiError(400, "Bad Request: can't parse entities")
    await rig.channel.send(rig.reply(event, "**a** < b, @someone"))
    assert [sent.text for sent in rig.platform.sent] == ["a < b, @\u2060someone"]


async def test_a_rejected_photo_goes_as_a_document(rig):
    event = await hear(rig, text="hi")
    rig.platform.errors["sendPhoto"] = ApiError(400, "Bad Request: PHOTO_INVALID_DIMENSIONS")
    await rig.channel.send(rig.reply(event, file=File("image", "长图\n.png", b"tall")))
    assert last_call(rig, "sendDocument")["document"].filename == "长图.png"


async def test_the_wait_that_telegram_asks_for_is_passed_on(rig):
    event = await hear(rig, text="hi")
    rig.platform.refusals.append("rate")
    with pytest.raises(SendLater) as raised:
        await rig.channel.send(rig.reply(event, "hello"))
    assert raised.value.after == 7


async def test_drafts_are_off_until_asked_for_and_only_for_direct_chats(rig):
    reply = rig.reply(await hear(rig, text="hi"), "**Ten** da")
    streaming = rig.build(streaming=True)
    await streaming.preview(reply)
    await streaming.preview(replace(reply, chat="-4001", group=True, text="for the group"))
    assert (rig.channel.preview_interval, streaming.preview_interval) == (None, 1)
    assert last_call(rig, "sendMessageDraft")["text"] == "<b>Ten</b> da"


async def test_polling_takes_over_from_a_webhook_and_keeps_its_backlog(rig):
    await rig.stop()
    rig.platform.webhook = {"url": "https://old.example.com"}
    await rig.platform.say("waiting")
    await rig.start()
    await until(lambda: rig.inbox.events)
    assert (rig.platform.webhook, rig.inbox.events[0].text) == (None, "waiting")


async def test_a_second_poller_is_named_as_the_cause(rig):
    rig.platform.errors["getUpdates"] = ApiError(409, "Conflict: terminated by other getUpdates request")
    await until(lambda: rig.link_errors)
    assert "Another program" in str(rig.link_errors[0])


async def test_a_polling_bot_takes_no_callbacks_and_hides_its_token(rig):
    assert (await rig.channel.callback(Callback("POST", "", {}, {}, b"{}"))).status == 403
    assert rig.context.secrets.scrub(f"/bot{TOKEN}/getMe") == "/bot[secret]/getMe"
