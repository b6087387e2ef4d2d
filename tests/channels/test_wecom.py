"""What is peculiar to WeCom's smart robot and to its self-built app."""

import asyncio
from dataclasses import replace

import pytest
from pydantic import ValidationError

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.wecom import WeComApp, WeComRobot
from tests.support.channels.rig import rigged
from yizhan.channels.wire import NoAnswer
from yizhan.core.channel import Callback, SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, File, Reply


@pytest.fixture
async def robot(clock, tmp_path, monkeypatch):
    async with rigged(WeComRobot, clock, tmp_path, monkeypatch, quick=False, streaming=True) as running:
        yield running


@pytest.fixture
async def app(clock, tmp_path, monkeypatch):
    async with rigged(WeComApp, clock, tmp_path, monkeypatch) as running:
        yield running


def commands(robot):
    return [frame["cmd"] for frame in robot.platform.heard if frame["cmd"].endswith("_msg")]


async def test_a_streamed_reply_is_one_message_across_a_restart(robot):
    reply = robot.reply(await robot.hear(robot.platform.say("hi")), "One two")
    await robot.channel.preview(replace(reply, text="One"))
    assert robot.platform.sent == [Sent("li", "One")]
    await robot.stop()
    await robot.start()
    await robot.channel.send(reply)
    assert robot.platform.sent == [Sent("li", "One two")]
    assert robot.platform.streams[reply.key]["finish"]


async def test_a_reply_that_outlasts_its_stream_is_pushed(robot, clock):
    reply = robot.reply(await robot.hear(robot.platform.say("hi")), "One two")
    await robot.channel.preview(replace(reply, text="One"))
    clock.time += 400
    await robot.channel.send(reply)
    assert robot.platform.sent[-1] == Sent("li", "One two")


@pytest.mark.parametrize("group", [False, True])
async def test_speaking_first_or_a_day_late_is_a_push(robot, clock, group):
    event = await robot.hear(robot.platform.say("hi", group=group))
    await robot.channel.send(robot.reply(event, "reminder", reply_to=None))
    clock.time += 25 * 3600
    await robot.channel.send(robot.reply(event, "late"))
    assert commands(robot) == ["aibot_send_msg"] * 2
    assert robot.platform.sent == [Sent(event.chat, "reminder"), Sent(event.chat, "late")]


async def test_the_answer_to_a_cancelled_preview_is_not_taken_for_the_reply_s(robot):
    reply = robot.reply(await robot.hear(robot.platform.say("hi")), "hello")
    robot.platform.answering.clear()
    previewing = asyncio.create_task(robot.channel.preview(reply))
    await until(lambda: robot.platform.sent)
    previewing.cancel()
    robot.platform.refusals.append("rate")
    asyncio.get_running_loop().call_later(0.03, robot.platform.answering.set)
    with pytest.raises(SendLater):
        await robot.channel.send(reply)


async def test_an_unconfirmed_send_has_an_unknown_outcome_and_ends_the_link(robot, monkeypatch):
    monkeypatch.setattr("yizhan.channels.wecom.robot_link.ANSWER_SECONDS", 0.05)
    reply = robot.reply(await robot.hear(robot.platform.say("hi")), "hello")
    robot.platform.answering.clear()
    with pytest.raises(NoAnswer):
        await robot.channel.send(reply)
    await until(lambda: robot.inbox.connections == 2)


async def test_nothing_is_sent_while_the_link_is_down(robot):
    await robot.stop()
    with pytest.raises(SendLater):
        await robot.channel.send(Reply("1" * 32, "li", "hello"))


async def test_an_evicted_robot_gives_way_for_a_while(robot, clock):
    await robot.platform.evict()
    await until(lambda: len(robot.link_errors) >= 3)
    assert "Another program" in str(robot.link_errors[-1])
    assert robot.platform.links_opened == 1
    clock.time += 601
    await until(lambda: robot.inbox.connections == 2)


async def test_checking_never_evicts_and_a_wrong_secret_is_named_on_connecting(robot):
    assert "only on connecting" in await robot.build().check()
    assert robot.platform.links_opened == 1
    await robot.stop()
    with pytest.raises(Problem, match="Check bot_id and secret"):
        await robot.build(secret="wrong").listen()


@pytest.mark.parametrize(
    ("name", "said", "heard"),
    [
        ("", "@Bot\u2005ask @Li", "ask @Li"),
        ("", "你好@Bot", "你好"),
        ("", "mail li@example.com @Bot", "mail li@example.com"),
        ("", "ask @Li or @Bot", "ask @Li or @Bot"),
        ("Help Desk", "@Li @Help Desk /reset", "@Li /reset"),
    ],
)
async def test_the_mention_of_us_is_removed(robot, name, said, heard):
    await robot.stop()
    robot.config["name"] = name
    await robot.start()
    event = await robot.hear(robot.platform.post({"msgtype": "text", "text": {"content": said}}, group=True))
    assert event.text == heard


