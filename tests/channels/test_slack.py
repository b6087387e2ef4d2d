"""What is peculiar to Slack, and a second opinion from its own SDK."""

import asyncio
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms import slack
from tests.support.channels.platforms.slack import BOT, DIRECT, Slack
from tests.support.channels.rig import rigged
from tests.support.channels.wired import Wired
from yizhan.channels.slack.manifest import MANIFEST
from yizhan.core.errors import Problem
from yizhan.core.events import Button, File


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(Slack, clock, tmp_path, monkeypatch, quick=False, streaming=True) as rig:
        yield rig


def last_call(rig, method):
    return [given for name, given in rig.platform.calls if name == method][-1]


def test_the_manual_shows_the_manifest():
    page = (Path(__file__).parents[2] / "docs/channels/slack.md").read_text("utf-8")
    assert json.loads(re.search(r"```json\n(.*?)```", page, re.DOTALL)[1]) == MANIFEST


async def test_slack_s_markup_is_read_as_it_was_typed(rig):
    text = (
        f"<@{BOT}> ask <@UBO> in <#C9|it>, <!here>: <http://a.io|a.io> <https://b.io?x=1&amp;y|b> &amp;lt; &lt;@U1&gt;"
    )
    event = await rig.hear(rig.platform.post(rig.platform.write(text, group=True)))
    assert event.text == "ask @Bo in #it, @here: a.io b (https://b.io?x=1&y) &lt; <@U1>"
    assert (event.sender_name, event.group_name, event.mentioned) == ("Li", "ops", True)


async def test_an_answer_goes_to_the_thread_and_a_reminder_to_the_channel(rig):
    platform = rig.platform
    question = await rig.hear(platform.say("the printer is down", group=True))
    later = await rig.hear(platform.post(platform.write(f"<@{BOT}> help", group=True, thread_ts=question.id)))
    assert later.quoted == "the printer is down"
    for event in (question, later):
        await rig.send(rig.reply(event, "Restart it."))
        assert last_call(rig, "chat.postMessage")["thread_ts"] == question.id
    ours = await rig.channel.send(rig.reply(later, "Lunch!", reply_to=None))
    assert "thread_ts" not in last_call(rig, "chat.postMessage")
    assert (await rig.hear(platform.post(platform.write("where?", group=True, thread_ts=ours)))).mentioned


async def test_edits_and_deletions_are_heard_and_notices_are_not(rig):
    platform, said = rig.platform, rig.platform.write("one")
    where = {"type": "message", "channel": DIRECT, "channel_type": "im", "previous_message": said}
    await platform.post(platform.write("joined", subtype="channel_join"))
    await platform.post(platform.write("ours", user=BOT, bot_id=slack.BOT_ID))
    await platform.post(where | {"subtype": "message_changed"})
    await platform.post(where | {"subtype": "message_changed", "message": said | {"text": "two"}})
    await platform.post(where | {"subtype": "message_deleted", "deleted_ts": said["ts"]})
    await platform.post(where | {"subtype": "message_changed", "message": said | {"subtype": "tombstone"}})
    await until(lambda: len(platform.acknowledgements) == 6)
    heard = [(event.kind, event.text) for event in rig.inbox.events]
    assert heard == [("edit", "two"), ("recall", ""), ("recall", "")]
    assert {(event.id, event.chat) for event in rig.inbox.events} == {(said["ts"], platform.user)}


async def test_slash_commands_are_ours_except_where_we_could_not_reply(rig):
    for command, text, means in [
        ("/yizhan", "why", "/why"),
        ("/yizhan", "", "/help"),
        ("/answer", "3 a", "/answer 3 a"),
    ]:
        assert (await rig.hear(rig.platform.command(command, text))).text == means
    await rig.platform.command("/yizhan", "why", "C404")
    await until(lambda: len(rig.platform.acknowledgements) == 4)
    assert "Invite me" in rig.platform.acknowledgements[-1]["payload"]["text"]
    assert len(rig.inbox.events) == 3


async def test_what_was_said_during_an_outage_is_caught_up_but_nothing_older(rig, clock):
    platform = rig.platform
    old = await rig.hear(platform.say("an old thread", group=True))
    await rig.stop()
    clock.move_to(clock.now() + 3600)
    for number in range(60):
        platform.write(f"direct {number}")
    platform.write("in the old thread", group=True, thread_ts=old.id)
    platform.errors["conversations.history"] = "ratelimited"
    await rig.start()
    await rig.hear(platform.say("live", group=True))
    assert float(rig.inbox.notes["heard_until"]) == old.at, "a crash now must not skip the gap"
    await until(lambda: float(rig.inbox.notes["heard_until"]) > old.at)
    missed = [event.text for event in rig.inbox.events[1:] if event.text != "live"]
    assert missed == [*(f"direct {number}" for number in range(60)), "in the old thread"]


async def test_a_routine_move_is_no_failure_and_reads_no_history(rig):
    await rig.platform.ask_to_move()
    await until(lambda: rig.inbox.connections == 2)
    await rig.hear(rig.platform.say("hi"))
    assert rig.link_errors == []
    assert "users.conversations" not in dict(rig.platform.calls)


