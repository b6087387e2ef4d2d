"""What is peculiar to GeWeChat: everything that the account sees arrives, its own messages too."""

import pytest
from pydantic import ValidationError

from tests.support.channels.platforms.gewechat import GeWeChat
from tests.support.channels.rig import rigged
from yizhan.core.channel import SendLater


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(GeWeChat, clock, tmp_path, monkeypatch) as running:
        yield running


async def test_the_owners_messages_are_noticed_and_our_replies_are_not_taken_for_them(rig):
    gewe = rig.platform
    await rig.channel.send(rig.reply(await rig.hear(gewe.say("hi")), "Hello."))
    await gewe.push(gewe.message(gewe.me, gewe.user, "It's me now"))
    await gewe.push(gewe.message(gewe.me, gewe.group, "note:\nall"))
    assert [(event.chat, event.own, event.text) for event in rig.inbox.events[1:]] == [
        (gewe.user, True, "It's me now"),
        (gewe.group, True, "note:\nall"),
    ]


async def test_what_is_not_a_persons_message_is_acknowledged_and_dropped(rig):
    gewe = rig.platform
    for body in (
        {"testMsg": "ok"},
        {"TypeName": "AddMsg", "Data": "text"},
        {"TypeName": "AddMsg", "Data": {"NewMsgId": 1, "FromUserName": 3, "MsgType": []}},
        gewe.message("gh_news", gewe.me, "Sale!"),
        gewe.message(gewe.me, "filehelper", "a note to self"),
        gewe.message(gewe.user, gewe.me, "You are now friends", MsgType=10000),
        gewe.message(gewe.user, gewe.me, "for another account") | {"Appid": "wx_other"},
    ):
        assert await gewe.push(body) == 200
    assert await gewe.push([]) == 400
    assert rig.inbox.events == []


async def test_synced_history_quotes_and_recalls(rig, clock):
    gewe = rig.platform
    await gewe.push(gewe.message(gewe.user, gewe.me, "last week", CreateTime=int(clock.now()) - 86400))
    quote = "<msg><appmsg><title>R&amp;D?</title><refermsg><content>which team</content></refermsg></appmsg></msg>"
    await gewe.push(gewe.message(gewe.user, gewe.me, quote, MsgType=49))
    recall = f"<sysmsg><revokemsg><newmsgid>{rig.inbox.events[1].id}</newmsgid></revokemsg></sysmsg>"
    await gewe.push(gewe.message(gewe.user, gewe.me, recall, MsgType=10002))
    old, quoting, recalled = rig.inbox.events
    assert (old.backlog, quoting.backlog, quoting.text, quoting.quoted) == (True, False, "R&D?", "which team")
    assert (recalled.kind, recalled.id) == ("recall", quoting.id)


async def test_a_reply_waits_while_the_account_is_offline(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "Hello.")
    rig.platform.online = False
    with pytest.raises(SendLater, match="offline"):
        await rig.channel.send(reply)


async def test_a_guessable_callback_secret_is_refused(rig):
    with pytest.raises(ValidationError, match="16 or more"):
        rig.build(callback_secret="secret")