async def test_mixed_messages_quotes_and_voice_are_read(robot):
    picture = {"msgtype": "image", "image": robot.platform.encrypted_file(bytes(32))}
    mixed = {"msg_item": [{"msgtype": "text", "text": {"content": "this?"}}, picture]}
    quote = {"msgtype": "text", "text": {"content": "old"}}
    await robot.platform.post({"msgtype": "image", "image": "malformed"})
    event = await robot.hear(robot.platform.post({"msgtype": "mixed", "mixed": mixed, "quote": quote}))
    assert (event.text, event.quoted) == ("this?", "old")
    assert await robot.channel.download(event.attachments[0], max_bytes=32) == bytes(32)
    with pytest.raises(Problem, match="larger"):
        await robot.channel.download(event.attachments[0], max_bytes=31)
    event = await robot.hear(robot.platform.post({"msgtype": "voice", "voice": {"content": "你好"}}))
    assert event.attachments[0].transcript == "你好"


async def test_a_file_under_the_wrong_key_is_a_problem(robot):
    file = robot.platform.encrypted_file(b"data") | {"aeskey": "A" * 43}
    event = await robot.hear(robot.platform.post({"msgtype": "file", "file": file}))
    with pytest.raises(Problem, match="decrypted"):
        await robot.channel.download(event.attachments[0], max_bytes=100)


async def test_a_large_file_goes_in_chunks(robot):
    data = bytes(range(251)) * 5000
    await robot.channel.send(Reply("1" * 32, "li", file=File("file", "a.bin", data)))
    assert robot.platform.sent == [Sent("li", file=data)]


@pytest.mark.parametrize("chat", ["@all", " @all", "li|wang"])
async def test_an_app_never_writes_to_many(app, chat):
    with pytest.raises(Undeliverable, match="one member"):
        await app.channel.send(Reply("1" * 32, chat, "hello"))


async def test_an_error_in_a_file_s_place_is_not_the_file(app):
    [attachment] = (await app.hear(app.platform.say_file("file", b'{"errcode": 0}'))).attachments
    await app.platform.expire_token()
    assert await app.channel.download(attachment, max_bytes=100) == b'{"errcode": 0}'
    with pytest.raises(Problem, match="40007"):
        await app.channel.download(Attachment("file", "gone"), max_bytes=100)


async def test_a_file_keeps_its_name(app):
    await app.channel.send(Reply("1" * 32, "li", file=File("file", '报告 "1"\r\n.txt', b"text")))
    assert app.platform.file_names == ["报告 _1___.txt"]


async def test_an_app_reads_links_and_places_and_passes_over_clicks(app):
    await app.platform.post(MsgType="event", Event="enter_agent")
    link = await app.hear(app.platform.post(MsgType="link", Title="Leave", Url="https://example.com"))
    place = await app.hear(app.platform.post(MsgType="location", Label="HQ", Location_X=23.1, Location_Y=113.3))
    assert app.inbox.events == [link, place]
    assert (link.text, place.text) == ("Leave\nhttps://example.com", "HQ (23.1, 113.3)")
    await until(lambda: not app.platform.unacknowledged)


async def test_an_app_s_config_is_checked(app):
    with pytest.raises(ValidationError, match="43 characters"):
        app.build(aes_key="short")
    with pytest.raises(Problem, match="301002"):
        await app.build(agent_id=1).check()


@pytest.mark.parametrize("plus", ["+", " "])
async def test_the_address_check_in_wecom_s_published_sample_is_answered(app, clock, plus):
    sample = app.build(
        corp_id="wx5823bf96d3bd56c7", token="QDG6eK", aes_key="jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C"
    )
    echo = "P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ=="
    query = {
        "msg_signature": "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3",
        "timestamp": "1409659589",
        "nonce": "263014780",
        "echostr": echo.replace("+", plus),
    }
    clock.time = 1409659590
    assert (await sample.callback(Callback("GET", "", query, {}, b""))).body == b"1616140317555161061"


@pytest.mark.parametrize(("config", "kind", "shown"), [({}, "text", "hi"), ({"markdown": True}, "markdown", "**hi**")])
async def test_an_app_sends_text_by_default_since_wechat_shows_no_markdown(app, config, kind, shown):
    await app.build(**config).send(app.reply(await app.hear(app.platform.say("hi")), "**hi**"))
    assert (app.platform.kinds, app.platform.sent[0].text) == ([kind], shown)
