import asyncio
import sqlite3

import pytest

from tests.support.errands import Errand
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets
from yizhan.db.database import DatabaseDown
from yizhan.db.tables import key_value
from yizhan.jobs import work as jobs
from yizhan.jobs.dispatcher import BACKGROUND_AT_ONCE, Dispatcher
from yizhan.jobs.job import JobHandler, RetryAt, Superseded
from yizhan.jobs.stepping import advance, run_due_jobs
from yizhan.jobs.supervision import cancel_all
from yizhan.jobs.tables import jobs as rows


@pytest.fixture
def serve(store, clock):
    def build(run, secrets=None, **options):
        return [Dispatcher("worker", [JobHandler(Errand, run, **options)], store, clock, secrets or Secrets())]

    return build


async def test_a_lane_keeps_its_order_while_its_head_waits_and_other_lanes_go_on(store, clock, serve):
    start, done = clock.now(), []

    async def run(job):
        if job.work.name == "first" and clock.now() < start + 10:
            raise RetryAt(start + 10)
        done.append((job.work.name, clock.now() - start))

    for errand in (Errand("first", "high"), Errand("second", "high"), Errand("other", "low")):
        await store.write(jobs.add, errand, start)
    await advance(serve(run), clock, start + 60)

    assert done == [("other", 0), ("first", 10), ("second", 10)]
    assert await store.read(rows.counts) == {}


async def test_adding_a_key_again_puts_the_job_off_but_not_past_its_latest_time(store, clock, serve):
    start, done = clock.now(), []

    async def run(job):
        done.append(clock.now() - start)

    for delay in (1, 3, 30):
        await store.write(jobs.add, Errand("burst"), start, due=start + delay, latest=start + delay + 4)
    await advance(serve(run), clock, start + 60)

    assert done == [5]


async def test_a_failing_job_is_retried_then_kept_without_its_secret_and_can_be_replayed(store, clock, serve):
    secrets, tries = Secrets(), []
    secrets.add("hunter2!")

    async def run(job):
        tries.append(job.row.replayed)
        if not job.row.replayed:
            raise OSError("no route with hunter2!")

    dispatchers = serve(run, secrets, attempts=3)
    await store.write(jobs.add, Errand("post"), clock.now())
    await advance(dispatchers, clock, clock.now() + 60)
    (dead,) = await store.read(rows.dead_letters)
    assert dead.error == "OSError: no route with [secret]"

    assert await store.write(jobs.replay, dead.id, clock.now())
    await run_due_jobs(dispatchers)
    assert tries == [False, False, False, True]
    assert await store.read(rows.dead_letters) == []


async def test_a_problem_is_not_retried_and_does_not_block_its_lane(store, clock, serve):
    tries = []

    async def run(job):
        tries.append(job.work.name)
        if job.work.name == "bad":
            raise Problem("No such street.")

    await store.write(jobs.add, Errand("bad", "high"), clock.now())
    await store.write(jobs.add, Errand("good", "high"), clock.now())
    await run_due_jobs(serve(run, on_dead=lambda db, work, error: key_value.put(db, "dead", work.name, error)))

    assert tries == ["bad", "good"]
    assert await store.read(key_value.get, "dead", "bad") == "No such street."


async def test_a_worker_that_has_lost_its_job_cannot_commit(store, clock, serve):
    claims, release = asyncio.Queue(), asyncio.Event()

    async def run(job):
        claims.put_nowait(job)
        await release.wait()

    (frozen,), (successor,) = serve(run), serve(run)
    await store.write(jobs.add, Errand("post"), clock.now())
    await frozen.start_due()
    await successor.recover()
    await successor.start_due()
    stale, current = await claims.get(), await claims.get()

    for write in (stale.commit, stale.finish):
        with pytest.raises(Superseded):
            await write(key_value.put, "errand", "by", "frozen")
    assert await store.read(key_value.get, "errand", "by") is None
    await current.commit(key_value.put, "errand", "by", "successor")
    release.set()
    await run_due_jobs([frozen, successor])
    assert await store.read(key_value.get, "errand", "by") == "successor"


def add_many(db, errands, now, **options):
    for errand in errands:
        jobs.add(db, errand, now, **options)


async def test_live_work_goes_first_and_slow_background_work_makes_room(store, clock, serve, monkeypatch):
    begun = []

    async def run(job):
        begun.append(job.work.name)
        await asyncio.Event().wait()

    (dispatcher,) = serve(run)
    monkeypatch.setattr("yizhan.jobs.dispatcher.SLOW_JOB", 3600)
    await store.write(add_many, [Errand(f"old {n}") for n in range(100)], clock.now(), due=clock.now() - 60)
    await store.write(jobs.add, Errand("live"), clock.now())
    for _ in range(2):
        await dispatcher.start_due()
    assert (begun[0], len(begun)) == ("live", 1 + BACKGROUND_AT_ONCE)

    monkeypatch.setattr("yizhan.jobs.dispatcher.SLOW_JOB", 0)
    await dispatcher.start_due()
    assert len(dispatcher.tasks) == 1 + 2 * BACKGROUND_AT_ONCE
    await dispatcher.stop()


