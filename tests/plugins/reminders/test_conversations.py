from dataclasses import dataclass

import pytest

from tests.support.linking import link
from yizhan.channels.local import LocalChannel
from yizhan.core.channel import Undeliverable, WindowShut
from yizhan.plugins.reminders import repository as book


@pytest.fixture
async def world(start_world):
    return await start_world()


def rings(world, chat="ada"):
    return [text for text in world.received(chat) if text.startswith("⏰")]


async def test_the_confirmation_states_the_date_weekday_and_time_and_it_rings_then(world):
    assert "2026-03-03 周二 19:00" in await world.ada.asks("每周二晚上7点提醒我倒垃圾")
    await world.advance(hours=32, minutes=59)
    assert rings(world) == []
    await world.advance(minutes=1)
    assert rings(world) == ["⏰ 提醒：倒垃圾"]
    await world.advance(days=7)
    assert len(rings(world)) == 2


async def test_ringing_and_idle_days_call_no_model(start_world):
    world = await start_world(model=True)
    await world.ada.asks("remind me every day at 9am to stretch")
    await world.advance(days=12)
    assert rings(world) == ["⏰ Reminder: stretch"] * 12
    assert world.model.requests == []


@pytest.mark.parametrize("text", ["remind me in 5 minutes to stretch", "remind me every 2 minutes to stretch"])
async def test_one_missed_during_downtime_arrives_once_marked_late(world, text):
    await world.ada.asks(text)
    await world.restart(down_for=630)
    await world.settle()
    await world.restart()
    await world.settle()
    (ring,) = rings(world)
    assert "late" in ring


async def test_warnings_come_first_and_are_skipped_once_the_time_has_come(world):
    await world.ada.asks("每天中午12点提醒我开会，提前1小时和10分钟")
    await world.advance(hours=2)
    assert [ring[:8] for ring in rings(world)] == ["⏰ 还有1小时（", "⏰ 还有10分钟", "⏰ 提醒：开会"]
    await world.restart(down_for=25 * 3600)
    await world.settle()
    assert len(rings(world)) == 4
    assert "已延迟" in rings(world)[-1]


async def test_a_missing_time_is_asked_for_and_an_assumed_one_can_be_changed(world):
    assert "什么时候" in await world.ada.asks("提醒我交房租")
    assumed = await world.ada.asks("明天")
    assert "03-03 周二 09:00" in assumed
    assert "推测" in assumed
    assert "03-03 周二 15:00" in await world.ada.asks("下午3点")
    await world.advance(days=3)
    assert rings(world) == ["⏰ 提醒：交房租"]


async def test_changing_keeps_what_is_not_mentioned(world):
    await world.ada.asks("每周三下午3点提醒我开会")
    assert "03-04 周三 16:00 · 开会 (每周" in await world.ada.asks("把开会的提醒改到4点")
    assert "03-06 周五 16:00 · 开会 (每周" in await world.ada.asks("改到周五")
    assert "03-06 周五 16:30" in await world.ada.asks("开会的提醒推迟半小时")
    assert "03-06 周五 17:00" in await world.ada.asks("推迟半小时")


async def test_an_ambiguous_cancellation_asks_which(world):
    await world.ada.asks("remind me at 2pm to call Mum")
    await world.ada.asks("remind me at 3pm to call Bob")
    assert "Which one" in await world.ada.asks("cancel the call reminder")
    assert "Bob" in await world.ada.asks("2")
    await world.advance(days=1)
    assert rings(world) == ["⏰ Reminder: call Mum"]


async def test_snoozing_rings_again_and_leaves_the_schedule(world):
    await world.ada.asks("remind me every day at 10:05am to stretch")
    await world.advance(minutes=5)
    assert "10:20" in await world.ada.asks("snooze 15")
    await world.advance(hours=24)
    assert len(rings(world)) == 3


async def test_a_groups_reminder_rings_there_and_private_ones_stay_private(world):
    await world.ada.asks("remind me at 5pm to see the oncologist")
    assert "demo" in await world.ada.asks("remind us at 2pm about the demo", group="team")
    await world.ada.asks("list my reminders", group="team")
    assert "oncologist" in world.ada.received[-1]
    await world.bo.asks("cancel all reminders", group="team")
    await world.ada.asks("move the oncologist reminder to 6pm", group="team")
    await world.advance(days=1)
    assert rings(world, "team") == ["⏰ ada · Reminder: the demo"]
    assert len(rings(world)) == 1
    assert "oncologist" not in "".join(world.received("team") + world.bo.received)


@dataclass(frozen=True)
class Refusing(LocalChannel):
    refusal: type = Undeliverable

    async def send(self, reply):
        if reply.chat == "ada":
            raise self.refusal("The reply address has expired.")
        await super().send(reply)


@pytest.mark.parametrize("refusal", [Undeliverable, WindowShut])
async def test_an_unreachable_chat_falls_back_to_a_linked_account(world, refusal):
    await world.ada.asks("remind me in 3 hours to stretch")
    await link(world.ada, world.bo)
    world.runtime.channels.attach("sim", Refusing(world.replies.append, refusal=refusal))
    await world.advance(hours=4)
    assert (rings(world), rings(world, "bo")) == ([], ["⏰ Reminder: stretch"])
    assert "Not delivered" in await world.bo.asks("/reminders")


