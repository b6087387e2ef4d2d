"""How a cluster's rate grows with its workers when the database is some way off. Linux only.

A gateway and the workers reach a durable PostgreSQL through a proxy that delays each direction. Many chats each wait
for their reply before they ask again, and the model answers at once. It prints a JSON line for each delay and number
of workers. Where `cores_used` nears the machine's cores, the machine was the limit.

It starts its own PostgreSQL, found as the tests find it. Run it from the project's root: python bench/cluster.py
"""

import argparse
import asyncio
import json
import sys
import tempfile
import time
from contextlib import AsyncExitStack, closing, suppress
from dataclasses import dataclass
from pathlib import Path

import uvloop
from aiohttp.test_utils import TestServer
from model_stub import ModelStub
from telegram_stub import TelegramStub

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.support.postgres import PostgresServer, find_programs
from tests.support.process import Product

PATIENCE = 300


@dataclass
class Distance:
    """A proxy that delays what passes, and counts each time that the database answers."""

    port: int
    seconds: float
    round_trips: int = 0

    async def serve(self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter) -> None:
        from_server, to_server = await asyncio.open_connection("127.0.0.1", self.port)
        last = to_client

        async def carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
            nonlocal last
            with closing(sink), suppress(ConnectionError):
                while data := await source.read(1 << 20):
                    self.round_trips += last is to_server and sink is to_client
                    last = sink
                    await asyncio.sleep(self.seconds)
                    sink.write(data)

        await asyncio.gather(carry(from_client, to_server), carry(from_server, to_client))


def cpu_seconds(pids: list[int]) -> float:
    total = 0
    for thread in (thread for pid in pids for thread in Path(f"/proc/{pid}/task").glob("*/schedstat")):
        with suppress(OSError):
            total += int(thread.read_text().split()[0])
    return total / 1e9


async def converse(telegram: TelegramStub, chats: int, turns: int) -> None:
    async def chat(number: int) -> None:
        for _ in range(turns):
            await asyncio.wait_for(telegram.ask(number).answered.wait(), PATIENCE)

    await asyncio.gather(*map(chat, range(1, chats + 1)))


async def measure(postgres: PostgresServer, delay_ms: float, workers: int, chats: int, turns: int) -> dict[str, object]:
    async with AsyncExitStack() as stack:
        distance, telegram = Distance(postgres.port, delay_ms / 1000), TelegramStub()
        stack.callback((proxy := await asyncio.start_server(distance.serve, "127.0.0.1", 0)).close)
        urls = [(await stack.enter_async_context(TestServer(it.app()))).make_url("") for it in (ModelStub(), telegram)]
        product = Product(Path(stack.enter_context(tempfile.TemporaryDirectory())))
        stack.push_async_callback(product.close)
        channel = {"id": "tg", "type": "telegram", "token": "123456:stub", "base_url": str(urls[1])}
        product.configure(
            database=postgres.new_database().replace(f":{postgres.port}/", f":{proxy.sockets[0].getsockname()[1]}/"),
            models=[{"name": "main", "base_url": f"{urls[0]}/v1", "model": "stub", "max_concurrency": chats}],
            channels=[channel | {"allow": ["*"], "sends_per_second": 0}],
            chat={"merge_window": 0},
        )
        pids: dict[str, list[int]] = {"gateway": [], "worker": []}
        for role in ("gateway", *["worker"] * workers):
            pids[role].append((await product.serve("--role", role)).process.pid)
        await converse(telegram, chats, 1)
        backends = postgres.execute("SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
        pids["database"] = [pid for (pid,) in backends]
        before = {part: cpu_seconds(each) for part, each in pids.items()}
        began, own, trips = time.monotonic(), time.process_time(), distance.round_trips
        await converse(telegram, chats, turns)
        seconds, answers = time.monotonic() - began, chats * turns
        spent = {part: cpu_seconds(each) - before[part] for part, each in pids.items()}
        return {
            "delay_ms": delay_ms,
            "workers": workers,
            "answers_a_second": round(answers / seconds, 1),
            "round_trips": round((distance.round_trips - trips) / answers, 1),
            "cpu_ms": {part: round(cpu * 1000 / answers, 1) for part, cpu in spent.items()},
            "cores_used": round((sum(spent.values()) + time.process_time() - own) / seconds, 2),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay-ms", type=float, nargs="+", default=[2, 10], help="added in each direction")
    parser.add_argument("--workers", type=int, nargs="+", default=[1, 2, 3])
    parser.add_argument("--chats", type=int, default=200)
    parser.add_argument("--turns", type=int, default=4, help="in each chat, after one to warm up")
    options = parser.parse_args()
    if (programs := find_programs()) is None:
        sys.exit("PostgreSQL was not found. Put the folder of its programs in YIZHAN_TEST_POSTGRES.")
    with PostgresServer(programs, durable=True) as postgres:
        for delay_ms in options.delay_ms:
            for workers in options.workers:
                result = uvloop.run(measure(postgres, delay_ms, workers, options.chats, options.turns))
                print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
