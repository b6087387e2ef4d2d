"""How a cluster scales, and the CPU that an answer costs each part of it (Linux only). Prints one JSON line.

It starts its own PostgreSQL, found as the tests find it. Run it from the project's root: python bench/cluster.py
"""

import asyncio
import json
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp.test_utils import TestServer
from model_stub import ModelStub
from telegram_stub import TelegramStub

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.postgres import PostgresServer, find_programs
from tests.support.process import Product

MODEL_SECONDS, CONCURRENCY, BACKLOG = 4.0, 4, 48
STEADY_RATE, STEADY_ANSWERS = 10, 150
LEAST_SPEED_UP = 1.8


def cpu_seconds(pids: list[int]) -> float:
    threads = (thread for pid in pids for thread in Path(f"/proc/{pid}/task").glob("*/schedstat"))
    return sum(int(thread.read_text().split()[0]) for thread in threads) / 1e9


@dataclass
class Cluster:
    model: ModelStub
    telegram: TelegramStub
    pids: dict[str, list[int]]

    async def answer(self, chats: range, pause: float = 0.0) -> float:
        """Seconds until each chat has had its answer."""
        began, asked = time.monotonic(), []
        for chat in chats:
            asked.append(self.telegram.ask(chat))
            await asyncio.sleep(pause)
        async with asyncio.timeout(300):
            await asyncio.gather(*(question.answered.wait() for question in asked))
        return time.monotonic() - began


@asynccontextmanager
async def running(postgres: PostgresServer, workers: int) -> AsyncIterator[Cluster]:
    async with AsyncExitStack() as stack:
        model, telegram = ModelStub(), TelegramStub()
        urls = [(await stack.enter_async_context(TestServer(it.app()))).make_url("") for it in (model, telegram)]
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.push_async_callback(product.close)
        channel = {"id": "tg", "type": "telegram", "token": "123456:stub", "base_url": str(urls[1])}
        product.configure(
            database=postgres.new_database(),
            models=[{"name": "main", "base_url": f"{urls[0]}/v1", "model": "stub", "max_concurrency": CONCURRENCY}],
            channels=[channel | {"allow": ["*"], "sends_per_second": 0}],
            chat={"merge_window": 0},
        )
        pids: dict[str, list[int]] = {"gateway": [], "worker": []}
        for role in ("gateway", *["worker"] * workers):
            pids[role].append((await product.serve("--role", role)).process.pid)
        cluster = Cluster(model, telegram, pids)
        await cluster.answer(range(1, 41))
        yield cluster


async def cost(cluster: Cluster, postgres: PostgresServer, chats: range, pause: float) -> dict[str, float]:
    """CPU milliseconds an answer, with a model that answers at once."""
    backends = postgres.execute("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
    parts = cluster.pids | {"database": [pid for (pid,) in backends]}
    before = {part: cpu_seconds(pids) for part, pids in parts.items()}
    seconds = await cluster.answer(chats, pause)
    spent = {part: round((cpu_seconds(pids) - before[part]) * 1000 / len(chats), 1) for part, pids in parts.items()}
    return spent | {"answers_a_second": round(len(chats) / seconds)}


async def measure(postgres: PostgresServer) -> dict[str, object]:
    rates, costs = {}, {}
    for workers in (1, 2):
        async with running(postgres, workers) as cluster:
            if workers == 2:
                steady = range(2000, 2000 + STEADY_ANSWERS)
                costs["cpu_ms_steady"] = await cost(cluster, postgres, steady, 1 / STEADY_RATE)
                costs["cpu_ms_burst"] = await cost(cluster, postgres, range(3000, 3500), 0)
            cluster.model.delay = MODEL_SECONDS
            rates[workers] = round(BACKLOG / await cluster.answer(range(1000, 1000 + BACKLOG)), 2)
    return {"answers_a_second": rates, "speed_up": round(rates[2] / rates[1], 2), **costs}


def main() -> None:
    if (programs := find_programs()) is None:
        sys.exit("PostgreSQL was not found. Put the folder of its programs in YIZHAN_TEST_POSTGRES.")
    with PostgresServer(programs, durable=True) as postgres:
        result = asyncio.run(measure(postgres))
    print(json.dumps(result))
    if result["speed_up"] < LEAST_SPEED_UP:
        sys.exit(f"Two workers were less than {LEAST_SPEED_UP} times as fast as one.")


if __name__ == "__main__":
    main()
