"""The mini program's chat API and its subscribe messages."""

import asyncio
import base64
import json
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.channels.contract import until
from tests.support.channels.platforms.miniprogram import MiniProgram, Phone
from tests.support.channels.rig import rigged
from tests.support.programs import need_program
from yizhan.channels.miniprogram import mailbox, uploads
from yizhan.core.channel import Callback, SendLater, Undeliverable, WindowShut
from yizhan.core.errors import Problem
from yizhan.core.events import File, Reply


@pytest.fixture
async def rig(clock, tmp_path, monkeypatch):
    async with rigged(MiniProgram, clock, tmp_path, monkeypatch) as running:
        yield running


@pytest.fixture
async def phone(rig):
    return await rig.platform.phone.log_in()


def reply(number, text="", **fields):
    return Reply(f"{number:032x}", MiniProgram.user, text, **{"reply_to": "client-1", **fields})


def texts(replies):
    return [each["text"] for each in replies]


async def test_a_code_works_once_and_its_token_for_a_week(rig, clock):
    phone, code = rig.platform.phone, rig.platform.code_for("oLi-1")
    granted = json.loads((await phone.request("POST", "login", {"code": code})).body)
    assert granted.keys() == {"token", "expires_in", "user", "templates"}
    assert (await phone.request("POST", "login", {"code": code})).status == 401
    phone.token = granted["token"]
    assert (await phone.request("GET", "replies")).status == 200
    clock.time += granted["expires_in"]
    assert (await phone.request("GET", "replies")).status == 401


async def test_a_token_is_good_for_one_channel_only(rig, phone):
    rig.channel = rig.build(id="other")
    assert (await phone.request("GET", "replies")).status == 401


async def test_a_reply_is_kept_across_a_restart_until_the_client_says_that_it_has_it(rig, phone):
    for _ in range(2):
        await rig.channel.send(reply(1, "**one**"))
    rig.channel = rig.build()
    assert texts(await phone.replies()) == ["one"]
    phone.after = 0  # that answer was lost on the way
    assert texts(await phone.replies()) == ["one"]
    assert await phone.replies() == []
    assert not any("one" in note for note in rig.inbox.notes.values())


async def test_a_number_from_before_a_restore_loses_nothing(rig, phone):
    await rig.channel.send(reply(1, "one"))
    phone.after = 99
    assert texts(await phone.replies()) == ["one"]


async def test_a_waiting_client_gets_the_reply_when_it_is_sent(rig, phone):
    waiting = asyncio.create_task(phone.replies(wait=50))
    await asyncio.sleep(0)
    assert not waiting.done()
    await rig.channel.send(reply(1, "one"))
    assert texts(await asyncio.wait_for(waiting, 10)) == ["one"]
    assert await phone.replies(wait=0.01) == []


async def test_nobody_reads_anothers_replies_or_files(rig, phone):
    await rig.channel.send(reply(1, file=File("file", "pay.xlsx", b"31000")))
    other = await Phone(rig.platform, "oOther").log_in()
    assert await other.replies() == []
    assert (await other.request("GET", "files/1")).status == 404
    assert (await phone.request("GET", "files/1")).body == b"31000"


async def test_a_full_mailbox_holds_new_replies_and_overwrites_none(rig, phone, monkeypatch):
    monkeypatch.setattr(mailbox, "SLOTS", 2)
    await rig.channel.send(reply(1, "one"))
    await rig.channel.send(reply(2, "two"))
    with pytest.raises(WindowShut):
        await rig.channel.send(reply(3, "three"))
    assert texts(await phone.replies()) == ["one", "two"]
    await phone.replies()
    await rig.channel.send(reply(3, "three"))
    assert texts(await phone.replies()) == ["three"]


async def test_a_displaced_upload_is_never_mistaken_for_its_successor(rig):
    for number in range(uploads.SLOTS + 1):
        await rig.platform.say_file("image", b"photo %d" % number)
    first, second = (event.attachments[0] for event in rig.inbox.events[:2])
    assert await rig.channel.download(second, max_bytes=100) == b"photo 1"
    with pytest.raises(Problem, match="Send it again"):
        await rig.channel.download(first, max_bytes=100)


