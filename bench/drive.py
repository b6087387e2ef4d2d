"""Measure a chat bot from the outside and print one JSON line per scenario (Linux only).

COMMAND is a shell command that runs the bot in the foreground. Its environment has
BOT_STATE_DIR (empty when a scenario begins, kept across restarts within it),
BOT_MODEL_URL (an OpenAI-compatible base URL) and BOT_TELEGRAM_URL (a Bot API root).
"""

from __future__ import annotations

import argparse
import asyncio
import contextlib
import json
import math
import os
import signal
import statistics
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from aiohttp import web
from model_stub import ModelStub
from telegram_stub import Question, TelegramStub

Result = dict[str, Any]

WARM_UP_CHAT = 999
FIRST_CHAT = 1000
START_SECONDS = 60.0


class Bot:
    """The process under test, together with its descendants."""

    def __init__(self, command: str, env: dict[str, str], log: IO[bytes]) -> None:
        self._command, self._env, self._log = command, env, log
        self._process: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        self._process = await asyncio.create_subprocess_shell(
            self._command,
            env=self._env,
            stdin=asyncio.subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,
        )

    async def kill(self) -> None:
        for pid in self._tree():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        if self._process:
            await self._process.wait()
        self._process = None

    def cpu_seconds(self) -> float:
        ticks = sum(int(value) for stat in self._tree().values() for value in stat[11:15])
        return ticks / os.sysconf("SC_CLK_TCK")

    def rss_mib(self) -> float:
        pages = sum(int(stat[21]) for stat in self._tree().values())
        return round(pages * os.sysconf("SC_PAGE_SIZE") / 2**20, 1)

    def peak_mib(self) -> float:
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in self._tree())
        return sum(int(status.partition("VmHWM:")[2].split()[0]) for status in statuses) / 1024

    def _tree(self) -> dict[int, list[str]]:
        """The fields of /proc/PID/stat after the command name, for each process of the bot."""
        if self._process is None:
            return {}
        stats: dict[int, list[str]] = {}
        for path in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                stats[int(path.name)] = (path / "stat").read_text().rpartition(")")[2].split()
        members = [pid for pid, stat in stats.items() if int(stat[3]) == self._process.pid]
        for parent in members:
            members.extend([pid for pid, stat in stats.items() if int(stat[1]) == parent and pid not in members])
        return {pid: stats[pid] for pid in members}


@dataclass
class Rig:
    bot: Bot
    model: ModelStub
    telegram: TelegramStub

    async def boot(self) -> float:
        """Start the bot and return the seconds until its first reply."""
        began = time.monotonic()
        self.telegram.polled.clear()
        await self.bot.start()
        async with asyncio.timeout(START_SECONDS):
            await self.telegram.polled.wait()
            await self.telegram.ask(WARM_UP_CHAT).answered.wait()
        return time.monotonic() - began

    async def ready(self, model_delay: float = 0.0) -> None:
        await self.boot()
        await asyncio.sleep(1)
        self.model.calls.clear()
        self.model.delay = model_delay

    async def trickle(self, chats: range, per_second: float) -> list[Question]:
        """One message from each chat, at a steady rate."""
        began, asked = time.monotonic(), []
        for index, chat in enumerate(chats):
            asked.append(self.telegram.ask(chat))
            await asyncio.sleep(began + (index + 1) / per_second - time.monotonic())
        return asked

    async def converse(self, chat: int, turns: int, deadline: float, pause: float = 0.0) -> list[Question]:
        """Send each message once the one before it is answered."""
        asked = []
        for _ in range(turns):
            asked.append(self.telegram.ask(chat))
            if not await settle(asked[-1:], deadline - time.monotonic()):
                break
            await asyncio.sleep(pause)
        return asked

    def tally(self, asked: Sequence[Question]) -> Result:
        missing = [question for question in asked if not question.answer_ids]
        notices = [self.telegram.notices[q.chat][0] for q in missing if q.chat in self.telegram.notices]
        return {
            "asked": len(asked),
            "unanswered": len(missing),
            "unanswered_with_notice": len(notices),
            "duplicated": sum(len(question.answer_ids) > 1 for question in asked),
            "misrouted": self.telegram.misrouted,
            "model_calls": len(self.model.calls),
            **({"notice": notices[0][:160]} if notices else {}),
        }


