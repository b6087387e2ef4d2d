"""The clock is set, either way, while work waits."""

import pytest

from tests.support.channels.contract import until
from tests.support.model_server import Fail
from yizhan.app.doctor import run_checks
from yizhan.approvals import service as approvals
from yizhan.approvals import tables as approval_rows
from yizhan.core.clock import DAY
from yizhan.jobs.tables import jobs
from yizhan.pipeline import outbox
from yizhan.pipeline.scrubbing import SweepFiles
from yizhan.pipeline.tables import traces
from yizhan.plugins.handoff.tables import pauses
from yizhan.web.tables import hourly

YEAR = 365 * DAY


@pytest.mark.parametrize(("jump", "restart"), [(-3600, False), (-YEAR, True), (YEAR, False)])
async def test_a_message_that_was_waiting_is_answered_at_once(start_world, clock, jump, restart):
    world = await start_world(model=True)
    world.model.will(Fail(503))
    world.model.default = "Ten days."
    await world.ada.says("how much leave do I get?")
    await world.advance(1)
    await world.bo.says("how much sick leave do I get?")
    clock.time += jump
    if restart:
        await world.restart()
    await world.advance(10)
    assert (world.ada.received, world.bo.received) == (["Ten days."], ["Ten days."])


async def test_a_reminder_keeps_its_time_and_doctor_notices_the_jump(world, clock):
    await world.ada.asks("remind me at 3pm to call Bo")
    clock.time -= 3600
    assert ["gone back" in f.text async for f in run_checks(world.runtime) if f.subject == "clock main"] == [True]
    await world.advance(hours=5, minutes=59)
    assert len(world.ada.received) == 1
    await world.advance(minutes=2)
    assert "call Bo" in world.ada.received[1]


async def test_a_jump_is_logged_and_sleep_is_not(world, clock, caplog):
    clock.move_to(clock.now() + 3600)
    await world.settle()
    assert "The clock jumped" not in caplog.text
    clock.time += 3600
    await world.settle()
    assert "The clock jumped by +3600 s" in caplog.text


def rings(person):
    return [text.partition("\n")[0] for text in person.received if "⏰" in text]


async def be_wrong(world, jump, lasting, *, restart=False):
    world.clock.time += jump
    await world.advance(lasting)
    if restart:
        await world.stop()
    world.clock.time -= jump
    if restart:
        await world.start()
    await world.settle()


async def test_a_jump_that_is_soon_corrected_rings_nothing_early(world):
    await world.ada.asks("remind me every hour to stretch")
    await world.bo.asks("remind me at 3pm to call Ada")
    await be_wrong(world, DAY, 120)
    assert (rings(world.ada), rings(world.bo)) == ([], [])
    await world.advance(hours=5)
    assert (rings(world.ada), rings(world.bo)) == (["⏰ Reminder: stretch"] * 5, ["⏰ Reminder: call Ada"])


@pytest.mark.parametrize(("jump", "restart"), [(DAY, False), (DAY, True), (YEAR, False)])
async def test_a_series_comes_right_after_a_long_error_and_a_single_reminder_rings_once(world, jump, restart):
    await world.ada.asks("remind me every hour to stretch")
    await world.bo.asks("remind me at 3pm to call Ada")
    await be_wrong(world, jump, 1200, restart=restart)
    assert (len(rings(world.ada)), len(rings(world.bo))) == (1, 1)
    await world.advance(hours=5)
    assert (rings(world.ada)[1:], len(rings(world.bo))) == (["⏰ Reminder: stretch"] * 4, 1)


@pytest.mark.parametrize(
    ("at", "jump", "lasting", "today"),
    [("3pm", DAY, 600, 1), ("3pm", 4 * 3600, 2 * 3600, 1), ("11pm", DAY, 600, 2), ("11am", DAY, 2 * 3600, 2)],
)
async def test_a_ring_that_came_a_few_hours_early_is_not_repeated(world, at, jump, lasting, today):
    await world.ada.asks(f"remind me every day at {at} to water the plants")
    await be_wrong(world, jump, lasting)
    await world.advance(14 * 3600 - lasting)
    assert len(rings(world.ada)) == today
    await world.advance(days=2)
    assert len(rings(world.ada)) == today + 2


async def test_a_series_that_was_set_by_the_wrong_clock_starts_from_the_right_one(world, clock):
    clock.time += DAY
    await world.ada.asks("remind me every hour to stretch")
    clock.time -= DAY
    await world.advance(minutes=61)
    assert rings(world.ada) == ["⏰ Reminder: stretch"]


@pytest.mark.parametrize(("jump", "lasting"), [(-3600, 2 * 3600), (-DAY, 600)])
async def test_a_clock_that_is_put_back_rings_nothing_twice(world, jump, lasting):
    await world.ada.asks("remind me every day at 11am to water the plants")
    await world.advance(minutes=70)
    await be_wrong(world, jump, lasting)
    await world.advance(hours=1)
    assert len(rings(world.ada)) == 1
    await world.advance(hours=23)
    assert rings(world.ada) == ["⏰ Reminder: water the plants"] * 2