async def test_a_ring_that_falls_back_to_a_chat_with_drafts_waits_for_review(world):
    await world.ada.asks("remind me in 3 hours to stretch")
    await link(world.ada, world.bo)
    await world.configure(people={"owners": ["sim:olga"]}, drafts={"chats": {"sim:bo": "always"}})
    world.runtime.channels.attach("sim", Refusing(world.replies.append))
    await world.advance(hours=4)
    assert rings(world, "bo") == []
    await world.person("olga").asks("/approve 1")
    assert rings(world, "bo") == ["⏰ Reminder: stretch"]


async def test_a_year_with_no_holiday_calendar_is_said_to_have_none(world):
    assert "放假安排" not in await world.ada.asks("每个工作日8:25提醒我打卡")
    assert "2060 年的官方放假安排" in await world.ada.asks("从2060年3月1日开始每个工作日8:25提醒我打卡")


@pytest.mark.parametrize("task", ["9pm how much did I spend today", "每天晚上9点 今天花了多少"])
async def test_a_scheduled_task_runs_as_its_owner(world, task):
    await world.ada.asks(f"/schedule {task}")
    await world.ada.asks("taxi 27, yesterday lunch 5")
    await world.advance(hours=11)
    assert " 27.00" in world.ada.received[-1]
    assert "5.00" not in world.ada.received[-1]


async def test_a_model_sets_and_cancels_reminders_with_tools(start_world):
    world = await start_world(model=True)
    world.model.will_call(
        ("set_reminder", {"text": "moon cakes", "when": "2026-03-02T12:00:00Z"}),
        ("set_reminder", {"text": "bins", "when": "0 19 * * 2"}),
        ("set_reminder", {"text": "nothing", "when": "whenever"}),
    )
    world.model.will_call(("change_reminder", {"subject": "bins", "cancel": True}))
    world.model.will_say("Done.")
    await world.ada.asks("sort out my evening")
    results = "\n".join(map(str, world.model.requests[-1].tool_results))
    assert "Monday 20:00" in results
    assert "Tuesday 19:00" in results
    assert "not a time" in results
    await world.advance(days=3)
    assert rings(world) == ["⏰ Reminder: moon cakes"]


async def test_a_calendar_an_export_and_erasure(world):
    await world.ada.asks("每周二晚上7点提醒我倒垃圾")
    ada, now = frozenset({"sim:ada"}), world.clock.now()
    assert len(book.between(await world.store.read(book.pending, ada), now, now + 30 * 86400, 100)) == 5
    assert [each["text"] for each in (await world.export("sim:ada"))["reminders"]] == ["倒垃圾"]
    await world.erase("sim:ada")
    await world.advance(days=8)
    assert (rings(world), await world.store.read(book.pending, ada)) == ([], [])


async def test_a_time_that_is_only_partly_read_is_asked_about_and_cancels_nothing(world):
    await world.ada.asks("今晚8点提醒我跑步")
    assert "没有完全看懂" in await world.ada.asks("每天8点或9点提醒我跑步")
    assert "2026-03-03 周二 08:00" in await world.ada.asks("工作日早上8点")
    assert len(await world.store.read(book.pending, {"sim:ada"})) == 2


async def test_five_more_minutes_is_a_snooze_only_just_after_a_ring(world):
    await world.ada.asks("remind me in 1 minute to stretch")
    await world.advance(minutes=2)
    assert "Reminder set" in await world.ada.asks("5 more minutes")
    await world.advance(hours=1)
    assert "Reminder set" not in await world.ada.asks("5 more minutes")
    assert rings(world) == ["⏰ Reminder: stretch"] * 2


@pytest.mark.parametrize("change", ["推迟9999年", "改到25点", "改到9999年12月31日晚上12点"])
async def test_a_change_to_an_impossible_time_is_asked_about(world, change):
    await world.ada.asks("每天晚上8点提醒我跑步")
    assert "没有这个时间" in await world.ada.asks(f"把跑步的提醒{change}")


async def test_the_confirmation_says_only_what_was_assumed(world):
    assert "I assumed pm" in await world.ada.asks("remind me tomorrow at 4 to call Bo")
    assert "I assumed am" in await world.ada.asks("remind me tomorrow at 8 to call Bo")
    assert "I assumed" not in await world.ada.asks("wake me at 6.30 tomorrow")
    lunch = await world.ada.asks("remind me monday to friday at 12:30 to eat")
    assert "(Monday to Friday 12:30)" in lunch and "I assumed" not in lunch
    assert "on the first Monday" in await world.ada.asks("remind me on the first monday of every month at 9am to pay")


async def test_one_reminder_is_asked_about_and_called_off_with_a_reason(world):
    await world.ada.asks("remind me at 4pm to call Ann")
    await world.ada.asks("remind me at 6pm to cook")
    shown = await world.ada.asks("when is my reminder to call Ann?")
    assert "16:00" in shown and "cook" not in shown
    await world.ada.asks("下午五点提醒我跑步")
    assert "18:00" in await world.ada.asks("算了还是六点吧")
    await world.ada.asks("晚上八点提醒我游泳")
    await world.ada.asks("不游了，取消吧")
    await world.ada.asks("是")
    assert "游泳" not in await world.ada.asks("/reminders")


async def test_an_hour_earlier_moves_it_and_adds_no_warning(world):
    await world.ada.asks("remind me at 7pm to water the basil")
    reply = await world.ada.asks("an hour earlier please")
    assert "18:00" in reply and "warning" not in reply
