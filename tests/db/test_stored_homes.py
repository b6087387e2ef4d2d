"""What an earlier version stored opens whole. `homes/` has a small home for each version of the schema."""

import itertools
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from tests.support.world import World
from yizhan.core.readers import groups_audience
from yizhan.db import schema
from yizhan.db.database import FILE_NAME, Sqlite
from yizhan.plugin_system.storage import schemas_of
from yizhan.plugins.knowledge.api import open_library
from yizhan.web.tables import hourly

HOMES = Path(__file__).with_name("homes")
CONFIG = {"people": {"groups": {"hr": ["sim:hana"]}}, "handoff": {"to": "hr"}}


@pytest.fixture
async def home_at(tmp_path, clock):
    world = World(tmp_path / "home", clock, CONFIG)

    async def start(dump=None):
        folder = world.home.space_folder("main")
        folder.mkdir(parents=True)
        if dump:
            world.message_ids = itertools.count(1000)  # The stored ones would be dropped as duplicates.
            with closing(sqlite3.connect(folder / FILE_NAME)) as db:
                db.executescript(dump.read_text(encoding="utf-8"))
                db.execute("PRAGMA journal_mode = WAL")
        await world.start()
        return world

    yield start
    await world.stop()


async def test_the_present_version_has_a_stored_home(home_at):
    """With YIZHAN_STORE_HOME=1 this writes it. Never write one again once its version is released."""
    world, dump = await home_at(), HOMES / f"{schema.VERSION}.sql"
    if os.environ.get("YIZHAN_STORE_HOME"):
        await live_in(world)
        with closing(sqlite3.connect(world.space.folder / FILE_NAME)) as db:
            # Older SQLites dump infinity as a word that they cannot read.
            dump.write_text("\n".join(db.iterdump()).replace(",Inf,", ",9e999,") + "\n", encoding="utf-8")
    assert dump.exists()
    assert ScriptDirectory.from_config(schema.alembic_config(None)).get_current_head() == schema.VERSION


async def live_in(world):
    async with open_library(world.space) as library:
        await library.put("upload:leave.md", "leave.md", "# 年假\n每位员工每年有12天带薪年假。")
        await library.put("upload:pay.md", "pay.md", "# Pay\nThe salary ceiling is 48500.", groups_audience(["hr"]))
    for text in ("年假有多少天？", "午饭35", "明天上午9点提醒我交房租", "remember that my locker is number 214"):
        await world.ada.asks(text)
    await world.bo.asks("When does the shuttle bus leave?")
    await world.hana.asks("/answer 1 The shuttle bus leaves at 7:40.")
    await world.hana.asks("/share 1 everyone")
    await world.bo.asks("Where can I park a bicycle?")
    await world.advance(minutes=30)
    await world.person("cy").says("年假有多少天？")


@pytest.mark.parametrize("dump", sorted(HOMES.glob("*.sql")), ids=lambda dump: dump.stem)
async def test_a_stored_home_opens_whole(home_at, dump):
    world = await home_at(dump)
    with world.store.database.engine.connect() as connection:
        schema.migrate(connection)
        declared = [table.metadata for plugin in schemas_of(world.plugins) for table in plugin.tables]
        assert compare_metadata(MigrationContext.configure(connection), [schema.kernel_tables(), *declared]) == []
    assert world.space.failed == {}

    await world.advance(hours=1)
    assert "12天" in world.received("cy")[0]
    assert "leave.md" in await world.person("cy").asks("/why")
    assert "35" in await world.ada.asks("今天花了多少")
    assert "214" in await world.ada.asks("what do you know about me")
    if dump.stem == "0001":
        await world.hana.asks("/share 1 everyone")  # That version shared it unasked, so it was withheld.
    assert "7:40" in await world.ada.asks("When does the shuttle bus leave?")
    assert "48500" in await world.hana.asks("What is the salary ceiling?")
    await world.hana.asks("/answer 2 Behind the north gate.")
    assert "north gate" in world.bo.received[-1]
    assert "48500" not in await world.bo.asks("What is the salary ceiling?")
    await world.advance(days=1)
    assert "交房租" in world.ada.received[-1]
    assert await world.dead_letters() == []


def test_the_first_revision_makes_the_tables_that_an_old_postgresql_space_is_backed_up_into(tmp_path):
    listing = "SELECT m.name, c.name FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c WHERE m.sql IS NOT NULL"
    with Sqlite(tmp_path).changing_schema() as made, closing(sqlite3.connect(":memory:")) as stored:
        schema.migrate(made, "0001")
        stored.executescript((HOMES / "0001.sql").read_text(encoding="utf-8"))
        assert set(map(tuple, made.exec_driver_sql(listing))) == set(stored.execute(listing))


async def test_an_older_homes_commands_stop_counting_as_answers(home_at):
    world = await home_at(HOMES / "0001.sql")
    _, summed = (await world.store.read(lambda db: list(hourly.by_hour(db, 0))))[0]
    assert (summed.answered, summed.other, summed.held) == (4, 1, 2)
    hours = await world.store.read(lambda db: list(hourly.by_hour(db, 0)))
    assert await world.store.read(hourly.turns_ever) == sum(totals.turns for _, totals in hours)


async def test_an_older_homes_rmb_becomes_cny(home_at, tmp_path):
    stored = (HOMES / "0001.sql").read_text(encoding="utf-8")
    assert "'CNY','food'" in stored
    (dump := tmp_path / "0001.sql").write_text(stored.replace("'CNY','food'", "'RMB','food'"), encoding="utf-8")
    assert "35.00 CNY" in await (await home_at(dump)).ada.asks("今天花了多少")