async def test_bad_requests_are_explained(rig, phone):
    huge = {"kind": "image", "data": base64.b64encode(bytes(uploads.LARGEST + 1)).decode()}
    for status, method, path, body, query in (
        (400, "POST", "login", b"\xff", {}),
        (400, "POST", "messages", [], {}),
        (400, "POST", "messages", {"text": "no id"}, {}),
        (400, "POST", "messages", {"id": "1", "text": " "}, {}),
        (400, "POST", "messages", {"id": "1", "text": "\ud83d"}, {}),
        (400, "POST", "messages", {"id": "1", "file": {"kind": "image", "data": "a"}}, {}),
        (413, "POST", "messages", {"id": "1", "file": huge}, {}),
        (400, "GET", "replies", None, {"wait": "nan"}),
        (400, "GET", "replies", None, {"after": -1}),
        (404, "GET", "files/" + "9" * 5000, None, {}),
        (404, "DELETE", "messages", None, {}),
    ):
        response = await phone.request(method, path, body, **query)
        assert response.status == status
        assert json.loads(response.body)["error"]
    assert rig.inbox.events == []


async def test_only_speaking_first_uses_up_a_notice(rig, phone):
    rig.platform.acceptances = 5
    await rig.channel.send(reply(1, "an answer"))
    await rig.channel.send(reply(2, "**提醒**：\n十点到三楼会议室开项目评审会😀😀😀😀", reply_to=None))
    await rig.channel.send(reply(3, "its second part", reply_to=None))
    [notice] = rig.platform.notices
    assert notice["data"] == {
        "thing1": {"value": "提醒： 十点到三楼会议室开项目评审会…"},
        "time2": {"value": "2026-03-02 10:00"},
    }
    assert len(await phone.replies()) == 3


async def test_a_reminder_waits_in_the_mailbox_if_no_notice_was_allowed(rig, phone):
    await rig.channel.send(reply(1, "Time to go.", reply_to=None))
    assert (rig.platform.notices, texts(await phone.replies())) == ([], ["Time to go."])


async def test_a_notice_outlasts_a_busy_server_and_a_stale_token(rig, phone):
    rig.platform.acceptances, rig.platform.errors = 1, [-1]
    with pytest.raises(SendLater):
        await rig.channel.send(reply(1, "Time to go.", reply_to=None))
    await rig.platform.expire_token()
    await rig.channel.send(reply(1, "Time to go.", reply_to=None))
    assert (len(rig.platform.notices), texts(await phone.replies())) == (1, ["Time to go."])


async def test_a_wrong_template_reaches_the_operator(rig):
    with pytest.raises(Undeliverable, match=r"40037.*`notice`"):
        await rig.build(notice={"template": "typo"}).send(reply(1, "Time to go.", reply_to=None))


@pytest.mark.slow
async def test_the_example_client_logs_in_and_chats(rig):
    async def hook(request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        callback = Callback(request.method, request.match_info["path"], request.query, headers, await request.read())
        response = await rig.channel.callback(callback)
        return web.Response(status=response.status, body=response.body, content_type=response.content_type)

    app, here = web.Application(), Path(__file__).parent
    app.router.add_route("*", "/{path:.*}", hook)
    arguments = (here / "miniprogram_phone.js", here.parents[1] / "examples/miniprogram", await rig.platform.serve(app))
    phone = await asyncio.create_subprocess_exec(
        need_program("node"), *arguments, rig.platform.code_for("oLi-1"), stdout=asyncio.subprocess.PIPE
    )
    try:
        await until(lambda: rig.inbox.events, 60)
        await rig.channel.send(rig.reply(rig.inbox.events[0], "**在**"))
        chat = json.loads((await asyncio.wait_for(phone.communicate(), 60))[0])
    finally:
        if phone.returncode is None:
            phone.kill()
    assert (set(texts(chat["lines"])), chat["after"], chat["templates"]) == ({"你好", "在"}, 1, ["tmpl1"])
