import json
import os
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest

from tests.support.backups import back_up, restore, said
from tests.support.embedder import EmbeddingServer
from tests.support.world import World
from yizhan.app import backup_files, backups
from yizhan.app.doctor import run_checks
from yizhan.app.runtime import load_config
from yizhan.app.simulation import simulate
from yizhan.config.home import Home
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.readers import ANYONE
from yizhan.core.secrets import Secrets
from yizhan.db import schema
from yizhan.db.store import Store
from yizhan.db.tables import blobs, key_value
from yizhan.jobs import roles
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import traces
from yizhan.privacy import retention
from yizhan.search.query import Query
from yizhan.search.tables import entries

pytestmark = pytest.mark.slow

LEAVE = "# Leave\nStaff get 12 days of annual leave."


async def test_a_backup_of_a_running_home_takes_it_back_to_that_moment(start_world, database):
    world = await start_world(config=database)
    await world.add_document("leave.md", LEAVE)
    await world.ada.asks("first")
    (world.home.path / "skills").mkdir()
    (skill := world.home.path / "skills" / "tea.md").write_text("steep")
    (world.home.path / "skills" / "link").symlink_to(__file__)
    archive = await back_up(world)
    await world.ada.asks("second")
    await world.remove_document("leave.md")
    skill.unlink()

    with roles.holding(world.home, [] if database else ["worker"]), pytest.raises(Problem, match=r"running.*Stop"):
        restore(world.home, archive, replace=True)
    await world.stop()
    with pytest.raises(Problem, match="--replace"):
        restore(world.home, archive)
    assert restore(world.home, archive, replace=True) == {"main": 0}
    await world.start()

    assert await said(world) == ["first"]
    assert "12 days" in await world.ada.asks("how many days of annual leave do staff get?")
    assert skill.read_text() == "steep"
    assert sorted(zipfile.ZipFile(archive).namelist()) == ["config.yaml", "skills/tea.md", "spaces/main/yizhan.db"]
    assert archive.stat().st_mode & 0o077 == 0


async def test_a_damaged_foreign_or_newer_backup_changes_nothing(tmp_path, clock):
    world = World(tmp_path / "home", clock, {})
    await world.start()
    await world.ada.asks("kept")
    whole = (await back_up(world)).read_bytes()
    await world.store.write(lambda db: db.control("UPDATE alembic_version SET version_num = '9999'"))
    newer = (await back_up(world, tmp_path / "newer.zip")).read_bytes()
    await world.stop()
    with zipfile.ZipFile(tmp_path / "foreign.zip", "w") as foreign:
        foreign.writestr("config.yaml", "{}")
    before = (world.home.space_folder("main") / "yizhan.db").read_bytes()

    for data, cause in [
        (whole[:2000] + bytes(50) + whole[2050:], "damaged"),
        (whole[:-200], "damaged"),
        (b"", "damaged"),
        ((tmp_path / "foreign.zip").read_bytes(), "not a Yizhan backup"),
        (newer, "newer Yizhan"),
    ]:
        (tmp_path / "given.zip").write_bytes(data)
        with pytest.raises(Problem, match=cause):
            restore(world.home, tmp_path / "given.zip", replace=True)

    assert (world.home.space_folder("main") / "yizhan.db").read_bytes() == before


async def test_a_ruined_database_can_be_restored_over_and_a_new_home_gets_the_config(tmp_path, clock):
    world = World(tmp_path / "home", clock, {})
    await world.start()
    await world.ada.asks("kept")
    archive = await back_up(world)
    await world.stop()
    (world.home.space_folder("main") / "yizhan.db").write_bytes(b"ruined" * 1000)

    restore(world.home, archive, replace=True)
    restore(Home(tmp_path / "new"), archive)
    await world.start()

    assert await said(world) == ["kept"]
    assert (tmp_path / "new" / "config.yaml").read_text() == world.home.config_file.read_text()
    await world.stop()


async def test_backups_are_daily_unless_told_otherwise_and_the_newest_stay_across_restarts(start_world):
    async def doctor():
        return next(found for found in [each async for each in run_checks(world.runtime)] if found.subject == "backup")

    world = await start_world(config={"backup": {"keep": 2}})
    assert "None yet" in (await doctor()).text
    await world.advance(hours=30)
    (world.home.path / "backups" / "mine.zip").touch()
    await world.restart()
    await world.advance(hours=20)

    kept = sorted(file.name for file in (world.home.path / "backups").iterdir())
    assert kept == ["mine.zip", "yizhan-20260303-030000.zip", "yizhan-20260304-030000.zip"]
    assert (await doctor()).state == "ok" and "2026-03-04 03:00 UTC. 2 in" in (await doctor()).text
    await world.restart(down_for=3 * 86400)
    assert "overdue" in (await doctor()).text


async def test_backups_keep_within_their_room_and_never_fill_the_disk(start_world, monkeypatch):
    world = await start_world()

    async def after(count):
        for _ in range(count):
            await world.advance(60)
            newest = await back_up(world)
        return list(newest.parent.iterdir())

    await world.store.write(blobs.put, os.urandom(1_000_000), world.clock.now())
    assert len(await after(4)) == 4
    await world.configure(backup={"max_gb": 0.0025})
    assert len(await after(1)) == 2

    await world.configure(backup={})
    usage = shutil.disk_usage(world.home.path)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=150 << 20))
    with pytest.raises(Problem, match="MiB free"):
        await after(1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=4_000_000))
    backup_files.prune_backups(max(world.home.path.glob("backups/*")), world.runtime.settings().backup)
    assert len(list(world.home.path.glob("backups/*"))) == 1


