"""The index that vectors get once they are too many to scan."""

import asyncio
import threading

import numpy
import pytest

from tests.support.embedder import EmbeddingServer
from tests.support.shelf import Shelf, until
from yizhan.core.readers import ANYONE, EVERYONE, OPERATOR, Readers, person_audience
from yizhan.db.snapshot import copy_to_sqlite
from yizhan.db.store import Store
from yizhan.search import vector_clustering, vector_files
from yizhan.search.local_vectors import LocalVectors
from yizhan.search.query import Query
from yizhan.search.tables import entries, vectors
from yizhan.search.vector_clustering import Clustering
from yizhan.search.vector_file import VectorFile
from yizhan.search.vector_files import VectorFiles
from yizhan.search.vector_math import STORED_AS, unit_rows

CAR = "Park your car downstairs."
NOTES = [f"note {n}" for n in range(60)]


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr(vector_files, "MOST_SCANNED", 50)
    monkeypatch.setattr(vector_clustering, "FEWEST_COMPARED", 20)


@pytest.fixture
async def store(tmp_path):
    """PostgreSQL keeps its own indexes."""
    opened = await Store.open(tmp_path / "space")
    yield opened
    await opened.close()


@pytest.fixture
async def file(shelf):
    async with EmbeddingServer() as server:
        shelf.configure(embedding=server.settings())
        yield shelf.folder / "documents.vectors"


@pytest.mark.parametrize("spread", [0.5, 50], ids=["clustered", "shapeless"])
async def test_the_nearest_are_found_through_wide_and_narrow_filters(store, tmp_path, spread):
    chance, count = numpy.random.default_rng(1), 4000
    topics = chance.normal(size=(40, 48))

    def near_topics(how_many):
        return unit_rows(topics[chance.integers(40, size=how_many)] + spread * chance.normal(size=(how_many, 48)))

    points = near_topics(count).astype(STORED_AS)
    labels = chance.choice(["everyone", "it", "hr", "board"], count, p=[0.6, 0.29, 0.1, 0.01]).tolist()

    def fill(db):
        new = [entries.NewEntry("", "", "x", frozenset([label]), n) for n, label in enumerate(labels)]
        ids = [id_ for n in range(0, count, 100) for id_ in entries.add(db, "documents", str(n), new[n : n + 100])]
        made = {id_: vectors.NewVector(id_, point.tobytes()) for id_, point in zip(ids, points, strict=True)}
        vectors.add(db, "model", "documents", made, count)

    await store.write(fill)
    files = VectorFiles(store, tmp_path)
    await files.update("model", "documents", count - 40)
    assert spread > 1 or files.current("model", "documents").header.compared < count / 4
    await store.write(entries.remove, range(1, count, 7))
    alive = list((await store.read(entries.get_many, range(count + 1))).values())
    index, head = LocalVectors(store, "model", files), (await store.read(entries.heads))["documents"].position

    for query in (
        *(Query("", (), Readers(frozenset([label])), 10) for label in ("everyone", "it", "hr", "board")),
        Query("", (), OPERATOR, 10),
        Query("", (), ANYONE, 10, parents=("0", "3900", "unknown")),
        Query("", (), ANYONE, 10, since=1000, until=1100),
    ):
        admitted, right = numpy.array([entry.id for entry in alive if query.admits(entry)]), 0
        for question in near_topics(20):
            found = index.search("documents", head, question, query, 10, [])
            assert len(found) == 10 and set(found) <= set(admitted)
            assert found == pytest.approx({id_: points[id_ - 1] @ question for id_ in found}, abs=0.01)
            right += len(found.keys() & set(admitted[numpy.argsort(points[admitted - 1] @ question)[-10:]]))
        assert right >= 0.95 * 200

    nobody = Query("", (), Readers(frozenset(["stranger"])), 10)
    assert index.search("documents", head, question, nobody, 10, [1, 2, count]).keys() == {2, count}
    await files.close()


async def test_a_restart_keeps_the_file_and_later_changes_are_followed(shelf, file):
    car, *_ = await shelf.add(CAR, *NOTES)
    await shelf.index.catch_up()
    built = file.stat().st_mtime_ns
    await shelf.restart()
    await shelf.add("See the doctor.")
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == [CAR]
    assert await shelf.find("physician", k=1) == ["See the doctor."]
    await shelf.store.write(entries.remove, [car])
    assert len(await shelf.find("automobile", k=1)) == 1 and CAR not in await shelf.find("automobile")
    assert file.stat().st_mtime_ns == built

    await shelf.add(*NOTES)
    await shelf.index.catch_up()
    assert VectorFile(file).size == 121
    assert await shelf.find("physician", k=1) == ["See the doctor."]


async def test_searches_go_on_while_the_file_is_built(shelf, file, monkeypatch):
    began, go_on, build = threading.Event(), threading.Event(), Clustering.build
    monkeypatch.setattr(Clustering, "build", lambda *given: (began.set(), go_on.wait(30), build(*given))[-1])
    await shelf.add(CAR, *NOTES)
    shelf.keep_up()
    await until(began.is_set)
    assert await shelf.find("automobile", k=1) == [CAR] and not file.exists()
    go_on.set()
    await until(file.exists)
    assert await shelf.find("automobile", k=1) == [CAR]


@pytest.mark.parametrize("others", [NOTES, []])
async def test_an_erasure_takes_a_persons_vectors_and_name_out_of_the_files(shelf, file, others):
    await shelf.add(*["See the doctor."] * 60, parent="tg:ada", audience=person_audience("tg:ada"))
    await shelf.add(*others, audience=EVERYONE)
    await shelf.index.catch_up()
    assert await shelf.find("physician", OPERATOR, k=1) == ["See the doctor."]
    file.with_suffix(".unfinished").write_bytes(before := file.read_bytes())
    assert b"tg:ada" in before

    await shelf.store.write(entries.remove_parent, "documents", "tg:ada")
    shelf.configure()
    await shelf.index.scrub("documents")
    assert not any(b"tg:ada" in path.read_bytes() for path in shelf.folder.glob("documents.*"))
    assert (VectorFile(file).size if file.exists() else 0) == len(others)


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-900] + bytes(900)])
async def test_a_damaged_file_is_done_without_and_built_again(shelf, file, damage):
    await shelf.add(CAR, *NOTES)
    await shelf.index.catch_up()
    await shelf.restart()
    file.write_bytes(damage(file.read_bytes()))
    assert await shelf.find("automobile", k=1) == [CAR]
    await shelf.index.catch_up()
    assert VectorFile(file).size == 61


async def test_the_file_is_not_trusted_with_a_restored_database(shelf, file, tmp_path):
    await shelf.add("first")
    copy_to_sqlite(shelf.store.database, tmp_path / "restored")
    await shelf.add(*NOTES)
    await shelf.index.catch_up()

    restored = Shelf(await Store.open(tmp_path / "restored"), tmp_path, shelf.http)
    restored.settings = shelf.settings
    await restored.add(CAR, *NOTES)
    await asyncio.wait_for(restored.index.catch_up(), 30)
    assert await restored.find("automobile", k=1) == [CAR]
    await restored.close()
    await restored.store.close()
