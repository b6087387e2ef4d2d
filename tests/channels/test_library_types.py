"""A second opinion on Telegram, OneBot and iLink, from the types of aiogram, NoneBot and Tencent's own client."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from tests.support.channels.platforms.ilink import ILink
from tests.support.channels.platforms.onebot import US, OneBotForward
from tests.support.channels.platforms.telegram import BOT, TelegramPolling
from tests.support.channels.rig import rigged
from tests.support.programs import need_program
from yizhan.channels.telegram.inbound import Bot, event_of
from yizhan.core.events import File

PNG = b"\x89PNG\r\n\x1a\n" + bytes(32)
ILINK = Path("/opt/yizhan-ilink/node_modules")
WRITTEN_BY_PEOPLE = (
    "text animation audio document live_photo paid_media photo sticker story video video_note voice checklist contact "
    "dice game poll venue location invoice successful_payment refunded_payment users_shared user_shared gift "
    "unique_gift gift_upgrade_sent passport_data giveaway giveaway_winners web_app_data rich_message"
)


async def run(*command, stdin=""):
    done = await asyncio.to_thread(subprocess.run, command, input=stdin, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
async def test_aiogram_reads_our_traffic_and_we_read_what_it_builds(clock, tmp_path, monkeypatch):
    python, updates = need_program("/opt/yizhan-aiogram/bin/python"), []
    async with rigged(TelegramPolling, clock, tmp_path, monkeypatch, quick=False, streaming=True) as rig:
        for kind in rig.platform.media_in:
            direct = await rig.hear(rig.platform.say_file(kind, PNG))
            updates.append(rig.platform.latest)
        asked = await rig.hear(rig.platform.say("hi", group=True, mention=True))
        await rig.send(rig.reply(asked, "**hello**"))
        await rig.channel.typing(rig.reply(direct))
        await rig.channel.preview(rig.reply(direct, "hel"))
        await rig.channel.download(direct.attachments[0], max_bytes=99)
        await rig.channel.members(rig.platform.group, ["7"])
        traffic = {"updates": [*updates, rig.platform.latest], "calls": rig.platform.calls}
    opinion = json.loads(await run(python, Path(__file__).with_name("aiogram_opinion.py"), stdin=json.dumps(traffic)))
    assert opinion["unknown"] == []

    def read(message):
        return event_of(message, Bot(BOT["id"], BOT["username"]), group=None, edited=False)

    rich = read(opinion["rich"])
    assert rich.text == "Plan\nsee this\n1. it (https://a.cn)\nMon | 3\nA chart"
    assert (rich.mentioned, [file.ref for file in rich.attachments]) == (True, ["p"])
    assert read(opinion["checklist"]).text == "Shop\n[x] Milk\n[ ] Tea"
    bare = {key: opinion["rich"][key] for key in ("message_id", "date", "chat", "from")}
    heard = {kind for kind in opinion["kinds"] if kind == "rich_message" or read(bare | {kind: {}})}
    assert heard == set(WRITTEN_BY_PEOPLE.split())


async def test_nonebot_reads_our_traffic_and_we_read_what_it_builds(clock, tmp_path, monkeypatch):
    from nonebot.adapters.onebot import v11

    part = v11.MessageSegment
    async with rigged(OneBotForward, clock, tmp_path, monkeypatch, quick=False) as rig:
        for group, kind in [(False, v11.PrivateMessageEvent), (True, v11.GroupMessageEvent)]:
            event = await rig.hear(rig.platform.say("a [b], &c", group=group, mention=group))
            theirs = v11.Adapter.json_to_event(list(rig.platform.known.values())[-1])
            assert (type(theirs), theirs.get_plaintext().strip()) == (kind, event.text)
            assert theirs.get_user_id() == event.sender
        card = json.dumps({"meta": {"news": {"title": "Q3, [draft]"}}})
        for built, text, files in [
            (part.at(US) + " a [b], &c" + part.at(7), "a [b], &c@7", []),
            (part.share("https://a.cn/?a=1&b=2", "Plan"), "Plan\nhttps://a.cn/?a=1&b=2", []),
            (part.location(31.2, 121.5, "Office"), "Office", []),
            (part.json(card), "Q3, [draft]", []),
            (part.record("a.amr"), "", ["voice"]),
            (part.contact_user(7), "", ["file"]),
        ]:
            message = v11.Message(built)
            for form in (str(message), [{"type": each.type, "data": each.data} for each in message]):
                heard = await rig.hear(rig.platform.push(rig.platform.message(form, group=True)))
                assert (heard.text, [file.kind for file in heard.attachments]) == (text, files)
        await rig.send(rig.reply(event, "[CQ:at,qq=all]"))
        sent = v11.Message(part(**each) for each in rig.platform.calls[-1][1]["message"])
        assert sent == part.reply(theirs.message_id) + part.text("[CQ:at,qq=all]")


@pytest.mark.slow
async def test_our_ilink_traffic_has_the_types_of_tencents_client(clock, tmp_path, monkeypatch):
    compiler = need_program(str(ILINK / ".bin/tsc"))
    async with rigged(ILink, clock, tmp_path, monkeypatch) as rig:
        for kind in rig.platform.media_in:
            event = await rig.hear(rig.platform.say_file(kind, PNG))
        await rig.channel.typing(rig.reply(event))
        await rig.send(rig.reply(event, "hello"))
        for kind in rig.channel.limits.files:
            await rig.send(rig.reply(event, file=File(kind, "a.png", PNG)))
    names = {name.lower(): name for name in ("GetUpdates", "SendMessage", "GetUploadUrl", "SendTyping")}
    assert {name for name, _, _ in rig.platform.traffic} >= set(names)
    lines = [f'import * as types from "{ILINK}/@tencent-weixin/openclaw-weixin/src/api/types";']
    for name, request, answer in rig.platform.traffic:
        request.pop("base_info")
        for suffix, body in [("Req", request), ("Resp", answer)] if name in names else ():
            # Tencent's client reads 64-bit ids as strings. A literal with a field that its type lacks is an error.
            literal = json.loads(json.dumps(body), parse_int=lambda digits: digits if len(digits) > 15 else int(digits))
            lines.append(f"({json.dumps(literal)}) satisfies types.{names[name]}{suffix};")
    (tmp_path / "traffic.ts").write_text("\n".join(lines))
    await run(compiler, "--noEmit", "--strict", "--lib", "es5", "--skipLibCheck", tmp_path / "traffic.ts")
