"""Writes that name their locks, and small reads, on PostgreSQL."""

import asyncio
import threading
from math import inf

import pytest
from sqlalchemy import Boolean, Double, Integer, LargeBinary, Text, bindparam, select, update

from yizhan.db.batch import Batch
from yizhan.db.locks import under_lock
from yizhan.db.store import Store
from yizhan.db.tables import key_value

pytestmark = pytest.mark.slow

UNMARKED = update(key_value.notes).where(key_value.notes.c.owner == bindparam("of")).values(name="renamed")


@pytest.fixture
async def stores(url, tmp_path, monkeypatch):
    monkeypatch.setattr("yizhan.db.postgres.FROZEN_AFTER", 3)
    opened = [await Store.open(tmp_path / name, url) for name in "ab"]
    yield opened
    for store in opened:
        await store.close()


def append(db, owner, text):
    key_value.put(db, owner, "text", (key_value.get(db, owner, "text") or "") + text)


async def text_of(store, owner):
    return await store.read_inline(key_value.get, owner, "text")


async def test_work_that_waits_together_takes_the_round_trips_of_one(stores, monkeypatch):
    trips, exchange = [], Batch._exchange
    monkeypatch.setattr(Batch, "_exchange", lambda batch: (trips.append(1), exchange(batch)))
    owners = [f"o{n}" for n in range(40)]

    await asyncio.gather(*(stores[0].write_in([owner], append, owner, owner) for owner in owners))

    assert await asyncio.gather(*(text_of(stores[0], owner) for owner in owners)) == owners
    assert len(trips) == 3


async def test_locks_wanted_in_any_order_by_several_processes_lose_nothing(stores, caplog):
    def both(db, pair):
        for owner in pair:
            append(db, owner, "x")

    async def keep_writing(store, pair):
        for _ in range(10):
            await store.write_in(pair, both, pair)

    pairs = [("a", "b"), ("b", "c"), ("c", "a")]
    await asyncio.gather(*map(keep_writing, [stores[0]] * 3 + [stores[1]] * 3, pairs + [p[::-1] for p in pairs]))

    assert [await text_of(stores[0], owner) for owner in "abc"] == ["x" * 40] * 3


@pytest.mark.parametrize("trouble", ["unmarked", "not held", "raises", "bad statement"])
async def test_a_write_that_cannot_be_batched_keeps_its_place_and_harms_no_other(stores, trouble):
    store, committed = stores[0], []

    def troubled(db):
        append(db, "a", "2")
        db.after_commit(lambda: committed.append("2"))
        if trouble == "unmarked":
            db.run(UNMARKED, of="nobody")
        elif trouble == "not held":
            append(db, "c", "x")
        elif trouble == "raises":
            raise ValueError("no")
        else:
            db.send(under_lock(update(key_value.notes).values(value=None)))

    writes = [
        store.write_in(["a"], append, "a", "1"),
        store.write_in(["a"], troubled),
        store.write_in(["b"], append, "b", "1"),
        store.write_in(["a"], append, "a", "3"),
        store.write(append, "a", "4"),
        store.write_in(["a"], append, "a", "5"),
    ]
    failed = [place for place, it in enumerate(await asyncio.gather(*writes, return_exceptions=True)) if it]

    fails = trouble in ("raises", "bad statement")
    assert (failed, committed) == (([1], []) if fails else ([], ["2"]))
    assert [await text_of(store, owner) for owner in "ab"] == ["1345" if fails else "12345", "1"]


async def test_a_write_beyond_its_locks_waits_for_every_other_writer(stores):
    begun, go = threading.Event(), threading.Event()

    def slow(db):
        append(db, "b", "1")
        key_value.get(db, "b", "text")
        begun.set()
        go.wait(30)

    holding = stores[0].write_in(["b"], slow)
    await asyncio.to_thread(begun.wait)
    beyond = stores[1].write_in(["a"], append, "b", "2")
    await asyncio.wait([beyond], timeout=0.3)
    go.set()
    await asyncio.gather(holding, beyond)

    assert await text_of(stores[0], "b") == "12"


async def test_a_frozen_batch_loses_its_locks_and_is_run_afresh(stores):
    begun, thaw = threading.Event(), threading.Event()

    def freeze(db):
        append(db, "a", "frozen")
        begun.set()
        thaw.wait(30)
        key_value.get(db, "a", "text")

    stuck = stores[0].write_in(["a"], freeze)
    await asyncio.to_thread(begun.wait)
    await stores[1].write_in(["a"], append, "a", "other ")
    thaw.set()
    await stuck

    assert await text_of(stores[0], "a") == "other frozen"


async def test_connections_that_broke_while_idle_are_replaced_unnoticed(stores, postgres, url):
    await asyncio.gather(stores[0].write_in(["a"], append, "a", "1"), text_of(stores[0], "a"))
    others = "datname = current_database() AND pid <> pg_backend_pid()"
    postgres.execute(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE {others}", url)

    await stores[0].write_in(["a"], key_value.put, "a", "text", "2")

    assert await text_of(stores[0], "a") == "2"


async def test_values_stay_values(stores, caplog):
    def echo(db, kind, values):
        return [db.value(select(bindparam("given", type_=kind)), given=value) for value in values]

    texts = ["it's", "a\\'); DROP TABLE notes; --", "100% %(x)s $1 $$", "好\n", "", None]
    cases = [(Text, texts), (Integer, [0, -1, 2**31, -(2**62)]), (Double, [0.1, -1e-300, inf]), (Boolean, [False])]
    for kind, values in [*cases, (LargeBinary, [b"\0'\\\xff"])]:
        assert await stores[0].read_inline(echo, kind, values) == values
    assert caplog.text == ""
