"""What PostgreSQL must do as SQLite does, and what only it can get wrong."""

import asyncio
import re
import sys
import threading
import time

import numpy
import pytest
from sqlalchemy import Delete, Select, Update, column, func, select, text

from tests.support.errands import Errand
from yizhan.core.errors import Problem
from yizhan.core.readers import ANYONE, EVERYONE, Readers
from yizhan.core.secrets import Secrets
from yizhan.db import pgvector
from yizhan.db.connection import Prepared
from yizhan.db.database import DatabaseDown
from yizhan.db.signals import MAY_HAVE_MISSED
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.jobs import work as jobs
from yizhan.jobs.dispatcher import Dispatcher
from yizhan.jobs.job import JobHandler
from yizhan.jobs.stepping import run_due_jobs
from yizhan.search.local_vectors import LocalVectors
from yizhan.search.pgvector_index import PgvectorIndex
from yizhan.search.query import Query
from yizhan.search.tables import entries, vectors
from yizhan.search.vector_files import VectorFiles
from yizhan.search.vector_math import STORED_AS, unit_rows

pytestmark = pytest.mark.slow


@pytest.fixture
async def open_store(url, tmp_path):
    opened = []

    async def open_(space="main"):
        opened.append(await Store.open(tmp_path / str(len(opened)), url, space))
        return opened[-1]

    yield open_
    for store in opened:
        await store.close()


async def test_reading_then_writing_from_several_processes_loses_nothing(open_store):
    def count(db):
        key_value.put(db, "test", "count", str(int(key_value.get(db, "test", "count") or 0) + 1))

    async def keep_counting(store):
        for _ in range(30):
            await store.write(count)

    stores = [await open_store() for _ in range(3)]
    await asyncio.gather(*map(keep_counting, stores))

    assert await stores[0].read(key_value.get, "test", "count") == "90"


async def test_a_writer_that_freezes_loses_its_turn_and_its_write(open_store, monkeypatch):
    monkeypatch.setattr("yizhan.db.postgres.FROZEN_AFTER", 1)
    frozen, other = await open_store(), await open_store()
    begun, thaw = threading.Event(), threading.Event()

    def freeze(db):
        key_value.put(db, "test", "by", "frozen")
        begun.set()
        thaw.wait(30)

    stuck = frozen.write(freeze)
    await asyncio.to_thread(begun.wait)
    await other.write(key_value.put, "test", "by", "other")
    thaw.set()

    with pytest.raises(DatabaseDown):
        await stuck
    assert await frozen.read(key_value.get, "test", "by") == "other"


async def test_broken_connections_are_replaced_unnoticed_and_signals_resume(open_store, postgres, url):
    listener, teller, heard = await open_store(), await open_store(), asyncio.Queue()
    listener.signals.listen(MAY_HAVE_MISSED, lambda _: heard.put_nowait("back"))
    listener.signals.listen("news", heard.put_nowait)
    await teller.write(key_value.put, "test", "a", "before")
    await teller.read(key_value.get, "test", "a")

    others = "datname = current_database() AND pid <> pg_backend_pid()"
    postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}", url)
    assert await heard.get() == "back"
    await teller.write(lambda db: db.signal("news", "again"))

    assert await heard.get() == "again"
    assert await teller.read(key_value.get, "test", "a") == "before"


@pytest.mark.parametrize("lost", ["claim", "finish"])
async def test_a_commit_whose_answer_is_lost_neither_strands_a_job_nor_repeats_it(open_store, clock, monkeypatch, lost):
    monkeypatch.setattr("yizhan.jobs.job.DATABASE_RETRY", 0)
    store, runs = await open_store(), []
    commit, commit_batch = store.database.commit, store.database.commit_batch

    def commit_and_break(db, signals):
        store.database.commit = commit
        commit(db, signals)
        db.control("SELECT pg_terminate_backend(pg_backend_pid())")

    def commit_batch_and_break(batch, signals):
        store.database.commit_batch = commit_batch
        commit_batch(batch, signals)
        batch.connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")

    async def run(job):
        runs.append(job.row.id)
        store.database.commit = commit_and_break if lost == "finish" else commit
        await job.finish(lambda db: key_value.put(db, "test", "done", (key_value.get(db, "test", "done") or "") + "x"))

    dispatcher = Dispatcher("worker", [JobHandler(Errand, run)], store, clock, Secrets())
    await store.write(jobs.add, Errand("post"), clock.now())
    if lost == "claim":
        store.database.commit_batch = commit_batch_and_break
        with pytest.raises(DatabaseDown):
            await dispatcher.start_due()
    await run_due_jobs([dispatcher])

    assert len(runs) == 1
    assert await store.read(key_value.get, "test", "done") == "x"


async def test_spaces_see_nothing_of_each_other(open_store):
    main, other = await open_store(), await open_store("Sales-2")
    await other.write(key_value.put, "test", "a", "theirs")
    assert await main.read(key_value.get, "test", "a") is None
    assert await other.read(key_value.get, "test", "a") == "theirs"


