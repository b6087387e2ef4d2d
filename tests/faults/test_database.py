"""A full or locked SQLite database, under the whole product."""

import asyncio
import resource
import sqlite3
import sys
from contextlib import closing

import aiohttp
import pytest

from tests.support.channels.contract import until
from yizhan.db.database import DatabaseDown
from yizhan.db.probe import check_recovered
from yizhan.jobs.supervision import cancel_all
from yizhan.web.health import FRESH_FOR

RULES = [{"match": "contains", "pattern": "wifi", "reply": "Guest-5G"}]


@pytest.fixture
async def world(start_world, telegram, monkeypatch):
    """Its owner is on Telegram."""
    for name in ("jobs.job.DATABASE_RETRY", "app.alarm.LOOK_EVERY", "db.database.LOCK_WAIT_SECONDS"):
        monkeypatch.setattr(f"yizhan.{name}", 0.02)
    people = {"owners": [f"tg:{telegram.user}"]}
    return await start_world(config={"database": None, "rules": RULES, "channels": [telegram.config], "people": people})


def outside(world):
    return closing(sqlite3.connect(world.store.database.file, isolation_level=None, check_same_thread=False))


async def test_with_no_room_nothing_is_acknowledged_and_the_owner_is_told(world, telegram):
    await world.store.write(lambda db: db.control("PRAGMA max_page_count = 1"))
    await telegram.say("wifi? " + "please " * 2000)
    await until(lambda: telegram.sent)
    assert "Free some disk space" in telegram.sent[0].text
    assert telegram.unacknowledged == 1
    assert "Free some disk space" in (await world.failed_checks())["database main"]
    with pytest.raises(DatabaseDown, match="full"):
        await check_recovered(world.store, 5)

    await world.store.write(lambda db: db.control("PRAGMA max_page_count = 100000"))
    await until(lambda: not telegram.unacknowledged and not world.store.failure)
    await world.advance(5)
    assert [sent.text for sent in telegram.sent[1:]] == ["Guest-5G"]


async def test_a_lock_taken_during_a_send_neither_loses_nor_repeats_it(world, telegram, monkeypatch):
    with outside(world) as other:
        channel = world.runtime.channels.get("sim")
        send = channel.send

        async def send_then_lock(reply):
            await send(reply)
            await asyncio.to_thread(other.execute, "BEGIN IMMEDIATE")

        world.runtime.channels.attach(
            "sim", type("Locking", (), {"limits": channel.limits, "send": staticmethod(send_then_lock)})()
        )
        await world.ada.says("wifi?")
        world.clock.time += 5
        running = [world.in_background(each.run_forever()) for each in world.server.dispatchers]
        await until(lambda: telegram.sent)
        assert "Close whatever other program" in telegram.sent[0].text
        assert "Close whatever other program" in (await world.failed_checks())["database main"]
    await cancel_all(running)
    await world.advance(60)
    assert (world.ada.received, await world.dead_letters()) == (["Guest-5G"], [])


async def test_a_space_that_cannot_be_opened_does_not_stop_the_others(world, telegram, caplog):
    await world.stop()
    world.config["channels"] = [telegram.config | {"space": "club"}]
    world.home.space_folder("club").mkdir()
    (world.home.space_folder("club") / "yizhan.db").write_bytes(b"rubbish" * 1000)
    await world.start()
    await telegram.say("wifi?")
    assert await world.ada.asks("wifi?") == "Guest-5G"
    assert "The space club is not served" in caplog.text
    assert (list(await world.failed_checks()), telegram.unacknowledged) == (["database club", "channel tg"], 1)


async def test_a_mistake_in_one_statement_is_no_outage(world):
    with pytest.raises(sqlite3.OperationalError):
        await world.store.write(lambda db: db.control("SELECT * FROM nowhere"))
    assert world.store.failure is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="prlimit is Linux's")
async def test_a_real_server_outlasts_a_disk_that_takes_no_writes(product, telegram):
    owners = {"owners": [f"tg:{telegram.user}"]}
    product.configure(channels=[telegram.config], rules=RULES, chat={"merge_window": 0}, people=owners)
    server = await product.serve()
    await server.logs("tg is connected")
    address = (await server.logs(r"http://127\.0\.0\.1:\d+"))[0]
    pid, unlimited = server.process.pid, resource.getrlimit(resource.RLIMIT_FSIZE)

    resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, unlimited[1]))
    await telegram.say("wifi?")
    await server.logs("ERROR The database failed: .* Check the disk")
    await until(lambda: telegram.sent)
    assert telegram.unacknowledged == 1
    async with aiohttp.request("GET", f"{address}/healthz") as health:
        assert (health.status, await health.json()) == (503, {"status": "failing"})

    resource.prlimit(pid, resource.RLIMIT_FSIZE, unlimited)
    await until(lambda: len(telegram.sent) > 1 and not telegram.unacknowledged, 60)
    assert [sent.text for sent in telegram.sent[1:]] == ["Guest-5G"]
    await asyncio.sleep(FRESH_FOR)
    async with aiohttp.request("GET", f"{address}/healthz") as health:
        assert health.status == 200
