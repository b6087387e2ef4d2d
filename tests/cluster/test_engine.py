"""Jobs on the engine, in real time. Each node has its own connections, as a process would."""

import asyncio
import time
from contextlib import AsyncExitStack

import psycopg
import pytest
from procrastinate import PsycopgConnector

from tests.support.channels.contract import until
from tests.support.errands import Errand
from yizhan.cluster import engine, engine_schema
from yizhan.cluster.node import Node
from yizhan.core.clock import SystemClock
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets
from yizhan.db import snapshot
from yizhan.db.database import Sqlite
from yizhan.db.store import Store
from yizhan.jobs import work as jobs
from yizhan.jobs.dispatcher import BACKGROUND_AT_ONCE
from yizhan.jobs.job import JobHandler, RetryAt
from yizhan.jobs.tables import jobs as rows

pytestmark = pytest.mark.slow


class Cluster:
    def __init__(self, stack, postgres, url, folder):
        self.stack, self.postgres, self.url, self.folder = stack, postgres, url, folder
        self.done, self.clock = [], SystemClock()

    async def open(self):
        store = await Store.open(self.folder, self.url)
        self.stack.push_async_callback(store.close)
        return store

    async def start(self, run=None):
        async def note(job):
            await (run(job) if run else asyncio.sleep(0))
            await job.finish(lambda _: None)
            self.done.append(job.work.name)

        node = Node(await self.open(), ["worker"], None, None)
        await node.work(["worker"], [JobHandler(Errand, note)], self.clock, Secrets())
        self.stack.push_async_callback(node.stop)
        await until(lambda: self.tasks("workers"))
        return node

    async def add(self, *errands, **options):
        await self.store.write(lambda db: [jobs.add(db, each, self.clock.now(), **options) for each in errands])

    def tasks(self, table="jobs"):
        return self.postgres.execute(f"TABLE yizhanengine_main.procrastinate_{table}", self.url)


@pytest.fixture
async def cluster(postgres, url, tmp_path):
    async with AsyncExitStack() as stack:
        made = Cluster(stack, postgres, url, tmp_path / "space")
        made.store = await made.open()
        yield made


@pytest.fixture
def no_polling(monkeypatch):
    """Whatever runs was enqueued by its own transaction, and noticed by a notification."""
    monkeypatch.setattr(engine, "BEAT_EVERY", 3600)
    monkeypatch.setattr(engine.QueueWorker, "_keep_sweeping", lambda _: asyncio.sleep(0))


async def test_lanes_keep_their_order_on_two_workers_with_no_polling(cluster, no_polling):
    busy = set()

    async def alone(job):
        assert job.work.street not in busy
        busy.add(job.work.street)
        await asyncio.sleep(0.002)
        busy.remove(job.work.street)

    async def errands_in(street):
        for number in range(25):
            await cluster.add(Errand(f"{street}{number:02}", street))

    await asyncio.gather(cluster.start(alone), cluster.start(alone))
    await asyncio.gather(*map(errands_in, "abcd"))
    await until(lambda: len(cluster.done) == 100, 30)

    for street in "abcd":
        assert [name for name in cluster.done if name[0] == street] == [f"{street}{number:02}" for number in range(25)]


async def test_a_lane_has_one_task_which_names_nobody_and_goes_with_its_transaction(cluster):
    await asyncio.to_thread(engine_schema.install, cluster.store.database)

    def add_and_fail(db):
        jobs.add(db, Errand("never"), time.time())
        raise Problem("No.")

    with pytest.raises(Problem):
        await cluster.store.write(add_and_fail)
    await cluster.add(Errand("next year"), due=time.time() + 3e7)
    await cluster.add(*(Errand(f"PLUM {number}", "turn:mail:ada@example.com") for number in range(3)))

    [task] = cluster.tasks()
    assert "PLUM" not in str(task) and "example" not in str(task)


async def test_retries_moves_cancellations_and_replays_need_no_polling(cluster, no_polling):
    tries, stuck = [], asyncio.Event()

    async def run(job):
        tries.append(job.work.name)
        if tries.count(job.work.name) == 1:
            if job.work.name == "again":
                raise RetryAt(time.time() + 0.05)
            if job.work.name == "broken":
                raise Problem("No.")
            if job.work.name == "restarted":
                await stuck.wait()

    await cluster.start(run)
    await cluster.add(Errand("moved"), Errand("cancelled", "a"), due=time.time() + 1000)
    await cluster.add(Errand("behind", "a"), Errand("again"), Errand("broken", "b"), Errand("restarted", "b"))
    await until(lambda: "restarted" in tries)
    [dead] = await cluster.store.read(rows.dead_letters)
    await cluster.store.write(jobs.move, Errand("moved"), time.time())
    await cluster.store.write(jobs.cancel, Errand("cancelled"))
    await cluster.store.write(jobs.restart, Errand("restarted"), time.time())
    await until(lambda: "restarted" in cluster.done)
    await cluster.store.write(jobs.replay, dead.id, time.time())
    await until(lambda: len(cluster.done) == 5)

    assert sorted(cluster.done) == ["again", "behind", "broken", "moved", "restarted"]


