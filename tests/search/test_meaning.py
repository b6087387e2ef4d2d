"""Vectors and reranking, through a stand-in API."""

import asyncio

import pytest
from sqlalchemy import select

from tests.support.embedder import KEY, EmbeddingServer
from tests.support.shelf import Shelf, until
from yizhan.core.readers import EVERYONE, OPERATOR, Readers, groups_audience
from yizhan.db.store import Store
from yizhan.search import models
from yizhan.search.tables import entries, vectors

HR = groups_audience(["hr"])
CAR = "Park your car downstairs."


@pytest.fixture
async def api(shelf):
    async with EmbeddingServer(largest_batch=10) as server:
        shelf.configure(embedding=server.settings())
        yield server


def stored_models(db):
    return [row.model.partition("@")[0] for row in db.all(select(vectors.vectors.c.model))]


async def embedded(shelf):
    while (await shelf.index.status()).unembedded:
        await asyncio.sleep(0.01)


async def test_an_api_that_takes_ten_at_a_time_embeds_everything(shelf, api):
    await shelf.add(*(f"note {n}" for n in range(99)), CAR)
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == [CAR]
    assert len(await shelf.store.read(stored_models)) == 100
    assert api.refusals <= 3


async def test_a_text_that_is_refused_holds_up_no_other(shelf, api):
    api.banned, api.longest_text = "forbidden", 300
    await shelf.add("forbidden fruit", "See the doctor. " * 100, "   ", CAR)
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == [CAR]
    assert await shelf.find("physician", k=1) == ["See the doctor. " * 100]
    assert await shelf.find("fruit", k=1) == ["forbidden fruit"]


async def test_a_question_that_is_refused_is_answered_by_keywords(shelf, api):
    api.banned = "forbidden"
    await shelf.add("fruit", CAR)
    await shelf.index.catch_up()
    assert await shelf.find("forbidden fruit") == ["fruit"]
    assert await shelf.find("automobile", k=1) == [CAR]


async def test_a_busy_api_is_asked_again(shelf, api):
    api.fail_next = [429, 503]
    await shelf.add(CAR)
    await shelf.index.catch_up()
    assert await shelf.find("automobile") == [CAR]


async def test_vectors_are_filtered_before_ranking(shelf, api):
    await shelf.add(*["car"] * 60, audience=HR, parent="fleet", at=1)
    await shelf.add(CAR, at=2)
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == [CAR]
    assert await shelf.find("automobile", Readers(EVERYONE | HR), k=1) == ["car"]
    assert await shelf.find("automobile", OPERATOR, k=1, parents=("handbook",)) == [CAR]
    assert await shelf.find("automobile", OPERATOR, k=1, since=2) == [CAR]
    assert set(await shelf.find("automobile", OPERATOR, k=99, until=1)) == {"car"}


@pytest.mark.parametrize("kept", [0, 70])
async def test_a_removed_entry_loses_its_vector_and_its_place(shelf, api, kept):
    await shelf.add(*["car"] * 50, parent="old")
    await shelf.add(CAR, *["lunch"] * kept)
    await shelf.index.catch_up()
    assert await shelf.find("automobile", k=1) == ["car"]
    await shelf.store.write(entries.remove_parent, "documents", "old")
    assert await shelf.find("automobile", OPERATOR, k=1) == [CAR]
    assert len(await shelf.store.read(stored_models)) == 1 + kept


async def test_an_entry_removed_while_it_is_being_embedded_gets_no_vector(shelf, api):
    await shelf.add("first")
    await shelf.index.catch_up()
    removed = await shelf.add("car")
    api.answering.clear()
    catching_up = asyncio.create_task(shelf.index.catch_up())
    await until(lambda: api.waiting)
    await shelf.store.write(entries.remove, removed)
    api.answering.set()
    await catching_up
    assert len(await shelf.store.read(stored_models)) == 1


async def test_a_restart_or_a_second_process_embeds_nothing_twice(shelf, api):
    await shelf.add(*(f"note {n}" for n in range(70)))
    other = shelf.open()
    await asyncio.gather(shelf.index.catch_up(), other.catch_up())
    await other.close()
    notes = [text for text in api.embedded if text.startswith("note")]
    assert len(notes) == len(set(notes)) == 70

    api.embedded.clear()
    await shelf.restart()
    await shelf.index.catch_up()
    assert api.embedded == []


