import asyncio
import gc
import socket
import subprocess
import sys
import tempfile
import threading
import weakref
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import bindparam, literal, select, text, union_all

from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.db.database import PRAGMAS, Sqlite
from yizhan.db.store import Store
from yizhan.db.tables import blobs, key_value


async def test_one_failed_write_does_not_undo_the_others_in_its_group(store):
    def fail(db):
        key_value.put(db, "test", "bad", "written")
        raise ValueError("no")

    writes = [store.write(key_value.put, "test", f"n{n}", "x") for n in range(20)]
    writes.insert(10, store.write(fail))
    results = await asyncio.gather(*writes, return_exceptions=True)

    assert [type(result) for result in results if result] == [ValueError]
    assert await store.read(key_value.get, "test", "bad") is None
    assert [await store.read(key_value.get, "test", f"n{n}") for n in range(20)] == ["x"] * 20


async def test_the_event_loop_goes_on_during_a_slow_write(store):
    began, released = threading.Event(), threading.Event()

    def wait_for_the_loop(db):
        began.set()
        return released.wait(60)

    writing = store.write(wait_for_the_loop)
    await asyncio.to_thread(began.wait)
    released.set()
    assert await writing


async def test_writes_that_nobody_waited_for_are_made_in_order_before_closing(tmp_path, database_url):
    store = await Store.open(tmp_path, database_url)
    for number in range(300):
        store.write_behind(key_value.put, "test", "last", str(number))
    await store.close()
    store = await Store.open(tmp_path, database_url)
    assert await store.read(key_value.get, "test", "last") == "299"
    await store.close()


async def test_text_that_no_database_can_hold_is_stored_with_marks(store):
    await store.write(key_value.put, "test", "odd", "a\0b\ud83dc 好")
    assert await store.read(key_value.get, "test", "odd") == "a\ufffdb\ufffdc 好"


async def test_lists_bind_and_bytes_come_back(store):
    ref = await store.write(blobs.put, b"\0\xff", 0.0)
    for name in "abc":
        await store.write(key_value.put, "test", name, name.upper())
    named = select(key_value.notes.c.value).where(key_value.notes.c.name.in_(bindparam("names"))).order_by("value")

    assert [row.value for row in await store.read(lambda db: db.all(named, names=["a", "c"]))] == ["A", "C"]
    assert await store.read(lambda db: db.all(named, names=[])) == []
    assert await store.read(blobs.get, ref) == b"\0\xff"


async def test_statements_built_for_one_call_are_not_kept(store):
    def once(db):
        statement = select(key_value.notes).where(key_value.notes.c.name.in_(["a", "b"]))
        db.all(statement)
        return weakref.ref(statement)

    made = [await store.write(once) for _ in range(3)]
    gc.collect()
    assert [statement() for statement in made] == [None] * 3


async def test_a_commit_wakes_another_store_on_the_same_home(tmp_path, database_url):
    folder = tmp_path / ("deep" * 30)
    listener, teller = await Store.open(folder, database_url), await Store.open(folder, database_url)
    heard = asyncio.Queue()
    listener.signals.listen("news", heard.put_nowait)

    for detail in ("hello", "it's $$ 100% \\ 好" * 1000):
        await teller.write(lambda db, said: db.signal("news", said), detail)
        assert await heard.get() == detail

    await listener.close()
    await teller.close()


async def test_a_deep_home_leaves_nothing_in_the_temporary_folder(tmp_path, monkeypatch):
    with tempfile.TemporaryDirectory() as temporary:
        monkeypatch.setattr(tempfile, "tempdir", temporary)
        folder, heard = tmp_path / ("deep" * 30), asyncio.Queue()
        teller, early, listener = [await Store.open(folder) for _ in range(3)]
        early.signals.listen("news", print)
        await early.close()
        listener.signals.listen("news", heard.put_nowait)
        await teller.write(lambda db: db.signal("news", "hello"))
        await teller.close()
        assert await heard.get() == "hello"
        (sockets,) = Path(temporary).iterdir()
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as killed:
            killed.bind(str(sockets / "killed.sock"))

        await listener.close()

        assert not any(Path(temporary).iterdir())


def test_every_commit_is_synced_to_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("yizhan.db.database.PRAGMAS", PRAGMAS)  # The other tests do without.
    with closing(Sqlite(tmp_path).connect().connection) as connection:
        assert connection.execute("PRAGMA synchronous").fetchone() == (2,)


def test_the_tables_are_declared_without_postgresql():
    script = (
        "import sys, yizhan.testing; from yizhan.db.schema import kernel_tables;"
        "from yizhan.plugin_system import discovery, storage;"
        "kernel_tables(); storage.schemas_of(discovery.installed_plugins());"
        "print(*{'sqlalchemy.dialects.postgresql', 'psycopg'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


async def test_data_from_a_newer_version_is_refused(store, tmp_path, database_url):
    await store.write(lambda db: db.run(text("UPDATE alembic_version SET version_num = '9999'")))
    with pytest.raises(Problem, match=r"newer Yizhan.*Upgrade"):
        await Store.open(tmp_path / "space", database_url)


async def test_a_damaged_database_says_what_to_do(tmp_path):
    (tmp_path / "yizhan.db").write_bytes(b"not sqlite at all" * 100)
    with pytest.raises(Problem, match="restore"):
        await Store.open(tmp_path)


async def test_a_statement_with_lists_is_given_each_calls_own_items(store):
    n = union_all(*(select(literal(n).label("n")) for n in range(5))).subquery().c.n
    among, but = bindparam("among", expanding=True), bindparam("but", expanding=True)
    query = select(n).where(n.in_(among), n.not_in(but), n.not_in([4]), n >= bindparam("least")).order_by(n)
    for among, but, least in 3 * [
        ([1, 2], [], 0),
        ([3, 0], [], 1),
        ([], [1, 2], 0),
        ([1, 2, 4], [2], 0),
        ([0], [1], 0),
    ]:
        found = await store.read(Db.all, query, among=among, but=but, least=least)
        assert [row.n for row in found] == sorted(n for n in {*among} - {*but, 4} if n >= least)