async def test_a_live_job_passes_a_backlog_and_no_rows_are_left(cluster, hasty, monkeypatch):
    monkeypatch.setattr(engine, "SLOW_JOB", 3600)
    begun, release = [], asyncio.Event()

    async def run(job):
        begun.append(job.work.name)
        if job.row.background:
            await release.wait()

    await cluster.add(*(Errand(str(number)) for number in range(60)), due=time.time() - 60)
    await cluster.start(run)
    await until(lambda: len(begun) >= BACKGROUND_AT_ONCE)
    await cluster.add(Errand("live", "chat"))
    await until(lambda: cluster.done)

    assert cluster.done == ["live"] and len(begun) == BACKGROUND_AT_ONCE + 1
    release.set()
    await until(lambda: len(cluster.done) == 61 and not cluster.tasks() and not cluster.tasks("events"), 30)


async def test_a_later_job_is_enqueued_when_it_comes_near_and_is_not_early(cluster, hasty, monkeypatch):
    monkeypatch.setattr(engine_schema, "SOON", 0.5)
    await cluster.start()
    await cluster.add(Errand("later"), due=(due := time.time() + 1))
    await until(lambda: cluster.done)
    assert time.time() >= due


@pytest.mark.parametrize("lost", ["fetch_tasks(", "claim("])
async def test_an_answer_that_is_lost_strands_no_job(cluster, hasty, monkeypatch, lost):
    real, losses = PsycopgConnector.execute_query_all_async, []

    async def lose_once(connector, query, **values):
        if (answer := await real(connector, query, **values)) and lost in query and not losses:
            losses.append(answer)
            raise psycopg.OperationalError("The connection broke.")
        return answer

    monkeypatch.setattr(PsycopgConnector, "execute_query_all_async", lose_once)
    await cluster.start()
    await cluster.add(Errand("post", "a"))
    await until(lambda: cluster.done and not cluster.tasks())
    assert losses and cluster.done == ["post"]


async def test_a_job_that_a_writer_has_locked_holds_up_no_other_and_runs_afterwards(cluster, no_polling):
    await asyncio.to_thread(engine_schema.install, cluster.store.database)
    await cluster.add(Errand("locked", "a"), Errand("free", "b"))
    with psycopg.connect(cluster.url) as writer:
        writer.execute("SELECT FROM yizhan_main.jobs WHERE key = 'locked' FOR UPDATE")
        await cluster.start()
        await until(lambda: cluster.done == ["free"])
    await until(lambda: cluster.done == ["free", "locked"])


async def test_a_worker_that_stops_leaves_its_job_to_another_at_once(cluster, no_polling):
    begun = asyncio.Event()
    first = await cluster.start(lambda _: begun.set() or asyncio.Event().wait())
    await cluster.add(Errand("one", "a"), Errand("two", "a"))
    await begun.wait()
    await cluster.start()
    await first.stop()
    await until(lambda: cluster.done == ["one", "two"])


@pytest.mark.parametrize("change", ["restore", "new library"])
async def test_waiting_and_running_jobs_survive_when_the_engine_is_made_anew(cluster, tmp_path, monkeypatch, change):
    database = cluster.store.database
    await asyncio.to_thread(engine_schema.install, database)
    await cluster.add(Errand("running", "a"), Errand("waiting", "a"))
    cluster.postgres.execute("UPDATE yizhan_main.jobs SET state = 'running', holder = '1' WHERE id = 1", cluster.url)
    if change == "restore":
        await asyncio.to_thread(snapshot.copy_to_sqlite, database, tmp_path / "copy")
        await asyncio.to_thread(snapshot.replace_with, database, Sqlite(tmp_path / "copy"))
        cluster.store = await cluster.open()
    else:
        newer = engine_schema.SchemaManager.get_schema() + "CREATE TABLE procrastinate_news AS SELECT 1;"
        monkeypatch.setattr(engine_schema.SchemaManager, "get_schema", lambda: newer)

    await cluster.start()
    await cluster.add(Errand("new", "a"))
    await until(lambda: cluster.done == ["running", "waiting", "new"])
    assert change == "restore" or cluster.tasks("news")
