import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.model_server import ModelServer
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.core.readers import OPERATOR
from yizhan.jobs.tables import jobs
from yizhan.plugins.memory.episodes import search_history
from yizhan.plugins.memory.importing import import_history
from yizhan.plugins.memory.tables import facts
from yizhan.search.tables import entries

ZONE = ZoneInfo("Asia/Shanghai")
TALK = [
    ("2026-01-05T09:00:00", "Mel", "What did you name the puppy?"),
    ("2026-01-05T09:00:20", "Kim", "Biscuit!"),
    ("2026-01-20T09:00:00", "Mel", "Went camping by the lake"),
    ("2026-02-10T09:00:00", "Kim", "Went camping by the sea"),
    ("2026-02-20T09:00:00", "Mel", "Went camping by the river"),
    ("2026-03-01T09:00:00", "王芳", "预算已经批下来了"),
]


def as_lines(chat):
    said = ({"id": n, "chat": chat, "sender": who, "text": text, "at": at} for n, (at, who, text) in enumerate(TALK))
    return "".join(json.dumps(line) + "\n" for line in said)


async def test_neighbours_speakers_and_dates_decide_the_order(world):
    await import_history(world.store, world.space.index, as_lines("friends"), ZONE, str)

    async def best(question, k=1):
        now = datetime.fromtimestamp(world.clock.now(), ZONE)
        found = await search_history(world.space.index, world.store, question, ["sim:friends"], OPERATOR, k, now)
        return [int(one.line.key) for one in found]

    assert await best("What is Kim's puppy called?") == [1]
    assert await best("Where did Kim go camping?") == [3]
    assert await best("Where did Mel go camping in January?") == [2]
    assert await best("昨天聊了什么") == [5]
    assert await best("submarines", 5) == []


async def test_imported_history_belongs_to_the_chat_of_that_name_and_is_taken_once(world):
    await import_history(world.store, world.space.index, as_lines("friends"), ZONE, str)
    again = await import_history(world.store, world.space.index, as_lines("friends"), ZONE, str)

    assert (again.added, again.known, again.bad) == (0, len(TALK), {})
    assert "Biscuit" in await world.ada.asks("/memory search puppy", group="friends")
    assert "Biscuit" not in await world.ada.asks("/memory search puppy")


async def test_import_keeps_the_good_lines_and_names_the_bad(product, tmp_path):
    file = tmp_path / "old.jsonl"
    bad = [
        "{oops",
        '{"id": "x", "chat": "friends", "sender": "Mel", "text": "hi", "at": "03/02/2026"}',
        '{"id": 1, "chat": "friends", "sender": "Mel", "text": "another", "at": 1772416800}',
    ]
    file.write_text(as_lines("friends") + "\n".join(bad), encoding="utf-16")

    first = await product.call("history", "import", file)
    found = await product.call("history", "search", "--chat", "friends", "--json", "-k", "2", "-", stdin="puppy\n\n")

    assert first.code == 1 and "Imported 6" in first.out
    assert [line.partition(":")[0] for line in first.err.splitlines()] == ["Line 7", "Line 8", "Line 9"]
    assert [[hit["id"] for hit in line["hits"]] for line in found.lines] == [["0", "1"], []]


async def test_the_operator_can_edit_a_profile_and_forget(world, product, tmp_path):
    file, home = tmp_path / "ada.md", ("--home", world.home.path)
    file.write_text("- I live in Oslo\r\n- I like jazz\r\n", encoding="utf-8-sig")

    saved = await product.call(*home, "memory", "profile", "sim:ada", "--set", file)
    await product.call(*home, "memory", "forget", "sim:ada", "oslo", "--yes")

    assert saved.out == "- I live in Oslo\n- I like jazz\n"
    assert [fact.text for fact in await world.store.read(facts.of_people, ["sim:ada"])] == ["I like jazz"]


@pytest.mark.slow
async def test_a_memory_worker_killed_in_mid_batch_loses_and_doubles_nothing(world, product):
    said = [Event(str(n), "ada", f"on my roof I keep bees, hive {n}") for n in range(3)]
    await world.space.intake.accept("sim", said)
    await world.advance(5)
    drawn = {"message": 1, "text": "Ada keeps bees", "subject": "I", "relation": "keeps", "object": "bees"}
    # The worker runs on the real clock, whatever that says.
    await world.store.write(jobs.move, "index-chat", "sim:ada", 0)
    product.home, product.env["YIZHAN_HOME"] = world.home.path, str(world.home.path)

    async with ModelServer(default=json.dumps({"summary": "Bees.", "facts": [drawn]})) as model:
        memory = {"quiet_minutes": 0, "fade_days": 100_000}
        product.configure(**world.config, models=[model.settings()], memory=memory)
        model.hold()
        worker = await product.serve("--role", "memory")
        await model.wait_for_request(1)
        await worker.kill()
        model.release()
        await product.serve("--role", "memory")
        await model.wait_for_request(2, timeout=90)
        await world.until(lambda: world.store.read_blocking(facts.of_people, ["sim:ada"]))

    sizes = {name: head.size for name, head in (await world.store.read(entries.heads)).items()}
    assert sizes == {"history": 3, "facts": 1, "summaries": 1}
    assert [fact.strength for fact in await world.store.read(facts.of_people, ["sim:ada"])] == [1]


async def test_a_file_of_bad_lines_is_refused_whole_at_the_limit(start_world):
    world = await start_world()
    good = '{"id": 1, "chat": "friends", "sender": "bo", "text": "hello", "at": "2026-01-05"}\r\n \n'
    with pytest.raises(Problem, match=r"more than 1,000 bad lines.*line 3: It is not a JSON object"):
        await import_history(world.store, world.space.index, good + "x\n" * 3_000_000, ZONE, str)
    result = await import_history(world.store, world.space.index, good + "x\n" * 1000, ZONE, str)
    assert (result.added, list(result.bad)) == (1, list(range(3, 1003)))


async def test_imported_history_is_masked_like_any_other(start_world):
    world = await start_world(config={"privacy": {"mask": ["phone"]}})
    line = '{"id": 1, "chat": "friends", "sender": "bo", "text": "the plumber is on 13812345678", "at": "2026-01-05"}'
    await import_history(world.store, world.space.index, line, ZONE, world.space.hooks.masked)

    found = await world.ada.asks("/memory search plumber", group="friends")

    assert "the plumber is on" in found and "13812345678" not in found