async def test_a_migration_takes_a_backup_first(database, tmp_path, monkeypatch):
    store = await Store.open(tmp_path / "main", database.get("database"))
    await store.write(key_value.put, "test", "a", "old")
    await store.close()
    old = schema.VERSION

    def migrate(connection, to="head"):
        if to == old:
            schema.create(connection, None)
        else:
            connection.exec_driver_sql("UPDATE notes SET value = 'new'")

    monkeypatch.setattr(schema, "VERSION", "9999")
    monkeypatch.setattr(schema, "migrate", migrate)
    store = await Store.open(tmp_path / "main", database.get("database"))
    assert await store.read(key_value.get, "test", "a") == "new"
    await store.close()

    copy = zipfile.ZipFile(tmp_path / f"main/before-upgrade-from-{old}.zip").extract("spaces/main/yizhan.db", tmp_path)
    with closing(sqlite3.connect(copy)) as db:
        assert db.execute("SELECT value FROM notes").fetchall() == [("old",)]


async def test_a_home_moves_to_postgresql_with_its_vectors_files_and_waiting_work(tmp_path, clock, url):
    async def best(world):
        hits = await world.space.index.search(Query("annual leave", ("documents",), ANYONE, 3))
        return {hit.entry.text: hit.score for hit in hits}

    async with EmbeddingServer() as embedder:
        config = {"embedding": embedder.settings(), "search": {"reranker": {"model": "none"}}}
        world = World(tmp_path / "home", clock, config)
        await world.start()
        for name, text in (("leave.md", LEAVE), ("wifi.md", "The wifi is Guest-5G."), ("gone.md", "Old news.")):
            await world.add_document(name, text)
        (gone,) = await world.store.read(entries.of_parent, "documents", "gone.md")
        await world.remove_document("gone.md")
        await world.space.index.catch_up()
        file, before = await world.attachment("file", bytes(range(256))), await best(world)
        await world.ada.says("how many days of annual leave do staff get?")
        await world.stop()

        world.config["database"] = url
        world.home.config_file.write_text(json.dumps(world.config))
        settings = load_config(world.home, Secrets())()
        assert backups.move_to_postgres(world.home, settings, replace=False)["main"] > 10
        with pytest.raises(Problem, match="holds data"):
            backups.move_to_postgres(world.home, settings, replace=False)
        await world.start()

        assert world.store.database.shared
        assert await best(world) == pytest.approx(before, abs=0.002)
        await world.advance(5)
        assert "12 days" in world.ada.received[0]
        assert await world.store.read(blobs.get, file.ref) == bytes(range(256))
        await world.add_document("new.md", "New news.")
        assert (await world.store.read(entries.of_parent, "documents", "new.md"))[0].id > gone.id
        await world.stop()


async def test_a_simulation_of_a_postgresql_home_leaves_it_as_it_was(start_world, url):
    world = await start_world(config={"database": url})
    await world.add_document("leave.md", LEAVE)

    async with simulate(world.space, world.clock.now()) as simulation:
        await simulation.play(Event("1", "ada", "how many days of annual leave do staff get?"))
        assert "12 days" in simulation.take_sent()[0].text

    assert await said(world) == []


async def test_old_traces_and_unused_files_go_and_messages_and_their_files_stay(start_world, database):
    world = await start_world(config=database | {"retention": {"traces": 10}})
    used, unused, late = [await world.attachment("file", name.encode(), "a.txt") for name in ("used", "unused", "late")]

    def send(file):
        return world.store.write(outbox.post, "sim:bo", "here", world.clock.now(), cause=file.ref, files=[file])

    await send(used)
    await world.ada.asks("old")
    await world.advance(days=9)
    seen = await world.store.write(retention.last_ids)
    found = await world.store.read(retention.unused_blobs, world.clock.now())
    await send(late)
    await world.store.write(retention.remove_blobs, [late.ref.partition(":")[2]], seen, world.clock.now())
    await world.ada.asks("recent")
    await world.advance(days=2)
    await world.ada.asks("new")

    assert len(found) == 2
    assert len(await world.store.read(traces.latest, 10)) == 2
    assert sorted(await said(world)) == ["new", "old", "recent"]
    assert [await world.store.read(blobs.get, file.ref) for file in (used, unused, late)] == [b"used", None, b"late"]


async def test_the_commands_carry_a_home_to_postgresql_and_back(product, url, tmp_path):
    (tmp_path / "leave.md").write_text(LEAVE)
    assert (await product.call("kb", "add", tmp_path / "leave.md")).code == 0
    product.configure(database=url)
    assert "rows copied and checked" in (await product.call("db", "move")).out
    archive = (await product.call("backup", tmp_path)).out.strip()
    product.configure()
    (product.home / "spaces/main").rename(tmp_path / "before")

    assert (await product.call("restore", archive)).out == "Restored: main.\n"
    assert "12 days" in (await product.call("kb", "search", "annual leave")).out
