"""A backlog of reminders and a noisy chat, on a channel with a pace."""

import asyncio
import heapq
from bisect import bisect_left
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.channels.contract import until
from yizhan.channels.local import LIMITS, LocalChannel
from yizhan.core.channel import SendLater
from yizhan.core.clock import ManualClock
from yizhan.core.events import Event
from yizhan.jobs.dispatcher import BACKGROUND_AT_ONCE
from yizhan.pipeline import outbox
from yizhan.pipeline.pacing import Send, SendRateLimiter
from yizhan.plugins.reminders import repository
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

PACE = 10
RULES = [{"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}]


def busiest_second(times):
    times = sorted(times)
    return max(bisect_left(times, time + 1 - 1e-6) - n for n, time in enumerate(times))


class Paced:
    """The product with a channel that notes the time of every attempt to send."""

    def __init__(self, world):
        self.world, self.attempts, self.refusals = world, [], 0

    def attach(self):
        limits = replace(LIMITS, max_length=200, sends_per_second=PACE, chat_interval=1, group_interval=1)
        self.world.runtime.channels.get = lambda _: LocalChannel(self._note, limits=limits)

    def _note(self, reply):
        self.attempts.append((self.world.clock.now(), reply))
        if self.refusals:
            self.refusals -= 1
            raise SendLater("Too many requests.", after=0.1)

    async def asks(self, chat):
        event = Event(id=str(next(self.world.message_ids)), sender=chat, text="wifi?")
        await self.world.space.intake.accept("tg", [event])

    def times(self, word=""):
        return [time for time, reply in self.attempts if word in reply.text]

    async def overdue(self, count, chats):
        def save(db, due):
            for n in range(count):
                chat, schedule = f"tg:{n % chats}", vars(Schedule("UTC", due))
                repository.save(db, Reminder(str(n), chat, chat, f"task {n}.", "en", schedule, due, due, []), due - 1)

        await self.world.store.write(save, self.world.clock.now() - 3600)


@pytest.fixture
async def paced(start_world, telegram):
    channel = telegram.config | {"sends_per_second": None}
    config = {"channels": [channel], "rules": RULES, "chat": {"merge_window": 0}}
    made = Paced(await start_world(config=config))
    made.attach()
    return made


async def test_a_question_is_answered_before_most_overdue_reminders_are_even_read(paced):
    await paced.overdue(400, 400)
    await paced.asks("ada")
    worker = next(each for each in paced.world.server.dispatchers if each.queue == "worker")
    await worker.start_due()
    assert worker.started <= 1 + BACKGROUND_AT_ONCE
    await asyncio.wait(worker.tasks)
    gateway = next(each for each in paced.world.server.dispatchers if each.queue == "gateway")
    await gateway.start_due()
    await asyncio.wait(gateway.tasks)
    assert paced.times("Guest-5G")


@pytest.mark.parametrize("chats", [150, 15])
async def test_replies_pass_a_backlog_even_in_their_own_chat_and_every_reminder_arrives_once(paced, chats):
    world = paced.world
    await paced.overdue(150, chats)
    await world.advance(3.3)
    asked = world.clock.now()
    for chat in ("3", "14", "ada"):
        await paced.asks(chat)
    await world.advance(30)
    assert [time - asked <= 2 for time in paced.times("Guest-5G")] == [True] * 3
    assert len({reply.key for _, reply in paced.attempts}) == len(paced.attempts) == 153
    assert busiest_second(paced.times()) == PACE


@pytest.mark.slow
async def test_in_real_time_a_reply_passes_a_backlog_and_a_noisy_chat_and_the_pace_holds(paced, frequent_polls):
    world = paced.world
    await paced.overdue(70, 70)
    for n in range(50):
        await world.store.write(outbox.post, "tg:noisy", "noise", world.clock.now(), cause=str(n))
    await world.run_in_real_time()
    await until(lambda: paced.times("task"), 30)
    await paced.asks("ada")
    await until(lambda: len(paced.times("task")) == 70, 60)

    [answered] = paced.times("Guest-5G")
    assert sum(time > answered for time in paced.times("task")) > 20
    assert len({reply.key for _, reply in paced.attempts}) == len(paced.attempts)
    assert busiest_second(paced.times()) <= PACE


async def test_the_pace_holds_for_parts_and_retries_and_after_a_stall_and_a_restart(paced):
    world, paced.refusals = paced.world, 15
    for chat in range(40):
        await world.store.write(outbox.post, f"tg:{chat}", "word " * 50, world.clock.now(), cause="test")
    await world.advance(2.1)
    world.clock.move_to(world.clock.now() + 60)
    await world.advance(0.5)
    await world.restart()
    paced.attach()
    await world.advance(60)
    assert (len(paced.attempts), busiest_second(paced.times())) == (40 * 2 + 15, PACE)


async def test_a_noisy_chat_does_not_slow_another(paced):
    world = paced.world
    for n in range(200):
        await world.store.write(outbox.post, "tg:noisy", "noise", world.clock.now(), cause=str(n))
        await paced.asks("noisy")
    await world.advance(2.5)
    await paced.asks("ada")
    await world.settle()
    assert paced.attempts[-1][1].chat == "ada"


def play(arrivals, rate, interval=0.0, latency=0.0, lateness=0.0):
    """Given each send's time, chat and whether it is background work, returns when each began, in that order."""
    clock, began = ManualClock(0), {}
    pacer = SendRateLimiter(clock)
    sends = [Send(n, f"tg:{chat}", background, rate, interval) for n, (_, chat, background) in enumerate(arrivals)]
    events = sorted((arrival[0], n) for n, arrival in enumerate(arrivals))
    while events:
        time, n = heapq.heappop(events)
        clock.move_to(time)
        if n in began:
            pacer.sent(sends[n])
        elif wait := pacer.take(sends[n]):
            heapq.heappush(events, (time + wait + lateness * (n % 3), n))
        else:
            began[n] = time
            heapq.heappush(events, (time + latency * (n % 2), n))
    return [began[n] for n in range(len(sends))]


@given(
    st.lists(st.tuples(st.floats(0, 5), st.integers(0, 30), st.booleans()), min_size=1, max_size=120),
    st.sampled_from([0.3, 1, 2.5, 30]),
    st.floats(0, 1),
    st.floats(0, 3),
)
def test_no_second_at_the_platform_exceeds_the_pace(arrivals, rate, latency, lateness):
    began = play(arrivals, rate, latency=latency, lateness=lateness)
    for delay in (0, latency):
        assert busiest_second([time + delay * (n % 2) for n, time in enumerate(began)]) <= max(1, rate)


@pytest.mark.parametrize(("rate", "interval", "same_chat"), [(1, 0, False), (30, 1, True)])
def test_replies_that_never_let_up_do_not_shut_a_reminder_out(rate, interval, same_chat):
    replies = [(n * 0.9, 0 if same_chat else n, False) for n in range(100)]
    assert play([*replies, (10, 0, True)], rate, interval)[-1] < 20
