"""A page of the database is really overwritten, under the whole product."""

import asyncio
import sqlite3
from contextlib import closing, suppress

import aiohttp
import pytest

from tests.support.channels.contract import until
from yizhan.app.alarm import RECHECK_DAMAGE_EVERY, STUCK_AFTER
from yizhan.app.doctor import run_checks
from yizhan.app.web import serve_web
from yizhan.db.database import DatabaseDamaged
from yizhan.jobs import work
from yizhan.pipeline.scrubbing import SweepFiles
from yizhan.web.health import FRESH_FOR, OVERDUE

RULES = [{"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}]
FAILING = (503, {"status": "failing"})


@pytest.fixture
async def world(start_world, telegram, monkeypatch):
    """Its owner is on Telegram."""
    monkeypatch.setattr("yizhan.app.alarm.LOOK_EVERY", 0.02)
    people, channel = {"owners": [f"tg:{telegram.user}"]}, telegram.config | {"allow": []}
    return await start_world(config={"rules": RULES, "channels": [channel], "people": people, "web": {"port": 0}})


@pytest.fixture
async def damage(world, request):
    """Overwrites the first page of a table or an index, by default while nothing runs. Returns what puts it back."""

    def locate(name):
        if world.store.database.shared:
            server, url = request.getfixturevalue("postgres"), world.config["database"]
            server.execute("CHECKPOINT")
            path = f"current_setting('data_directory') || '/' || pg_relation_filepath('yizhan_main.{name}')"
            [(file,)] = server.execute(f"SELECT {path}", url)
            server.crash()
            server.start()  # With nothing left in its cache.
            return file, 0, 8192
        with closing(sqlite3.connect(world.store.database.file)) as db:
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
            [(page, size)] = db.execute(query, [name])
        return world.store.database.file, (page - 1) * size, size

    def replace_bytes(file, offset, data):
        with open(file, "r+b") as raw:  # noqa: PTH123
            raw.seek(offset)
            old = raw.read(len(data))
            raw.seek(offset)
            raw.write(data)
        return old

    async def overwrite(name, *, restart=True):
        if restart:
            await world.stop()
        file, offset, size = locate(name)
        old = replace_bytes(file, offset, b"\xff" * size)
        if restart:
            await world.start()
        return lambda: replace_bytes(file, offset, old)

    if request.config.getoption("--postgres"):
        request.getfixturevalue("postgres")
    return overwrite


async def health(world):
    async with serve_web(world.runtime) as host, aiohttp.request("GET", f"{host.address}/healthz") as response:
        return response.status, await response.json()


@pytest.mark.parametrize("page", ["traces", "rule_hits", "messages", "chats", "jobs"])
async def test_the_asker_and_the_owner_are_told_whichever_page_it_is(world, telegram, damage, page):
    await world.bo.asks("wifi?")
    await world.ada.says("wifi?")
    await world.hana.says("lunch, anyone?", group="ops")
    await damage(page)
    with suppress(DatabaseDamaged):
        await world.advance(5)
    await until(lambda: telegram.sent)
    world.clock.move_to(world.clock.now() + STUCK_AFTER)
    await until(lambda: world.ada.received)

    assert ["yizhan restore" in sent.text for sent in telegram.sent] == [True]
    assert ["Something went wrong on my side" in text for text in world.ada.received] == [True]
    assert world.received("ops") == []
    assert await health(world) == FAILING
    if page != "jobs":
        assert ("turn", "sim:ada") in [(dead.kind, dead.payload.get("chat")) for dead in await world.dead_letters()]


@pytest.mark.slow
@pytest.mark.parametrize("page", ["traces", "rule_hits"])
async def test_damage_that_a_worker_finds_is_told_by_the_gateway(world, telegram, damage, page):
    await world.bo.asks("wifi?")
    await damage(page)
    await world.run_in_real_time(["gateway"], ["worker", "memory"])
    await world.ada.says("wifi?")
    await until(lambda: telegram.sent and world.ada.received, 15)

    assert ["yizhan restore" in sent.text for sent in telegram.sent] == [True]
    assert ["Something went wrong on my side" in text for text in world.ada.received] == [True]
    assert [dead.kind for dead in await world.dead_letters()] == ["turn"]


@pytest.mark.slow
async def test_damage_that_only_the_engine_meets_is_told(world, telegram, damage, frequent_polls, monkeypatch):
    if not world.store.database.shared:
        pytest.skip("The engine runs on PostgreSQL.")
    monkeypatch.setattr("yizhan.app.alarm.RETRY_AFTER", 0.1)  # The channel is away while the database restarts.
    await world.store.write(work.add, SweepFiles(), world.clock.now(), due=world.clock.now() + 60)
    await world.run_in_real_time()
    await world.bo.says("wifi?")
    await until(lambda: world.bo.received, 15)
    await asyncio.sleep(0.5)  # For the send's last write.
    await damage("jobs", restart=False)
    world.clock.move_to(world.clock.now() + 60)
    await until(lambda: telegram.sent, 15)
    assert "yizhan restore" in telegram.sent[0].text and "SELECT" not in telegram.sent[0].text


async def test_chats_that_do_not_need_the_page_are_answered_meanwhile(world, damage):
    await world.bo.asks("wifi?")
    people = [world.person(f"p{n}") for n in range(20)]
    for n, person in enumerate(people):
        await person.says("wifi?" if n % 4 == 0 else "hello")
    await damage("rule_hits")
    await world.advance(5)
    heard = [["Something went wrong" in text for text in person.received] for person in people]
    assert (heard, len(await world.dead_letters())) == ([[n % 4 == 0] for n in range(20)], 5)


async def test_a_message_that_cannot_be_stored_is_not_acknowledged_and_only_a_stranger_hears_nothing(
    world, telegram, damage
):
    await world.bo.asks("wifi?")
    await damage("messages")
    stranger = {"id": 777, "is_bot": False, "first_name": "Eve"}
    await telegram.push(telegram.message(text="hi", chat={"id": 777, "type": "private"}) | {"from": stranger})
    await telegram.say("wifi?")
    await until(lambda: len(telegram.sent) == 2)
    assert ({sent.chat for sent in telegram.sent}, telegram.unacknowledged) == ({telegram.user}, 2)


async def test_health_remembers_damage_over_a_restart_and_recovers_when_it_is_gone(world, telegram, damage):
    await world.bo.asks("wifi?")
    await world.ada.says("wifi?")
    put_back = await damage("rule_hits")
    await world.advance(5)
    await until(lambda: telegram.sent)
    await world.restart()
    assert await health(world) == FAILING
    if not world.store.database.shared:
        assert ["yizhan restore" in f.text async for f in run_checks(world.runtime) if f.state == "failed"] == [True]
    await until(lambda: len(telegram.sent) == 2)

    put_back()
    async with asyncio.timeout(30):
        while world.store.failure:  # The check that was under way may have read the page before it was put back.
            world.clock.move_to(world.clock.now() + RECHECK_DAMAGE_EVERY)
            await asyncio.sleep(0.2)
    assert await health(world) == (200, {"status": "ok"})
    [dead] = await world.dead_letters()
    await world.store.write(work.replay, dead.id, world.clock.now())
    await world.advance(5)
    assert world.ada.received[-1] == "Guest-5G"


async def test_health_fails_while_a_message_waits_and_nothing_is_done(world):
    await world.ada.says("wifi?")
    assert (await health(world))[0] == 200
    world.clock.move_to(world.clock.now() + OVERDUE + FRESH_FOR)
    assert await health(world) == FAILING
    await world.settle()
    assert (await health(world))[0] == 200