def test_partial_indexes_are_partial(postgres, url):
    made = dict(postgres.execute("SELECT indexname, indexdef FROM pg_indexes", url))
    assert "WHERE (epoch = 0)" in made["ix_jobs_unclaimed"] and "WHERE" in made["ix_messages_waiting"]


async def test_sorting_and_sums_are_as_on_sqlite(open_store):
    store = await open_store()
    for name in ("b", "B", "a", "_", "好"):
        await store.write(key_value.put, "test", name, "xx")
    names = await store.read(lambda db: db.all(select(key_value.notes.c.name).order_by(key_value.notes.c.name)))
    await store.write(entries.add, "documents", "a", [entries.NewEntry("", "", "text", EVERYONE, 0)])
    total = await store.read(lambda db: db.value(select(func.sum(entries.collections.c.size))))

    assert [row.name for row in names] == ["B", "_", "a", "b", "好"]
    assert (total, type(total)) == (1, int)


async def test_postgresql_can_plan_every_prebuilt_statement(open_store):
    store, refused = await open_store(), {}
    modules = [module for name, module in sys.modules.items() if name.startswith("yizhan.")]
    statements = {
        f"{module.__name__}.{name}": value
        for module in modules
        for name, value in vars(module).items()
        if re.fullmatch("_[A-Z_]+", name) and isinstance(value, Select | Update | Delete)
    }

    def plan(db, statement):
        binds = statement.compile(dialect=db.dialect).bind_names
        given = {name: [] if bind.expanding else None for bind, name in binds.items() if bind.required}
        sql, values = Prepared(statement, db.dialect, given).bind(given)
        db.connection.execute(f"EXPLAIN {sql}", values)

    for name, statement in statements.items():
        try:
            await store.write(plan, statement)
        except store.database.engine.dialect.loaded_dbapi.Error as error:
            refused[name] = str(error)

    assert len(statements) > 50 and refused == {}


async def test_a_value_too_long_for_an_index_fails_alone_and_is_not_taken_for_an_outage(open_store):
    store, noise = await open_store(), numpy.random.default_rng(1).bytes(9000).hex()
    store.write_behind(lambda _: time.sleep(0.05))
    bad, good = store.write(key_value.put, "test", noise, "x"), store.write(key_value.put, "test", "fine", "x")

    await good
    with pytest.raises(Exception, match="index row") as raised:
        await bad
    assert not isinstance(raised.value, DatabaseDown)


@pytest.mark.parametrize(
    ("address", "said"),
    [("mysql://x/y", "not a PostgreSQL address"), ("{url}_gone", "does not exist.*Check that PostgreSQL")],
)
async def test_a_wrong_address_says_what_to_do(url, tmp_path, address, said):
    with pytest.raises(Problem, match=said):
        await Store.open(tmp_path, address.format(url=url))


async def test_a_narrow_audience_is_not_starved_by_nearer_vectors_that_it_may_not_see(
    open_store, monkeypatch, tmp_path
):
    monkeypatch.setattr(pgvector, "EXACT_UP_TO", 20)
    store, random = await open_store(), numpy.random.default_rng(2)
    question = unit_rows(random.normal(size=(1, 16)))[0]

    def shelve(db, label, count, nearness):
        ids = entries.add(db, "documents", label, [entries.NewEntry("", "", "x", frozenset([label]), nearness)] * count)
        made = unit_rows(random.normal(size=(count, 16)) + nearness * question).astype(STORED_AS)
        new = {id_: vectors.NewVector(id_, vector.tobytes()) for id_, vector in zip(ids, made, strict=True)}
        vectors.add(db, "model", "documents", new, ids[-1])

    for shelf in (("board", 600, 6), ("everyone", 40, -6), ("hr", 3, -6)):
        await store.write(shelve, *shelf)
    await store.write(entries.remove, [601, 602])

    for query in (
        Query("", ("documents",), ANYONE, 10),
        Query("", ("documents",), Readers(frozenset(["hr"])), 10),
        Query("", ("documents",), Readers(frozenset(["board", "hr"])), 10),
        Query("", ("documents",), Readers(EVERYONE, unrestricted=True), 10, parents=("hr", "everyone")),
        Query("", ("documents",), Readers(EVERYONE, unrestricted=True), 10, since=-7, until=0),
    ):
        ours, exact = (
            index.search("documents", 645, question, query, 10, [5, 601])
            for index in (PgvectorIndex(store, "model"), LocalVectors(store, "model", VectorFiles(store, tmp_path)))
        )
        assert len(ours) > 3 and ours == pytest.approx(exact, abs=0.002)
    uses = text("SELECT sum(pg_stat_get_xact_numscans(oid)) FROM pg_class WHERE relname LIKE 'ix_vector_points%'")

    def uses_graph(db):
        before = db.value(uses.columns(column("scans")))
        pgvector.nearest(db, "model", "documents", question.tolist(), pgvector.VectorFilter(None, None, None, None), 10)
        return db.value(uses.columns(column("scans"))) > before

    assert await store.read(uses_graph)
