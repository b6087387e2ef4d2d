"""What is peculiar to QQ's official bot: reply windows, resuming, refused links, and a second opinion from its SDK."""

import base64
import json
from types import SimpleNamespace

import pytest

from tests.support.channels.contract import until
from tests.support.channels.platforms.qqbot import GROUP, QQGateway, QQWebhook
from tests.support.channels.rig import rigged
from tests.support.channels.wired import Wired
from yizhan.channels.qqbot.api import QQBotSettings
from yizhan.core.channel import Callback


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(QQGateway, clock, tmp_path, monkeypatch, quick=False) as running:
        yield running


@pytest.mark.parametrize(("group", "replies", "seconds"), [(False, 4, 3600), (True, 5, 300)])
async def test_what_misses_the_reply_window_waits_for_the_next_message(
    start_world, clock, tmp_path, monkeypatch, group, replies, seconds
):
    it = Wired(QQGateway, clock, tmp_path, monkeypatch)
    await it.start(start_world)
    it.world.model.default, it.platform.may_speak_first = "Yes.", False
    try:
        heard = await it.hear(it.platform.say("open today?", group=group, mention=group), group=group)
        await it.answers()
        for number in range(replies):
            await it.post(heard.chat, f"note {number}")
        assert len(await it.answers()) == replies
        await it.hear(it.platform.say("and tomorrow?", group=group, mention=group), group=group)
        assert {sent.text for sent in (await it.answers())[replies:]} == {f"note {replies - 1}", "Yes."}
        await it.answers(seconds)
        await it.post(heard.chat, "late")
        assert len(await it.answers()) == replies + 2
        assert await it.world.dead_letters() == []
    finally:
        await it.world.stop()
        await it.platform.stop()
    assert it.platform.violations == []


async def test_a_resend_shows_once_and_a_late_reply_is_sent_as_a_new_message(rig, clock):
    event = await rig.hear(rig.platform.say("hi"))
    reply = rig.reply(event, "one")
    await rig.send(reply)
    await rig.build().send(reply)
    clock.move_to(clock.now() + 3601)
    await rig.send(rig.reply(event, "two"))
    assert [sent.text for sent in rig.platform.sent] == ["one", "two"]


async def test_a_reply_with_a_refused_address_still_arrives(rig):
    rig.platform.takes_links = False
    await rig.send(rig.reply(await rig.hear(rig.platform.say("hi")), "3.5 days. See leave.md"))
    assert rig.platform.sent[0].text == "3.5 days. See leave[.]md"


async def test_a_restart_resumes_and_gets_what_was_missed_and_a_lost_session_begins_anew(rig):
    await rig.hear(rig.platform.say("one"))
    await rig.stop()
    rig.platform.numbered(rig.platform.dispatch(content="two"))
    await rig.start()
    assert [event.text for event in rig.inbox.events] == ["one", "two"]
    await rig.stop()
    rig.platform.session = None
    await rig.start()
    assert [frame["op"] for frame in rig.platform.heard] == [2, 6, 6, 2]


async def test_an_unpublished_bot_is_pointed_to_the_sandbox(rig):
    await (await rig.platform.live_socket()).close(code=4914)
    await until(lambda: rig.link_errors)
    assert "sandbox.api.sgroup.qq.com" in str(rig.link_errors[0])


async def test_mentions_faces_and_quotes(rig):
    face = base64.b64encode(json.dumps({"text": "微笑"}).encode()).decode()
    us, ma = {"scope": "single", "id": "B0T", "is_you": True}, {"scope": "single", "id": "M4", "username": "Ma"}
    quote = {"content": "Friday?", "attachments": [{"content_type": "image/png", "url": "example.com/a"}]}
    text = f'<@B0T> ask <@M4> <faceType=1,faceId="14",ext="{face}">'
    fields = {"content": text, "mentions": [us, ma], "message_type": 103, "msg_elements": [quote]}
    event = await rig.hear(rig.platform.post(group=True, **fields))
    assert (event.text, event.mentioned, event.quoted) == ("ask @Ma [微笑]", True, "Friday?")
    assert event.attachments[0].ref == "https://example.com/a"
    everyone = [{"scope": "all", "is_you": True, "username": "全体成员"}]
    assert not (await rig.hear(rig.platform.post(group=True, content="lunch", mentions=everyone))).mentioned


async def test_the_address_check_is_signed_as_in_qqs_published_example(clock, tmp_path, monkeypatch):
    async with rigged(QQWebhook, clock, tmp_path, monkeypatch) as rig:
        challenge = {"op": 13, "d": {"plain_token": "Arq0D5A61EgUu4OxUvOp", "event_ts": "1725442341"}}
        request = Callback("POST", "", {}, {}, json.dumps(challenge).encode())
        answer = await rig.build(secret="DG5g3B4j9X2KOErG").callback(request)
    assert json.loads(answer.body)["signature"].startswith("87befc99c42c651b3aac0278e71ada338433ae26fcb24307bdc5ad38c1")


async def test_qqs_sdk_reads_the_same_messages_and_writes_the_same_frames_and_replies(rig, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # It opens a log file in the current folder.
    from botpy import BotAPI, Intents
    from botpy.connection import ConnectionState
    from botpy.gateway import BotWebSocket
    from botpy.robot import Token

    calls, read, frames = [], [], []

    async def request(route, json):
        calls.append((route.url, {key: value for key, value in json.items() if value and key != "msg_seq"}))

    state = ConnectionState(lambda _, message: read.append(message), BotAPI(SimpleNamespace(request=request)))
    for group in (False, True):
        event = await rig.hear(rig.platform.say("hi", group=group, mention=group))
        state.parsers[rig.platform.latest["t"].lower()](rig.platform.latest)
        author = read[-1].author.member_openid if group else read[-1].author.user_openid
        assert (read[-1].id, read[-1].content.strip(), author) == (event.id, event.text, event.sender)
        await read[-1].reply(content="hello")
        await rig.send(rig.reply(event, "hello"))
        (url, theirs), (path, ours) = calls[-1], rig.platform.posts[-1]
        assert url == QQBotSettings.model_fields["base_url"].default + path
        assert theirs.pop("group_openid" if group else "openid") == (GROUP if group else event.sender)
        assert ours == theirs | {"msg_type": 0, "msg_seq": ours["msg_seq"]}

    async def record(text):
        frames.append(json.loads(text))

    await rig.stop()
    await rig.start()
    token = Token("", "")
    token.access_token, token.expires_in = next(iter(rig.platform.tokens)), 2**40
    session = {"token": token, "intent": Intents(public_messages=True).value, "last_seq": 3}
    session |= {"session_id": rig.platform.session, "shards": {"shard_id": 0, "shard_count": 1}}
    socket = BotWebSocket(session, SimpleNamespace(parser={}))
    socket.send_msg = record
    await socket.ws_identify()
    token.access_token = list(rig.platform.tokens)[-1]
    await socket.ws_resume()
    assert frames == rig.platform.heard


async def test_the_consoles_form_tries_the_credentials(site, rig):
    keys = {key: value for key, value in rig.config.items() if key not in ("id", "type", "allow")}
    form = {"id": "qq", "type": "qq-bot", "keys": keys}
    assert await site.call("owner", "POST", "/api/setup/channels/test", json=form) == (200, {"found": "QQ bot Demo"})
    keys["secret"] = "wrong"
    status, refusal = await site.call("owner", "POST", "/api/setup/channels/test", json=form)
    assert (status, "Check app_id and secret" in refusal["error"]["message"]) == (400, True)
