"""A plugin's data is looked after while the plugin is disabled, and after it is uninstalled."""

import asyncio
import importlib
import json
import sqlite3
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.stored import stored_bytes
from tests.support.world import World
from yizhan.app import backups
from yizhan.app.maintenance import Prune
from yizhan.app.rehearsal import rewind
from yizhan.app.runtime import load_config
from yizhan.core.secrets import Secrets
from yizhan.db import plugin_tables
from yizhan.db.database import FILE_NAME
from yizhan.db.declaration import ddl_of
from yizhan.db.postgres_ddl import PostgresDefinitions
from yizhan.db.tables import blobs
from yizhan.plugin import add_job
from yizhan.plugin_system.discovery import import_plugin, installed_plugins
from yizhan.plugin_system.storage import schemas_of

pytestmark = pytest.mark.slow

MANIFEST = """
from yizhan.plugin import Plugin
PLUGIN = Plugin("diary", setup=".hooks:setup", tables=".tables")
"""
TABLES = """
from sqlalchemy import Column, DateTime, Double, Integer, MetaData, Table, Text
from yizhan.plugin import table
pages = table(
    "diary_pages",
    Column("id", Integer, primary_key=True), Column("who", Text, index=True), Column("words", Text),
    Column("file", Text), Column("at", Double),
    person="who", rewind="at",
)
tags = table(
    "diary_tags", Column("page", Integer), Column("tag", Text),
    person=None, rewind="kept", parents={"page": "diary_pages.id"},
)
"""
HOOKS = """
from dataclasses import dataclass
from yizhan.plugin import Hooks, JobHandler, JobSpec
from .tables import pages

@dataclass(frozen=True)
class Write(JobSpec):
    kind = "diary_write"
    who: str
    words: str

def write(db, work):
    db.run(pages.insert().values(who=work.who, words=work.words, at=0))

def setup(context):
    return Hooks(jobs=[JobHandler(Write, lambda job: job.finish(write, job.work))])
"""
WITH_MOOD = TABLES.replace('Column("file", Text)', 'Column("file", Text), Column("mood", Text)')
ADD_MOOD = """
import sqlalchemy as sa
def upgrade(op):
    op.add_column("diary_pages", sa.Column("mood", sa.Text))
    op.execute("UPDATE diary_pages SET mood = 'calm'")
"""


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a version of the plugin in place, and restarts with it."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (folder := tmp_path / "yizhan_diary" / "migrations").mkdir(parents=True)

    def forget():
        for name in [name for name in sys.modules if name.startswith("yizhan_diary")]:
            del sys.modules[name]
        importlib.invalidate_caches()

    async def install(world, tables=TABLES, migration=None):
        for name, source in (("__init__", MANIFEST), ("tables", tables), ("hooks", HOOKS)):
            (folder.parent / f"{name}.py").write_text(source)
        (folder / "0001_mood.py").unlink(missing_ok=True)
        if migration:
            (folder / "0001_mood.py").write_text(migration)
        forget()
        world.plugins["diary"] = import_plugin("diary", "yizhan_diary:PLUGIN", {})
        world.config.pop("plugins", None)
        await world.restart()

    yield install
    forget()


@pytest.fixture(params=["disabled", "uninstalled"])
def take_away(request):
    async def take_away(world, name="diary"):
        if request.param == "disabled":
            world.config["plugins"] = {"disabled": [name]}
        else:
            del world.plugins[name]
        await world.restart()
        assert name not in world.space.running

    return take_away


async def write(world, who, words):
    """Returns the reference of the page's file."""
    from yizhan_diary.tables import pages, tags

    def add(db, now):
        file = blobs.put(db, f"photo of {words}".encode(), now)
        page = db.value(pages.insert().values(who=who, words=words, file=file, at=now).returning(pages.c.id))
        db.run(tags.insert().values(page=page, tag=f"#{words}"))
        return file

    return await world.store.write(add, world.clock.now())


async def write_later(world, who, words):
    from yizhan_diary.hooks import Write

    await world.store.write(add_job, Write(who, words), world.clock.now() + 60)