async def test_machines_with_homes_of_their_own_embed_each_passage_once(shelf, api, database_url, tmp_path):
    if not database_url:
        pytest.skip("Only PostgreSQL is shared between machines.")
    await shelf.add(CAR, *(f"note {n}" for n in range(70)))
    other = Shelf(await Store.open(tmp_path / "other", database_url), tmp_path / "other", shelf.http)
    other.settings = shelf.settings
    await asyncio.gather(shelf.index.embedder.ready(), other.index.embedder.ready())
    api.answering.clear()
    both = asyncio.gather(shelf.index.catch_up(), other.index.catch_up())
    await until(lambda: api.waiting)
    await asyncio.sleep(1)
    api.answering.set()
    await both
    notes = [text for text in api.embedded if text.startswith("note")]
    assert len(notes) == len(set(notes)) == 70
    assert await shelf.find("automobile", k=1) == await other.find("automobile", k=1) == [CAR]
    await other.close()
    await other.store.close()


async def test_keywords_answer_while_a_new_model_embeds_in_the_background(shelf, api, monkeypatch):
    monkeypatch.setattr(models, "API_SECONDS", 0.1)
    shelf.keep_up()
    await shelf.add(CAR, "Lunch is at noon.")
    await embedded(shelf)

    async with EmbeddingServer(dimensions=128) as slow:
        slow.answering.clear()
        shelf.configure(embedding=slow.settings("newer"))
        shelf.index.wake()
        assert await shelf.find("lunch") == ["Lunch is at noon."]
        monkeypatch.undo()
        slow.answering.set()
        await embedded(shelf)
        assert await shelf.find("automobile", k=1) == [CAR]
        while await shelf.store.read(stored_models) != ["newer", "newer"]:
            await asyncio.sleep(0.01)


async def test_another_model_behind_the_same_name_is_noticed(shelf, api, monkeypatch):
    monkeypatch.setattr(models, "FIRST_PAUSE_SECONDS", 0.01)
    shelf.keep_up()
    await shelf.add(CAR)
    await embedded(shelf)
    api.dimensions = 100
    async with asyncio.timeout(30):
        while not (found := await shelf.find("automobile")):
            await asyncio.sleep(0.01)
    assert found == [CAR]


@pytest.mark.parametrize("status", [400, 404, 500])
async def test_an_api_that_is_down_is_mentioned_once_and_tried_again(shelf, api, caplog, monkeypatch, status):
    monkeypatch.setattr(models, "FIRST_PAUSE_SECONDS", 0.01)
    await shelf.add("first")
    await shelf.index.catch_up()
    api.status = status
    shelf.keep_up()
    await shelf.add(CAR)
    await until(lambda: api.refusals > 3)
    assert await shelf.find("car") == [CAR]
    assert str(status) in (await shelf.index.status()).problems[0]

    api.status = None
    await embedded(shelf)
    assert await shelf.find("automobile", k=1) == [CAR]
    assert caplog.text.count("Searching without") == 1
    assert (await shelf.index.status()).problems == ()


async def test_a_wrong_key_is_not_repeated_in_the_log(shelf, api, caplog):
    shelf.configure(embedding=api.settings() | {"api_key": f"{KEY}-mistyped"})
    await shelf.add(CAR)
    await shelf.index.catch_up()
    assert await shelf.find("car") == [CAR]
    assert "401" in caplog.text
    assert KEY not in caplog.text


async def test_an_entry_that_awaits_its_vector_is_not_ranked_down(shelf, api):
    await shelf.add("lunch rota for june")
    await shelf.index.catch_up()
    await shelf.add("lunch rota")
    assert await shelf.find("lunch rota", k=1) == ["lunch rota"]


async def test_filler_leaves_the_score_as_it_was(shelf, api):
    await shelf.add("The wifi password is on the door.", "Please tell reception.")
    await shelf.index.catch_up()
    plain = await shelf.hits("wifi password")
    assert await shelf.hits("Hello, could you please tell me WIFI password? Thanks!") == plain
    assert 0 < plain[0].score <= 1


async def test_similarities_need_an_embedder(shelf, api):
    near, far = await shelf.index.similarities("automobile", ["car", "lunch"])
    assert near == pytest.approx(1) and far < 0.3
    assert await shelf.index.similarities("automobile", []) == []
    assert api.embedded.count("automobile") == 1
    shelf.configure()
    assert await shelf.index.similarities("automobile", ["car"]) is None


async def test_an_exact_code_is_not_crowded_out_by_near_meanings(shelf, api):
    await shelf.add(*(f"car {n}" for n in range(40)), "The boiler shows E4021 when its pressure is low and so on.")
    await shelf.index.catch_up()
    assert any("E4021" in text for text in await shelf.find("automobile automobile E4021", k=5))


async def test_questions_and_passages_get_their_own_prefixes(shelf, api):
    shelf.configure(embedding=api.settings() | {"query_prefix": "ask: ", "passage_prefix": "text: "})
    await shelf.add(CAR)
    await shelf.index.catch_up()
    await shelf.find("automobile")
    assert api.embedded[-2:] == [f"text: {CAR}", "ask: automobile"]