async def waiting_reply(world):
    """On a channel that is not there yet."""
    await world.store.write(outbox.post, "late:ada", "Ten days.", world.clock.now(), cause="test")
    await world.advance(5)


async def test_a_waiting_reply_outlasts_a_jump(world):
    await waiting_reply(world)
    await be_wrong(world, DAY, 600)
    world.runtime.channels.attach("late", world.channel())
    await world.advance(61)
    assert (world.ada.received, await world.dead_letters()) == (["Ten days."], [])


@pytest.mark.slow
@pytest.mark.parametrize("long_enough_to_ring", [False, True])
async def test_in_real_time_a_series_and_a_waiting_reply_outlast_a_jump(
    world, clock, caplog, frequent_polls, long_enough_to_ring
):
    await world.bo.asks("remind me every hour to stretch")
    await waiting_reply(world)
    await world.run_in_real_time()
    await world.hana.says("hello")
    await until(lambda: world.hana.received, 15)

    clock.time += DAY
    await until(lambda: "jumped by +" in caplog.text, 15)
    await world.hana.says("thanks")
    await until(lambda: len(world.hana.received) == 2, 15)
    assert rings(world.bo) == []
    if long_enough_to_ring:
        clock.move_to(clock.now() + 600)
        await until(lambda: rings(world.bo), 15)
    clock.time -= DAY
    await until(lambda: "jumped by -" in caplog.text, 15)

    world.runtime.channels.attach("late", world.channel())
    clock.move_to(clock.now() + 2 * 3600)
    await until(lambda: world.ada.received and len(rings(world.bo)) == 1 + long_enough_to_ring, 15)
    assert (world.ada.received, await world.dead_letters()) == (["Ten days."], [])


async def test_after_a_day_of_real_sleep_reminders_ring_at_once_and_stale_replies_expire(world, clock):
    await world.bo.asks("remind me every hour to stretch")
    await waiting_reply(world)
    clock.move_to(clock.now() + DAY)
    await world.settle()
    assert ["late" in text for text in rings(world.bo)] == [True]
    assert ["expired" in dead.error for dead in await world.dead_letters()] == [True]


@pytest.mark.parametrize(("jump", "restart"), [(DAY, False), (DAY, True), (-DAY, False)])
async def test_pauses_and_approvals_last_as_long_as_was_meant(world, clock, jump, restart):
    def begin(db, name):
        pauses.put(db, pauses.Pause(f"sim:{name}", "", clock.now() + 3600, None))
        request = approvals.ApprovalRequest("test", name, "sim:ada", "sim:ada", lambda _: "May I?", seconds=3600)
        approvals.open_approval(db, world.space.settings(), request, lambda _: SweepFiles(), clock.now())

    def standing(db):
        pending = approval_rows.page(db, "pending", before=approvals.END, limit=9)
        return len(pauses.running(db, clock.now())), sum(each.expires > clock.now() for each in pending), len(pending)

    await world.store.write(begin, "before")
    clock.time += jump
    await world.settle()
    await world.store.write(begin, "during")
    await world.advance(600)
    assert await world.store.read(standing) == (2, 2, 2)
    if restart:
        await world.stop()
    clock.time -= jump
    if restart:
        await world.start()
    await world.advance(2900)
    assert await world.store.read(standing) == (2, 2, 2)
    # A jump that nothing saw can only be estimated, from the last time that was noted.
    await world.advance(800 if restart else 200)
    assert await world.store.read(standing) == (0, 0, 0)


async def test_backups_and_the_digest_come_right(start_world, clock):
    world = await start_world(config={"backup": {"every_hours": 6}, "digest": {"at": "18:00"}})
    await be_wrong(world, 3 * DAY, 600)
    query = jobs.jobs.select().where(jobs.jobs.c.state == "waiting")
    hours = {row.kind: (row.due - clock.now()) / 3600 for row in await world.store.read(lambda db: db.all(query))}
    assert hours["backup"] == pytest.approx(6, abs=0.2)
    assert hours["daily_digest"] == pytest.approx(8, abs=0.2)


async def test_turns_are_still_counted_after_a_jump_ahead_is_corrected(world, clock):
    clock.time += YEAR
    await world.ada.asks("hello")
    await world.advance(hours=2)
    clock.time -= YEAR
    await world.bo.asks("hello")
    await world.advance(hours=2)
    hours = await world.store.read(lambda db: list(hourly.by_hour(db, 0)))
    assert (await world.store.read(hourly.turns_ever), sum(totals.turns for _, totals in hours)) == (2, 2)


async def test_a_jump_ahead_deletes_no_records(start_world, clock):
    world = await start_world(config={"retention": {"traces": 30}})
    await world.ada.asks("hello")
    clock.time += YEAR
    await world.ada.asks("hello")
    await world.advance(hours=1)
    assert len(await world.store.read(traces.latest, 9)) == 2
    await world.advance(days=1)
    await world.ada.asks("hello")
    assert len(await world.store.read(traces.latest, 9)) == 2