async def column(world, name="words", table="diary_pages"):
    query = sa.select(sa.table(table, sa.column(name)))
    return sorted(row[0] for row in await world.store.read(lambda db: db.all(query)))


def back_up(world):
    return asyncio.to_thread(backups.back_up, world.home, world.runtime.settings(), world.clock.now())


async def test_an_absent_plugins_rows_files_and_jobs_go_with_their_person(world, install, take_away):
    await install(world)
    file = await write(world, "sim:ada", "quince")
    await write(world, "sim:bo", "walnut")
    await write_later(world, "sim:ada", "quince again")
    await take_away(world)
    await world.advance(days=2)
    await back_up(world)
    assert [page["words"] for page in (await world.export("sim:ada"))["diary_pages"]] == ["quince"]

    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")
    await world.advance(minutes=5)

    assert b"quince" not in await stored_bytes(world)
    assert await world.store.read(blobs.get, file) is None
    assert (await column(world), await column(world, "tag", "diary_tags")) == (["walnut"], ["#walnut"])


async def test_an_absent_plugins_data_outlasts_a_sweep_a_backup_and_a_restore(world, install, take_away):
    await install(world)
    file = await write(world, "sim:ada", "quince")
    stray = await world.store.write(blobs.put, b"nobody's", world.clock.now())
    await write_later(world, "sim:ada", "walnut")
    await take_away(world)
    await world.advance(days=8)
    await world.store.write(add_job, Prune(), world.clock.now())
    await world.settle()
    assert await world.store.read(blobs.get, stray) is None
    assert (await column(world), await world.dead_letters()) == (["quince"], [])

    archive = await back_up(world)
    await world.store.write(lambda db: db.run(sa.table("diary_pages").delete()))
    await world.stop()
    await asyncio.to_thread(backups.restore, world.home, archive, Secrets(), replace=True)
    await install(world)
    await world.settle()

    assert await column(world) == ["quince", "walnut"]
    assert await world.store.read(blobs.get, file) == b"photo of quince"


async def test_an_absent_plugins_data_moves_to_postgresql(tmp_path, clock, postgres, install, take_away):
    world = World(tmp_path / "home", clock, {})
    await world.start()
    await install(world)
    await write(world, "sim:ada", "quince")
    await take_away(world)
    await world.stop()

    world.config["database"] = postgres.new_database()
    world.home.config_file.write_text(json.dumps(world.config))
    backups.move_to_postgres(world.home, load_config(world.home, Secrets())(), replace=False)
    try:
        await install(world, WITH_MOOD, ADD_MOOD)
        await write(world, "sim:bo", "walnut")
        assert world.store.database.shared
        assert (await column(world), await column(world, "id")) == (["quince", "walnut"], [1, 2])
    finally:
        await world.stop()


async def test_a_rehearsal_rewinds_a_plugins_rows(world, install):
    await install(world)
    await write(world, "sim:ada", "quince")
    await world.advance(60)
    await write(world, "sim:ada", "walnut")

    await world.store.write(rewind.to, world.clock.now(), world.space.hooks.data_hooks)

    assert (await column(world), await column(world, "tag", "diary_tags")) == (["quince"], ["#quince"])


async def test_a_new_table_needs_no_migration(world, install):
    await install(world)
    await install(world, TABLES + 'moods = table("diary_moods", Column("who", Text), person="who", rewind="kept")')
    assert (await world.export("sim:ada"))["diary_moods"] == []


async def test_a_migration_runs_once_after_a_backup_and_an_older_plugin_is_then_refused(world, install):
    await install(world)
    await write(world, "sim:ada", "quince")
    for _ in range(2):
        await install(world, WITH_MOOD, ADD_MOOD)
        assert (world.space.failed, await column(world, "mood")) == ({}, ["calm"])
    (backup,) = world.space.folder.glob("before-upgrade-of-diary-*.zip")
    assert b"quince" in zipfile.ZipFile(backup).read(f"spaces/main/{FILE_NAME}")

    await install(world)
    assert "newer version" in world.space.failed["diary"]


