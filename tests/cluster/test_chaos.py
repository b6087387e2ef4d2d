"""Real processes on a real PostgreSQL, killed, frozen and cut off while messages pass through.

CHAOS_MESSAGES is their number, a multiple of 250. CHAOS_SEED picks another order of mishaps,
and CHAOS_REAL_TIMES=1 keeps the product's own time-outs.
"""

import asyncio
import os
import random
import re
import signal
import time
from collections import Counter, defaultdict

import pytest

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.telegram import TelegramPolling
from tests.support.model_server import ModelServer
from yizhan.agent.prompt import END_OF_CONTEXT
from yizhan.cluster.member import processes
from yizhan.core.clock import SystemClock
from yizhan.db.locate import locate

pytestmark = pytest.mark.slow

MESSAGES = int(os.environ.get("CHAOS_MESSAGES", 1000))
CHATS, EACH = 50, MESSAGES // 50
MARK = "(possible repeat)"
MISHAPS = [("kill", "worker"), ("kill", "gateway"), ("freeze", "worker"), ("freeze", "gateway"), ("crash", "database")]
LAUNCHER = ("-m", "yizhan") if os.environ.get("CHAOS_REAL_TIMES") else ("-m", "tests.support.hasty")


def numbers(text):
    return [int(number) for number in re.findall(r"Q(\d+)x", text)]


async def acknowledge(request):
    await asyncio.sleep(0.1)
    return "Got " + " ".join(f"Q{number}x" for number in numbers(request.user_text.rpartition(END_OF_CONTEXT)[2]))


class Chaos:
    def __init__(self, product, postgres, url, telegram):
        self.product, self.postgres, self.url, self.telegram = product, postgres, url, telegram
        self.random = random.Random(int(os.environ.get("CHAOS_SEED", 1)))
        self.servers, self.asked = {}, Counter()

    async def start(self, role):
        server = await self.product.serve("--role", role, launcher=LAUNCHER)
        self.servers[server.process.pid] = server

    async def rows(self, query):
        return await asyncio.to_thread(self.postgres.execute, query.replace("$", "yizhan_main."), self.url)

    async def until_none(self, query):
        while await self.rows(query):
            await asyncio.sleep(0.1)

    async def alive(self):
        found = await asyncio.to_thread(processes, locate(self.product.home, self.url, "main"))
        return {int(each.name.rpartition(":")[2]): each for each in found}

    async def victim(self, role):
        while True:
            for pid, process in (await self.alive()).items():
                if process.roles == role and (role == "worker" or process.owns_channels):
                    return pid
            await asyncio.sleep(0.1)

    async def talk(self, messages):
        for _ in range(messages):
            chat = self.random.choice([chat for chat in range(1, CHATS + 1) if self.asked[chat] < EACH])
            self.asked[chat] += 1
            sender = {"from": {"id": chat, "first_name": "Li"}, "chat": {"id": chat, "type": "private"}}
            await self.telegram.push(self.telegram.message(text=f"about Q{self.asked[chat]}x", **sender))
            await asyncio.sleep(0.01)

    async def strike(self, mishap, role):
        if mishap == "crash":
            await asyncio.to_thread(self.postgres.crash)
            await asyncio.sleep(1)
            await asyncio.to_thread(self.postgres.start)
            return
        pid, running = await self.victim(role), f"FROM $jobs WHERE state = 'running' AND queue = '{role}'"
        # In the middle of something, unless the others are quicker to take it all.
        for _ in range(100):
            if await self.rows(f"SELECT 1 {running}"):
                break
            await asyncio.sleep(0.01)
        process = self.servers[pid].process
        process.send_signal(signal.SIGKILL if mishap == "kill" else signal.SIGSTOP)
        began, held = time.monotonic(), await self.rows(f"SELECT id, epoch {running}")
        replacing = asyncio.create_task(self.start(role) if mishap == "kill" else asyncio.sleep(0))
        while pid in await self.alive() or {*held} & {*await self.rows(f"SELECT id, epoch {running}")}:
            await asyncio.sleep(0.1)
        print(f"{mishap} {role}: its work moved on after {time.monotonic() - began:.1f} s")
        if mishap == "freeze":
            process.send_signal(signal.SIGCONT)
        await replacing


@pytest.mark.timeout(300 + MESSAGES // 10)
async def test_nothing_is_lost_doubled_or_misordered(product, postgres, url, tmp_path):
    telegram = TelegramPolling(Surroundings(SystemClock(), tmp_path, None))
    channel = {"id": "tg", "allow": ["*"], "sends_per_second": 0, **await telegram.start()}
    async with ModelServer(default=acknowledge) as model:
        unlimited = {"chat": {"merge_window": 0}, "screening": {"per_minute": 0}}
        product.configure(database=url, models=[model.settings()], channels=[channel], **unlimited)
        chaos = Chaos(product, postgres, url, telegram)
        await asyncio.gather(*map(chaos.start, ["worker", "gateway"] * 2))
        for mishap in chaos.random.sample(MISHAPS, len(MISHAPS)):
            await chaos.talk(50)
            await asyncio.gather(chaos.talk(CHATS * EACH // len(MISHAPS) - 50), chaos.strike(*mishap))
            while telegram.unacknowledged:
                await asyncio.sleep(0.1)
        await chaos.until_none("SELECT 1 FROM $messages WHERE state IN ('waiting', 'queued', 'sending')")
        await chaos.until_none("SELECT 1 FROM yizhanengine_main.procrastinate_events")
        await product.close()
    await telegram.stop()

    stored, shown = defaultdict(list), defaultdict(list)
    for chat, text in await chaos.rows("SELECT chat, text FROM $messages WHERE role = 'assistant' ORDER BY id"):
        stored[chat.removeprefix("tg:")] += numbers(text)
    copies = defaultdict(list)
    for sent in telegram.sent:
        copies[sent.chat, tuple(numbers(sent.text))].append(sent.text)
        shown[sent.chat] += [number for number in numbers(sent.text) if number not in shown[sent.chat]]
    repeated = [texts for texts in copies.values() if len(texts) > 1]
    print(f"{MESSAGES} messages, {len(copies)} replies, {len(repeated)} repeated")

    assert stored == shown == {str(chat): list(range(1, EACH + 1)) for chat in range(1, CHATS + 1)}
    assert all(sum(MARK not in text for text in texts) <= 1 for texts in repeated)
    # A chat has one send in flight at most, and three mishaps can cut one off.
    assert max(Counter(chat for (chat, _), texts in copies.items() for _ in texts[1:]).values(), default=0) <= 3
    assert await chaos.rows("SELECT kind, error FROM $jobs WHERE state = 'failed'") == []
