import asyncio
import json
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.backups import back_up, restore, said
from tests.support.stored import bytes_in, stored_bytes
from tests.support.world import World
from yizhan.app import backups
from yizhan.app.runtime import load_config
from yizhan.core.secrets import Secrets
from yizhan.db import snapshot

pytestmark = pytest.mark.slow


async def erase(world):
    await world.ada.asks("/erase")
    await world.ada.asks("/erase confirm")
    await world.advance(minutes=11)


async def restart_from(world, archive):
    await world.stop()
    erased = await asyncio.to_thread(restore, world.home, archive, replace=True)
    await world.start()
    return erased


async def fill(world):
    await world.ada.asks("remember that my pet is a quokka")
    await world.bo.asks("remember that my pet is a heron")


@pytest.fixture
async def on_sqlite(tmp_path, clock):
    world = World(tmp_path / "home", clock, {})
    await world.start()
    yield world
    await world.stop()


async def test_a_restore_leaves_out_whoever_was_erased_since(start_world, database, tmp_path):
    world = await start_world(config=database)
    await fill(world)
    archive = await back_up(world, tmp_path / "elsewhere.zip")
    await erase(world)

    assert await restart_from(world, archive) == {"main": 1}

    assert b"quokka" not in await stored_bytes(world)
    assert "heron" in await world.bo.asks("/memory")


async def test_what_a_person_says_after_being_erased_survives_a_restore(start_world, database, tmp_path):
    world = await start_world(config=database)
    await fill(world)
    await erase(world)
    await world.ada.asks("hello again")

    assert await restart_from(world, await back_up(world)) == {"main": 0}
    assert "hello again" in await said(world)


async def test_erasing_reaches_backups_and_data_set_aside_and_spares_the_rest(start_world, database, tmp_path):
    world = await start_world(config=database)
    await fill(world)
    (own := world.home.path / "skills" / "tea.md").parent.mkdir()
    own.write_text("steep")
    archive = await back_up(world)
    await restart_from(world, archive)

    await erase(world)

    await asyncio.to_thread(snapshot.copy_to_sqlite, world.store.database.set_aside(), tmp_path / "aside")
    assert b"heron" in bytes_in(tmp_path / "aside")
    assert b"quokka" not in bytes_in(tmp_path / "aside") + await stored_bytes(world)
    assert zipfile.ZipFile(archive).read("skills/tea.md") == b"steep"
    await restart_from(world, archive)
    assert "heron" in await world.bo.asks("/memory")
    assert not await world.dead_letters()


async def test_erasures_outlive_a_ruined_database(on_sqlite, tmp_path):
    world = on_sqlite
    await fill(world)
    archive = await back_up(world, tmp_path / "elsewhere.zip")
    await erase(world)
    await world.stop()
    (world.space.folder / "yizhan.db").write_bytes(b"ruined sim:ada sim:bo heron" * 500)

    await asyncio.to_thread(restore, world.home, archive, replace=True)
    await world.start()
    await world.advance(hours=1)

    assert b"quokka" not in await stored_bytes(world)
    assert b"ruined" in bytes_in(world.space.folder / "replaced")
    await world.bo.asks("/erase")
    await world.bo.asks("/erase confirm")
    await world.advance(hours=1)
    assert b"heron" not in await stored_bytes(world)


async def test_a_damaged_backup_is_reported_and_the_others_are_done(on_sqlite):
    world = on_sqlite
    await fill(world)
    damaged = (await back_up(world)).with_name("yizhan-20200101-000000.zip")
    damaged.write_bytes(b"not a zip")

    await erase(world)

    assert b"quokka" not in await stored_bytes(world)
    assert damaged.name in str(await world.dead_letters())


async def test_the_archive_of_an_upgrade_is_rewritten_only_for_someone_who_is_in_it(tmp_path, clock, product):
    folder = product.home / "spaces" / "main"
    folder.mkdir(parents=True)
    with closing(sqlite3.connect(folder / "yizhan.db")) as db:
        db.executescript((Path(__file__).parents[1] / "db" / "homes" / "0001.sql").read_text(encoding="utf-8"))
        db.execute(
            "INSERT INTO messages (chat, key, role, sender, text, at, state, details)"
            " VALUES ('tg:7', 'k', 'user', 'tg:7', 'a quokka', 1, 'done', '{}')"
        )
        db.commit()
    await product.call("chat", "hello")
    archive = folder / "before-upgrade-from-0001.zip"
    before = archive.read_bytes()

    assert (await product.call("person", "erase", "terminal:operator", "--yes")).code == 0
    assert archive.read_bytes() == before
    assert (await product.call("person", "erase", "tg:7", "--yes")).code == 0
    assert b"quokka" not in bytes_in(product.home)
    assert (await product.call("restore", archive, "--replace")).code == 0


async def test_the_operator_can_erase_someone_who_is_only_in_data_set_aside(product, tmp_path):
    await product.call("kb", "search", "anything")
    await product.call("backup", tmp_path / "early.zip")
    await product.call("chat", stdin="remember that my pet is a quokka\n/export\n")
    (export,) = (product.home / "downloads").iterdir()
    assert (export.stat().st_mode | export.parent.stat().st_mode) & 0o077 == 0
    await product.call("backup")
    await product.call("restore", tmp_path / "early.zip", "--replace")

    assert "Nothing is held" in (await product.call("person", "erase", "terminal:typo", "--yes")).err
    assert (await product.call("person", "erase", "terminal:operator", "--yes")).code == 0
    assert b"quokka" not in bytes_in(product.home)


async def test_erasing_reaches_the_files_left_by_a_move_to_postgresql(on_sqlite, url):
    world = on_sqlite
    await fill(world)
    await world.stop()
    world.config["database"] = url
    world.home.config_file.write_text(json.dumps(world.config))
    backups.move_to_postgres(world.home, load_config(world.home, Secrets())(), replace=False)
    await world.start()

    await erase(world)

    assert b"quokka" not in await stored_bytes(world)
    assert b"heron" in (world.space.folder / "yizhan.db").read_bytes()