@pytest.mark.parametrize(
    ("tables", "migration", "why"),
    [
        (WITH_MOOD, None, "migrations/0001_name.py"),
        (WITH_MOOD, ADD_MOOD + "    raise ValueError('half way')", "half way"),
        (TABLES + 'more = Table("more", MetaData(), Column("who", Text))', None, "whose its rows are"),
        (TABLES.replace('person="who", ', ""), None, "person"),
        (TABLES.replace('person="who"', 'person="owner"'), None, "no column 'owner'"),
        (TABLES.replace('"at", Double', '"at", DateTime'), None, "differently"),
        (TABLES.replace("diary_tags", "ledger"), None, "ledger"),
    ],
    ids=["no migration", "failed migration", "plain table", "no person", "wrong column", "odd type", "taken name"],
)
async def test_a_plugin_with_wrong_tables_does_not_load_and_loses_nothing(world, install, tables, migration, why):
    await install(world)
    await write(world, "sim:ada", "quince")

    await install(world, tables, migration)
    assert why in world.space.failed["diary"]
    assert "diary" not in world.space.running
    assert "35" in await world.ada.asks("lunch 35 yuan")

    await install(world)
    assert (world.space.failed, await column(world)) == ({}, ["quince"])


@pytest.mark.parametrize("name", ["ledger", "reminders", "memory"])
async def test_a_built_in_plugins_data_is_erased_without_it(world, take_away, name):
    for said in ("quince 35 yuan", "remind me tomorrow at 9 to buy quince", "remember that I like quince"):
        await world.ada.asks(said)
    await world.advance(minutes=30)
    await take_away(world, name)

    await world.erase("sim:ada")
    await world.advance(days=2)

    assert b"quince" not in await stored_bytes(world)


async def test_a_released_home_is_upgraded_and_erased_with_no_plugin_at_all(tmp_path, clock):
    world = World(tmp_path / "home", clock, {})
    everything, world.plugins = world.plugins, {}
    (folder := world.home.space_folder("main")).mkdir(parents=True)
    with closing(sqlite3.connect(folder / FILE_NAME)) as db:
        db.executescript((Path(__file__).with_name("homes") / "0001.sql").read_text(encoding="utf-8"))
        db.execute("PRAGMA journal_mode = WAL")
    await world.start()
    try:
        recorded = {each.name: each for each in await world.store.read(plugin_tables.recorded)}
        for plugin in schemas_of(everything):
            assert {recorded[table.name].plugin for table in plugin.tables if table.name in recorded} <= {plugin.plugin}
        held = await world.export("sim:ada")
        assert all(held[table] for table in ("ledger", "reminders", "facts"))

        await world.erase("sim:ada")
        assert [await column(world, "identity", table) for table in ("ledger", "reminders")] == [[], []]
        assert not [each for each in await column(world, "text", "entries") if "locker" in each]

        world.plugins = everything
        await world.restart()
        assert world.space.failed == {}
    finally:
        await world.stop()


def test_the_recorded_statements_make_the_tables_that_postgresqls_own_dialect_makes(postgres):
    describe = """
        SELECT concat_ws(' ', table_name, column_name, data_type, collation_name, is_nullable, column_default)
        FROM information_schema.columns WHERE table_schema = current_schema
        UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname = current_schema"""
    engine = sa.create_engine(postgres.new_database("template0").replace("postgresql:", "postgresql+psycopg:"))
    engine.dialect.ddl_compiler, made = PostgresDefinitions, []
    tables = [table for plugin in schemas_of(installed_plugins()) for table in plugin.tables]

    def recorded(table, connection):
        for statement in ddl_of(table)["postgresql"]:
            connection.exec_driver_sql(statement)

    for create in (recorded, sa.Table.create):
        with engine.connect() as connection:  # Rolled back at the end.
            for table in tables:
                create(table, connection)
            made.append(set(connection.scalars(sa.text(describe))))
    engine.dispose()

    assert made[0] == made[1] and len(made[0]) > len(tables)