async def settle(asked: Sequence[Question], seconds: float) -> bool:
    """Wait for every answer, but no longer than this."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            for question in asked:
                await question.answered.wait()
    return all(question.answer_ids for question in asked)


def chats(count: int) -> range:
    return range(FIRST_CHAT, FIRST_CHAT + count)


def waits(asked: Sequence[Question]) -> Result:
    """Nearest-rank percentiles of the time to an answer, over the answered messages."""
    times = sorted(q.answered_at - q.asked_at for q in asked if q.answered_at is not None)
    shares = {"p50_ms": 0.5, "p99_ms": 0.99} if times else {}
    return {name: round(1000 * times[math.ceil(share * len(times)) - 1], 1) for name, share in shares.items()}


class Meter:
    """Wall and CPU time from construction to ``read``."""

    def __init__(self, bot: Bot) -> None:
        self._bot, self._cpu = bot, bot.cpu_seconds()
        self._wall, self._own = time.monotonic(), time.process_time()

    def read(self, asked: Sequence[Question]) -> Result:
        wall, own = time.monotonic() - self._wall, time.process_time() - self._own
        cpu = self._bot.cpu_seconds() - self._cpu
        answered = sum(bool(question.answer_ids) for question in asked)
        return {
            "wall_s": round(wall, 2),
            "cpu_s": round(cpu, 2),
            "answers_per_s": round(answered / wall, 1),
            "cpu_ms_per_answer": round(1000 * cpu / answered, 2) if answered else None,
            "rss_mib": self._bot.rss_mib(),
            "harness_cpu_s": round(own, 2),
            **waits(asked),
        }


async def cold(rig: Rig) -> Result:
    """Process start to first reply: once on empty state, then three restarts."""
    walls, cpus = [], []
    for _ in range(4):
        walls.append(round(await rig.boot(), 2))
        cpus.append(round(rig.bot.cpu_seconds(), 2))
        await asyncio.sleep(0.5)
        await rig.bot.kill()
    return {"first_run_s": walls[0], "restart_median_s": statistics.median(walls[1:]), "wall_s": walls, "cpu_s": cpus}


async def idle(rig: Rig) -> Result:
    """Memory after the first reply and five quiet seconds."""
    await rig.ready()
    cpu = rig.bot.cpu_seconds()
    await asyncio.sleep(5)
    return {"rss_mib": rig.bot.rss_mib(), "cpu_s": round(rig.bot.cpu_seconds() - cpu, 2)}


async def latency(rig: Rig) -> Result:
    """One message at a time to an instant model: 10 chats of 10 turns, 50 ms apart."""
    await rig.ready()
    meter, deadline = Meter(rig.bot), time.monotonic() + 60
    asked = [question for chat in chats(10) for question in await rig.converse(chat, 10, deadline, pause=0.05)]
    return meter.read(asked) | rig.tally(asked)


async def throughput(rig: Rig) -> Result:
    """200 chats of 10 turns at once, instant model, each chat waiting for its reply."""
    await rig.ready()
    meter, deadline = Meter(rig.bot), time.monotonic() + 140
    talks = await asyncio.gather(*(rig.converse(chat, 10, deadline) for chat in chats(200)))
    asked = [question for talk in talks for question in talk]
    return meter.read(asked) | rig.tally(asked)


async def burst(rig: Rig) -> Result:
    """500 chats write at the same moment to a 2 s model."""
    await rig.ready(model_delay=2)
    meter = Meter(rig.bot)
    asked = [rig.telegram.ask(chat) for chat in chats(500)]
    await settle(asked, 100)
    last = max((q.answered_at - asked[0].asked_at for q in asked if q.answered_at), default=0.0)
    extra = {"last_answer_s": round(last, 2), "peak_model_concurrency": rig.model.peak_active}
    return extra | meter.read(asked) | rig.tally(asked)


async def crash(rig: Rig) -> Result:
    """200 chats write at 20 a second to a 2 s model; SIGKILL and restart after the first 100."""
    await rig.ready(model_delay=2)
    before = await rig.trickle(chats(200)[:100], 20)
    await rig.bot.kill()
    in_flight = sum(q.update_id < rig.telegram.confirmed_below and not q.answer_ids for q in before)
    after, _ = await asyncio.gather(rig.trickle(chats(200)[100:], 20), rig.boot())
    await settle(before + after, 25)
    await asyncio.sleep(3)
    result = rig.tally(before + after)
    lost = [question for question in before + after if not question.answer_ids]
    await settle([rig.telegram.ask(question.chat) for question in lost], 20)
    return result | {
        "in_flight_at_kill": in_flight,
        "unanswered_sent_after_kill": sum(question in lost for question in after),
        "answered_once_user_wrote_again": sum(bool(question.answer_ids) for question in lost),
    }


async def outage(rig: Rig) -> Result:
    """The model fails for 20 s while 40 chats write, two a second; then 40 s to catch up."""
    await rig.ready()
    rig.model.fail_for(20)
    asked = await rig.trickle(chats(40), 2)
    await settle(asked, 40)
    await asyncio.sleep(1)
    return rig.tally(asked) | waits(asked) | {"model_refusals": rig.model.refused}


async def flood(rig: Rig) -> Result:
    """The platform refuses sends for 8 s while 20 chats write; then 20 s to catch up."""
    await rig.ready()
    rig.telegram.limit_sends_for(8)
    asked = await rig.trickle(chats(20), 10)
    await settle(asked, 26)
    await asyncio.sleep(1)
    return rig.tally(asked) | waits(asked) | {"send_refusals": rig.telegram.refused}


async def prompt(rig: Rig) -> Result:
    """One chat of 30 turns, spread over more than a minute so that a clock in the prompt moves."""
    await rig.ready()
    asked = await rig.converse(FIRST_CHAT, 30, time.monotonic() + 120, pause=2.1)
    calls = [call for call in rig.model.calls if call.chat == FIRST_CHAT]
    later = calls[1:]
    if not later:
        return rig.tally(asked)
    return rig.tally(asked) | {
        "tools": calls[0].tools,
        "first_prompt_bytes": calls[0].prompt_bytes,
        "last_prompt_bytes": calls[-1].prompt_bytes,
        "mean_prompt_bytes": round(statistics.mean(call.prompt_bytes for call in calls)),
        "mean_body_bytes": round(statistics.mean(call.body_bytes for call in calls)),
        "mean_unshared_bytes": round(statistics.mean(call.prompt_bytes - call.shared_bytes for call in later)),
        "shared_prefix_ratio": round(sum(c.shared_bytes for c in later) / sum(c.prompt_bytes for c in later), 4),
        "worst_shared_prefix_ratio": round(min(c.shared_bytes / c.prompt_bytes for c in later), 4),
        "append_only_turns": sum(call.shared_bytes == call.previous_bytes for call in later),
    }


SCENARIOS: dict[str, Callable[[Rig], Awaitable[Result]]] = {
    scenario.__name__: scenario for scenario in (cold, idle, latency, throughput, burst, crash, outage, flood, prompt)
}


async def serve(stack: contextlib.AsyncExitStack, app: web.Application) -> str:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1, handler_cancellation=True)
    await runner.setup()
    stack.push_async_callback(runner.cleanup)
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=2048).start()
    return f"http://127.0.0.1:{runner.addresses[0][1]}"


async def run(name: str, command: str, log: IO[bytes]) -> Result:
    model, telegram = ModelStub(), TelegramStub()
    async with contextlib.AsyncExitStack() as stack:
        env = os.environ | {
            "BOT_STATE_DIR": stack.enter_context(tempfile.TemporaryDirectory(prefix="bot-state-")),
            "BOT_MODEL_URL": await serve(stack, model.app()) + "/v1",
            "BOT_TELEGRAM_URL": await serve(stack, telegram.app()),
        }
        bot = Bot(command, env, log)
        stack.push_async_callback(bot.kill)
        try:
            return await SCENARIOS[name](Rig(bot, model, telegram))
        except TimeoutError:
            return {"error": f"no reply within {START_SECONDS:.0f} s of starting", "methods": telegram.methods}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", metavar="COMMAND")
    parser.add_argument("--label", default="bot", help="name to print with each result")
    parser.add_argument("--log", default=os.devnull, help="file to append the bot's output to")
    parser.add_argument("--scenario", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    options = parser.parse_args()
    failed = False
    with Path(options.log).open("ab") as log:
        for name in options.scenario:
            result = asyncio.run(run(name, options.command, log))
            failed |= "error" in result
            line = {"bot": options.label, "scenario": name, **result, "load_average": round(os.getloadavg()[0], 2)}
            print(json.dumps(line, ensure_ascii=False), flush=True)
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