async def test_a_streamed_answer_ends_in_its_preview_even_after_a_restart(rig):
    reply = rig.reply(await rig.hear(rig.platform.say("hi")), "One")
    await rig.channel.preview(reply)
    await rig.channel.preview(replace(reply, text="One two"))
    assert rig.platform.sent == [Sent(rig.platform.user, "One two")]
    await rig.build().send(replace(reply, text="One two three", buttons=(Button("Why", "/why"),)))
    assert rig.platform.sent == [Sent(rig.platform.user, "One two three")]
    await rig.hear(rig.platform.press("Why"))
    await until(lambda: "actions" not in last_call(rig, "chat.update")["blocks"])


async def test_nothing_pings_and_a_refused_block_goes_as_text(rig):
    event = await rig.hear(rig.platform.say("hi"))
    text = "<!channel> `<!here>` <@U1> <!subteam^S1>\n```\n<!everyone>\n```"
    await rig.send(rig.reply(event, text))
    rig.platform.errors["chat.postMessage"] = "invalid_blocks"
    await rig.send(rig.reply(event, text))
    assert rig.platform.sent[1].text.startswith("&lt;!channel&gt;")


async def test_the_token_goes_only_to_slack(rig):
    [attachment] = (await rig.hear(rig.platform.say_file("file", b"data"))).attachments
    elsewhere = await rig.platform.serve(slack.web.Application())
    rig.platform.files[attachment.ref]["url_private"] = f"{elsewhere}/file"
    with pytest.raises(Problem, match="only linked"):
        await rig.channel.download(attachment, max_bytes=100)


async def test_set_up_mistakes_are_named(rig):
    assert await rig.channel.check() == "@yizhan in Acme"
    with pytest.raises(ValueError, match="bot_token is the one"):
        rig.build(bot_token=slack.APP_TOKEN, app_token=slack.BOT_TOKEN)
    rig.platform.scopes.remove("im:history")
    with pytest.raises(Problem, match="lacks the scopes im:history"):
        await rig.channel.check()
    rig.platform.private = False
    with pytest.raises(Problem, match="without joining"):
        await rig.channel.members(rig.platform.group, [])


async def test_a_restricted_answer_is_ephemeral_only_while_its_asker_is_there(
    start_world, clock, tmp_path, monkeypatch
):
    it = Wired(Slack, clock, tmp_path, monkeypatch)
    await it.start(start_world)
    platform, world = it.platform, it.world

    async def asks(*, late=0):
        await it.hear(platform.say("What is the salary ceiling?", group=True, mention=True), group=True)
        clock.move_to(clock.now() + late)
        return [sent.chat for sent in await it.answers(60) if "48500" in sent.text]

    try:
        it.config["ephemeral"] = True
        await world.configure(models=[], people={"groups": {"hr": [f"it:{platform.user}"]}})
        await it.toggle()
        await world.add_document("pay.md", "# Pay\nThe salary ceiling is 48500.", "hr")
        await asks()
        [(channel, user, thread, text)] = platform.ephemeral
        assert (channel, user, thread, "48500" in text, platform.sent) == (
            platform.group,
            platform.user,
            None,
            True,
            [],
        )
        platform.errors["chat.postEphemeral"] = "user_not_in_channel"
        assert await asks() == [platform.user]
        assert await asks(late=600) == [platform.user] * 2
        assert len(platform.ephemeral) == 1
    finally:
        await world.stop()
        await platform.stop()
    assert platform.violations == []


async def test_slack_s_sdk_hears_acknowledges_and_sends_as_we_do(rig):
    from slack_sdk.socket_mode.aiohttp import SocketModeClient
    from slack_sdk.socket_mode.response import SocketModeResponse
    from slack_sdk.web.async_client import AsyncWebClient

    platform, requests = rig.platform, asyncio.Queue()
    event = await rig.hear(platform.say("你好 & <b>", group=True, mention=True))
    await until(lambda: not platform.unacknowledged)
    await rig.send(rig.reply(event, "**Yes**", buttons=(Button("Why", "/why"),)))
    await rig.send(rig.reply(event, file=File("file", "a.txt", b"data")))
    ours, calls = platform.sent[:], dict(platform.calls)
    await rig.stop()

    web = AsyncWebClient(slack.BOT_TOKEN, base_url=f"{platform.url}/api/")
    web.proxy = None
    client = SocketModeClient(slack.APP_TOKEN, web_client=web, auto_reconnect_enabled=False)
    client.proxy = None
    client.socket_mode_request_listeners.append(lambda _, request: requests.put(request))
    await client.connect()
    try:
        await platform.redeliver()
        request = await requests.get()
        await client.send_socket_mode_response(SocketModeResponse(request.envelope_id))
        await until(lambda: not platform.unacknowledged)
    finally:
        await client.close()
    assert (request.payload["event"]["ts"], request.payload["event"]["user"]) == (event.id, event.sender)
    assert platform.acknowledgements[0].keys() == platform.acknowledgements[1].keys()

    posted = calls["chat.postMessage"]
    options = {"thread_ts": event.id, "unfurl_links": False, "unfurl_media": False}
    await web.chat_postMessage(channel=event.group, text="Yes", blocks=json.loads(posted["blocks"]), **options)
    await web.files_upload_v2(channel=event.group, thread_ts=event.id, filename="a.txt", content=b"data")
    assert platform.sent == ours * 2
    assert last_call(rig, "chat.postMessage").keys() == posted.keys()
    for method in ("files.getUploadURLExternal", "files.completeUploadExternal"):
        assert last_call(rig, method).keys() == calls[method].keys()
