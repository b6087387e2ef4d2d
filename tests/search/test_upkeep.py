"""The index stays true to the database: across processes, damage, copies and erasure."""

import asyncio
import shutil
import sys
from contextlib import suppress

import pytest

from tests.support.shelf import Shelf, until
from yizhan.core.errors import Problem
from yizhan.db.snapshot import copy_to_sqlite
from yizhan.db.store import Store
from yizhan.search.index import copy_index
from yizhan.search.keyword_files import IndexDamaged, Snapshot
from yizhan.search.locks import held
from yizhan.search.tables import entries

ADD_AND_INDEX = """
import asyncio, sys
from pathlib import Path
from tests.support.shelf import Shelf
from yizhan.db.store import Store

async def main(home, name, url):
    shelf = Shelf(await Store.open(home / "space", url), home, None)
    for n in range(8):
        await shelf.add(f"note {name}{n}", parent=name)
        await shelf.index.catch_up()

asyncio.run(main(Path(sys.argv[1]), *sys.argv[2:]))
"""


def on_disk(folder, word):
    """The files' dictionaries have the words of deleted entries too."""
    with suppress(IndexDamaged):
        return Snapshot(folder / "documents").having([word])[word] > 0
    return False


async def test_processes_that_write_at_once_lose_and_double_nothing(shelf, caplog, database_url):
    arguments = (shelf.home, "theirs", database_url or "")
    other = await asyncio.create_subprocess_exec(sys.executable, "-c", ADD_AND_INDEX, *arguments)
    ours = 0
    while other.returncode is None:
        await shelf.add(f"note ours{ours}")
        ours += 1
        await shelf.index.catch_up()
        await asyncio.sleep(0.1)
    assert other.returncode == 0
    expected = [*(f"note theirs{n}" for n in range(8)), *(f"note ours{n}" for n in range(ours))]
    assert sorted(await shelf.find("note", k=1000)) == sorted(expected)
    assert await shelf.index.weights("documents", ["ours0"]) != await shelf.index.weights("documents", ["absent"])
    assert "Rebuilding" not in caplog.text


async def test_a_search_does_not_wait_for_a_process_that_is_writing(shelf):
    await shelf.add("old parking rule")
    await shelf.index.catch_up()
    with held(shelf.folder / "documents.lock"):
        await shelf.restart()
        await shelf.add("new parking rule")
        assert len(await shelf.find("parking")) == 2


def remove_a_file(folder):
    next(folder.glob("*.idx")).unlink()


def cut_a_file_short(folder):
    path = next(folder.glob("*.term"))
    path.write_bytes(path.read_bytes()[:20])


def change_a_word(folder):
    path = next(folder.glob("*.term"))
    path.write_bytes(bytes(byte ^ 1 for byte in path.read_bytes()[:60]) + path.read_bytes()[60:])


def empty_every_file(folder):
    for path in folder.iterdir():
        path.write_bytes(b"")


def spoil_the_list_of_files(folder):
    (folder / ".managed.json").write_text("{")


@pytest.mark.parametrize(
    "damage", [shutil.rmtree, remove_a_file, cut_a_file_short, change_a_word, empty_every_file, spoil_the_list_of_files]
)
async def test_a_damaged_index_is_rebuilt(shelf, damage):
    await shelf.add("Parking is free.", "Lunch is at noon.")
    await shelf.index.catch_up()
    await shelf.restart()
    damage(shelf.folder / "documents")
    assert await shelf.find("lunch") == ["Lunch is at noon."]
    await shelf.add("Dinner is at six.")
    await shelf.index.catch_up()
    assert await shelf.find("dinner") == ["Dinner is at six."]


async def test_an_index_deleted_while_in_use_comes_back(shelf):
    await shelf.add("Lunch is at noon.")
    await shelf.index.catch_up()
    shutil.rmtree(shelf.folder)
    await shelf.add("Lunch is free.")
    await shelf.index.catch_up()
    assert len(await shelf.find("lunch")) == 2


async def test_a_folder_that_cannot_be_written_is_named(shelf):
    shelf.folder.write_text("not a folder")
    await shelf.add("Lunch is at noon.")
    with pytest.raises(Problem, match="could not be written"):
        await shelf.find("lunch")


async def test_a_copy_of_a_live_index_is_used_as_it_is(shelf, tmp_path, caplog):
    await shelf.add("Lunch is at noon.")
    await shelf.index.catch_up()
    copy_index(shelf.folder, tmp_path / "copy" / "index")
    await shelf.add("Lunch is free.")
    copy_to_sqlite(shelf.store.database, tmp_path / "copy" / "space")

    copy = Shelf(await Store.open(tmp_path / "copy" / "space"), tmp_path / "copy", None)
    assert any(copy.folder.rglob("*.term"))
    assert len(await copy.find("lunch")) == 2
    assert "Rebuilding" not in caplog.text
    await copy.close()
    await copy.store.close()


async def test_an_index_is_not_trusted_with_a_restored_database(shelf, tmp_path):
    await shelf.add("first")
    copy_to_sqlite(shelf.store.database, tmp_path / "restored")
    await shelf.add("lost")
    await shelf.index.catch_up()

    restored = Shelf(await Store.open(tmp_path / "restored"), tmp_path, None)
    await restored.add("written since")
    assert await restored.find("lost") == []
    assert await restored.find("written") == ["written since"]
    await restored.close()
    await restored.store.close()


@pytest.mark.parametrize("others", [["kept"], []])
async def test_scrubbing_takes_erased_words_out_of_the_files(shelf, others):
    secret, *_ = await shelf.add("7391582046", *others)
    await shelf.index.catch_up()
    assert on_disk(shelf.folder, "7391582046")
    dictionaries = list(shelf.folder.rglob("*.term"))
    await shelf.store.write(entries.remove, [secret])
    await shelf.index.scrub("documents")
    assert not on_disk(shelf.folder, "7391582046")
    assert not any(path.exists() for path in dictionaries)
    assert await shelf.find("kept 7391582046") == others


async def test_the_upkeep_writes_what_piles_up(shelf):
    shelf.keep_up()
    await shelf.add("7391582046", *["filler"] * 250)
    await until(lambda: on_disk(shelf.folder, "7391582046"))


async def test_an_import_that_keeps_pace_leaves_searches_nothing_to_wait_for(shelf):
    for batch in range(6):
        await shelf.add(*(f"item{batch}x{n}" for n in range(200)))
        await shelf.index.wait_for_indexing()
    with held(shelf.folder / "documents.lock"):
        assert await asyncio.wait_for(shelf.find("item5x199"), 20) == ["item5x199"]


async def test_a_search_waits_for_a_large_backlog_to_be_written(shelf):
    await shelf.add(*(f"item{n}" for n in range(4200)))
    assert await shelf.find("item4199 item0") == ["item4199", "item0"]
