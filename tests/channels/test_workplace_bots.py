"""The whole product on DingTalk, Feishu and WeCom, in the situations where bots are known to lose or repeat answers."""

import re
from contextlib import AsyncExitStack
from dataclasses import replace

import pytest

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.dingtalk import DingTalk
from tests.support.channels.platforms.feishu import FeishuSocket, FeishuWebhook
from tests.support.channels.platforms.wecom import WeComRobot
from tests.support.channels.rig import rigged
from tests.support.channels.wired import Wired


@pytest.fixture
async def wire_up(start_world, clock, tmp_path, monkeypatch):
    started = []
    async with AsyncExitStack() as stack:

        async def start(stand_in, **config):
            started.append(it := Wired(stand_in, clock, tmp_path, monkeypatch))
            stack.push_async_callback(it.platform.stop)
            await it.start(start_world)
            stack.push_async_callback(it.world.stop)
            if config:
                it.config |= config
                await it.toggle()
            return it

        yield start
    assert [it.platform.violations for it in started] == [[]]


async def test_dingtalk_keeps_one_link_through_disconnections_and_reloads(wire_up, monkeypatch):
    with monkeypatch.context() as hurry:
        for name, value in DingTalk.quick.items():
            hurry.setattr(name, value)
        it = await wire_up(DingTalk)
        platform = it.platform
        for disconnect in (platform.ask_to_move, platform.drop_link, platform.go_silent):
            await it.world.advance(hours=12)
            opened = platform.links_opened
            await disconnect()
            await until(lambda opened=opened: platform.links_opened > opened and platform.links == 1)
    for _ in range(5):
        await it.toggle()
    it.world.model.will_say("Still here.")
    await it.hear(platform.say("are you there?"))
    assert await it.answers() == [Sent(platform.user, "Still here.")]
    assert (platform.links, platform.most_links) == (1, 1)


@pytest.mark.parametrize("group", [False, True])
async def test_a_message_due_after_dingtalk_s_reply_address_expired_goes_by_the_send_api(wire_up, group):
    it = await wire_up(DingTalk)
    chat = it.platform.group if group else it.platform.user
    it.world.model.will_say("Noted.")
    await it.hear(it.platform.say("note this down", group=group), group=group)
    await it.world.advance(hours=3)
    await it.restart()
    await it.post(f"it:{chat}", "Time for the stand-up.")
    assert await it.answers() == [Sent(chat, "Noted."), Sent(chat, "Time for the stand-up.")]
    assert it.platform.ways == ["address", "sampleMarkdown"]


async def test_a_late_message_that_dingtalk_drops_inside_http_200_is_shown_as_failed(wire_up):
    it = await wire_up(DingTalk)
    it.world.model.will_say("Noted.")
    await it.hear(it.platform.say("note this down"))
    await it.world.advance(hours=3)
    it.platform.refusals.append("error")
    await it.post(f"it:{it.platform.user}", "Time for the stand-up.")
    assert [sent.text for sent in await it.answers()] == ["Noted."]
    [letter] = await it.world.dead_letters()
    assert "did not deliver to u1001" in letter.error


async def test_a_late_message_for_a_dingtalk_outsider_waits_until_they_write(wire_up):
    it = await wire_up(DingTalk)
    it.platform.user, greeting = "$:LWCP_v1:$x", {"msgtype": "text", "text": {"content": "note this down"}}
    it.world.model.default = "Hello."
    await it.hear(it.platform.post(greeting, outsider=True))
    await it.world.advance(hours=3)
    await it.post(f"it:{it.platform.user}", "Your parcel is here.")
    assert [sent.text for sent in await it.answers()] == ["Hello."]
    await it.hear(it.platform.post(greeting, outsider=True))
    assert [sent.text for sent in await it.answers()] == ["Hello.", "Your parcel is here.", "Hello."]


@pytest.mark.parametrize(("most_tables", "types"), [(3, ["interactive"] * 2), (2, ["text"] * 2)])
async def test_every_cell_of_six_tables_reaches_feishu(wire_up, most_tables, types):
    it = await wire_up(FeishuSocket)
    it.platform.most_tables = most_tables
    answer = "\n\n".join(f"| h{n}a | h{n}b |\n|---|---|\n| c{n}a | c{n}b |" for n in range(6))
    it.world.model.will_say(answer)
    await it.hear(it.platform.say("compare the six plans"))
    shown = " ".join(sent.text for sent in await it.answers())
    assert re.findall(r"[hc]\d[ab]", shown) == re.findall(r"[hc]\d[ab]", answer)
    assert [message["message_type"] for message in it.platform.messages.values() if "sent" in message] == types


@pytest.mark.parametrize("stand_in", [FeishuSocket, FeishuWebhook])
@pytest.mark.parametrize("group", [False, True])
async def test_a_message_recalled_on_feishu_is_not_answered(wire_up, stand_in, group):
    it = await wire_up(stand_in)
    asked = await it.hear(it.platform.say("my password is", group=group, mention=group), group=group)
    await it.platform.recall(asked.key)
    await until(lambda: it.deliveries == 2)
    assert await it.answers() == []
    assert "password" not in str(await it.heard(group=group))


@pytest.mark.parametrize("stand_in", [DingTalk, FeishuSocket, WeComRobot])
async def test_a_streamed_answer_is_one_message(wire_up, stand_in):
    it = await wire_up(stand_in, streaming=True)
    answer = "Staff get twelve days of leave. " * 5 + "Enjoy them."

    def previewed():
        return it.platform.streams if stand_in is WeComRobot else it.platform.cards

    it.world.model.will_say(answer, ends_after=lambda: until(previewed))
    await it.hear(it.platform.say("how much leave?"))
    assert await it.answers() == [Sent(it.platform.user, answer)]
    assert previewed()


@pytest.mark.parametrize("stand_in", [DingTalk, FeishuSocket, WeComRobot])
async def test_half_an_emoji_does_not_cost_the_message(wire_up, stand_in):
    it = await wire_up(stand_in)
    assert (await it.hear(it.platform.say("cut short \ud83d"))).text.startswith("cut short")


@pytest.mark.parametrize("stand_in", [DingTalk, FeishuSocket, WeComRobot])
async def test_previews_stop_once_the_answer_outgrows_one_message(stand_in, clock, tmp_path, monkeypatch):
    async with rigged(stand_in, clock, tmp_path, monkeypatch, quick=False, streaming=True) as rig:
        reply = rig.reply(await rig.hear(rig.platform.say("hi")), "One")
        await rig.channel.preview(reply)
        await rig.channel.preview(replace(reply, text="x" * (rig.channel.limits.max_length + 1)))
        assert [sent.text for sent in rig.platform.sent] == ["One"]