async def test_a_long_lane_keeps_its_order_past_cancelled_failed_and_vanished_jobs(store, clock, serve):
    done = []

    async def run(job):
        if job.work.name == "5":
            raise Problem("No.")
        done.append(int(job.work.name))

    await store.write(add_many, [Errand(str(n), "high") for n in range(9)], clock.now(), background=True)
    await store.write(jobs.cancel, Errand("0"))
    await store.write(lambda db: db.run(rows.jobs.delete().where(rows.jobs.c.key == "1")))
    dispatchers = serve(run)
    await run_due_jobs(dispatchers)
    assert done == [2, 3, 4, 6, 7, 8]


@pytest.mark.parametrize("lanes", [1, 50, None])
async def test_a_claim_costs_no_more_with_a_backlog(store, clock, lanes):
    if store.database.shared:
        pytest.skip("It counts SQLite's steps.")

    def steps_to_claim(db, first, last):
        errands = [Errand(str(n), lanes and str(n % lanes)) for n in range(first, last)]
        add_many(db, errands, clock.now(), background=True)
        steps = []
        db.connection.set_progress_handler(lambda: steps.append(1), 1)
        rows.outlook(db, "worker", ["errand"], clock.now())
        for background in (False, True):
            rows.claim(db, "worker", ["errand"], clock.now(), 16, background=background)
        db.connection.set_progress_handler(None, 1)
        rows.release_running(db, "worker")
        return len(steps)

    few = await store.write(steps_to_claim, 0, 100)
    assert await store.write(steps_to_claim, 100, 2000) < 1.2 * few


async def test_a_job_whose_last_hook_fails_is_still_a_dead_letter(store, clock, serve):
    async def run(job):
        raise Problem("No such street.")

    told = []
    await store.write(jobs.add, Errand("post"), clock.now())
    await run_due_jobs(serve(run, on_dead=lambda *_: 1 / 0, on_unrecorded=told.append))
    assert ([dead.error for dead in await store.read(rows.dead_letters)], told) == (
        ["No such street."],
        [Errand("post")],
    )


async def test_cancelling_a_running_job_aborts_it(store, clock, serve):
    (dispatcher,) = serve(lambda job: asyncio.Event().wait())
    await store.write(jobs.add, Errand("post"), clock.now())
    await dispatcher.start_due()
    (task,) = dispatcher.tasks

    await store.write(jobs.cancel, Errand("post"))
    await run_due_jobs([dispatcher])

    assert task.cancelled()
    assert await store.read(rows.counts) == {}


@pytest.fixture
async def serving(store, serve):
    """A dispatcher that runs by itself. Gives a way to wait for the next job's name, and what lets jobs end."""
    if store.database.shared:
        pytest.skip("Only SQLite claims in the transaction that adds.")
    begun, release = asyncio.Queue(), asyncio.Event()

    async def run(job):
        begun.put_nowait(job.work.name)
        await release.wait()

    (dispatcher,) = serve(run)
    claiming = asyncio.create_task(dispatcher.run_forever())
    await asyncio.sleep(0)
    await dispatcher.start_due()
    yield lambda: asyncio.wait_for(begun.get(), 20), release
    await cancel_all([claiming])
    await dispatcher.stop()


async def test_a_job_is_claimed_as_it_is_added_or_as_the_one_before_it_ends(store, clock, serving, monkeypatch):
    (begun, release), commits, commit, heard = serving, [], store.database.commit, []
    monkeypatch.setattr(store.database, "commit", lambda *args: commits.append(commit(*args)))
    store.signals.listen(jobs.wake_topic("worker"), heard.append)

    await store.write(add_many, [Errand("first", "high"), Errand("second", "high")], clock.now())
    assert (await begun(), len(commits)) == ("first", 1)
    assert await store.read(rows.counts) == {"running": 1, "waiting": 1}
    assert heard
    release.set()
    release.clear()
    assert (await begun(), len(commits)) == ("second", 2)


async def test_a_job_that_is_not_due_as_it_is_added_begins_on_time(store, clock, serving):
    await store.write(jobs.add, Errand("soon", "high"), clock.now(), due=clock.now() + 0.05)
    assert await store.read(rows.counts) == {"waiting": 1}
    clock.move_to(clock.now() + 0.05)
    assert await serving[0]() == "soon"


@pytest.mark.parametrize("error", [ValueError(), sqlite3.DatabaseError("database disk image is malformed")])
async def test_a_claim_that_fails_does_not_undo_the_addition(store, clock, serving, monkeypatch, error):
    def fail_once(*_, **__):
        monkeypatch.undo()
        raise error

    monkeypatch.setattr(rows, "claim", fail_once)
    await store.write(jobs.add, Errand("post"), clock.now())
    assert await serving[0]() == "post"


async def test_a_job_claimed_by_a_commit_that_was_reported_as_failed_still_runs(store, clock, serving, monkeypatch):
    def commit_and_fail(*args):
        monkeypatch.undo()
        store.database.commit(*args)
        raise sqlite3.OperationalError("disk I/O error")

    monkeypatch.setattr(store.database, "commit", commit_and_fail)
    with pytest.raises(DatabaseDown):
        await store.write(jobs.add, Errand("post"), clock.now())
    assert await serving[0]() == "post"
