"""What the operator learns of a reading, and what becomes of documents that earlier readers read."""

import asyncio
from dataclasses import replace

import pytest

from tests.support import files
from yizhan.core.readers import ANYONE, groups_audience
from yizhan.documents.omissions import Omission
from yizhan.documents.passage import Incomplete
from yizhan.documents.reader import DocumentReader
from yizhan.plugins.knowledge import progress
from yizhan.plugins.knowledge.tables import documents, readings
from yizhan.plugins.knowledge.tables.readings import Reading

PRICES = "# Prices\n\nA desk costs ~~$80~~$95."
STRUCK = (Omission("struck-out text", 1, ("Prices",)),)


async def test_what_was_left_out_is_reported_and_kept_for_as_long_as_the_text(drive):
    drive.write("all.zip", files.zip_of({"prices.md": PRICES.encode(), "leave.txt": b"Ten days."}))
    left_out = [Incomplete("all.zip/prices.md", STRUCK)]
    assert (await drive.add()).left_out == left_out

    drive.write("all.zip", files.zip_of({"prices.md": b"", "leave.txt": b"Nine days."}))
    await drive.add()
    assert [list(each.left_out) for each in await drive.library.documents()] == [left_out]

    drive.write("all.zip", files.zip_of({"prices.md": b"# Prices\n\nA desk costs $95."}))
    await drive.add()
    assert [each.left_out for each in await drive.library.documents()] == [()]


async def test_the_command_line_shows_a_document_as_it_was_read(product, tmp_path):
    (tmp_path / "prices.md").write_text(PRICES)
    remark = "Left out of prices.md: struck-out text: 1 (Prices)."
    assert remark in (await product.call("kb", "add", tmp_path / "prices.md")).err
    assert f"{remark}\n\n[Prices]\nA desk costs $95." in (await product.call("kb", "show", "prices.md")).out

    (shown,) = (await product.call("kb", "show", "--json", "prices.md")).lines
    assert shown["passages"] == [{"document": "prices.md", "where": "Prices", "text": "A desk costs $95."}]
    assert shown["left_out"] == [{"document": "prices.md", "what": "struck-out text", "count": 1, "places": ["Prices"]}]


async def test_the_caller_is_told_of_each_page(drive):
    drive.write("long.pdf", files.pdf(*(f"Rule {number} is short." for number in range(150))))
    told = []
    await drive.add(progress=told.append)

    pages = told[-1].reading.pages
    assert pages > 1 and [each.reading.pages_read for each in told] == list(range(pages + 1))


async def test_other_processes_see_a_long_reading_until_it_ends(drive, monkeypatch):
    monkeypatch.setattr(progress, "PUBLISH_SECONDS", 0.01)
    store, clock = drive.world.space.store, drive.world.space.clock
    async with progress.reporting(store, clock, progress.Progress(Reading("upload:a.pdf", "a.pdf")), None) as on_page:
        on_page(3, 9)
        while not (seen := await store.read(readings.current, clock.now())):
            await asyncio.sleep(0.01)
        assert seen == [Reading("upload:a.pdf", "a.pdf", 3, 9)]
        assert not await store.read(readings.current, clock.now() + readings.STALE_SECONDS + 1)
    assert not await store.read(readings.current, clock.now())


@pytest.fixture
async def misread(drive, monkeypatch):
    """A folder for HR whose three files an earlier version read as saying $8095."""
    read = DocumentReader.read
    for name in ("same", "changed", "gone"):
        drive.write(f"in/{name}.md", f"{PRICES} {name}")
    with monkeypatch.context() as patch:
        patch.setattr(DocumentReader, "read", lambda self, name, *_: read(self, name, b"A desk costs $8095."))
        await drive.add(audience=groups_audience(["hr"]))
    for each in await drive.library.documents():
        await drive.world.space.store.write(documents.put, replace(each, reader_version=0))
    return drive


async def test_after_an_upgrade_the_files_that_are_still_as_they_were_are_read_again(misread):
    misread.write("in/changed.md", "A draft that nobody has added.")
    misread.write("in/new.md", "Another draft.")
    (misread.path / "in/gone.md").unlink()

    await misread.world.restart()
    await misread.world.settle()

    store = misread.world.space.store
    held = await store.read(documents.within)
    assert {each.title: each.outdated for each in held} == {
        "in/changed.md": True,
        "in/gone.md": True,
        "in/same.md": False,
    }
    texts = [each.text for document in held for each in await store.read(documents.passages, document.source)]
    assert texts == ["A desk costs $8095.", "A desk costs $8095.", "A desk costs $95. same"]
    assert not await misread.find("desk", ANYONE)


async def test_adding_a_folder_again_renews_what_earlier_readers_read(misread, monkeypatch):
    monkeypatch.setattr("yizhan.plugins.knowledge.scanning.COARSEST_FILE_TIME", 0)
    await misread.add()
    for each in await misread.library.documents():
        await misread.world.space.store.write(documents.put, replace(each, reader_version=0))

    await misread.add()

    assert not any(each.outdated for each in await misread.library.documents())


async def test_a_document_that_is_removed_while_it_is_read_again_stays_removed(misread, monkeypatch):
    read = DocumentReader.read

    async def removing(self, name, path, on_page):
        await misread.library.remove(str(path))
        return await read(self, name, path, on_page)

    monkeypatch.setattr(DocumentReader, "read", removing)
    await misread.library.reread_outdated()

    assert await misread.library.documents() == []
