"""Talk to one server for 20 minutes, and watch its memory, tasks, threads and descriptors (Linux only).

    python bench/soak.py [--minutes 20]

Twenty messages come each second: half from 100 regular chats, and half from chats that never write again. In every
minute the model fails for 3 s, the platform refuses sends for 3 s, and the config is edited. The server is read at the
end of each minute, once all is answered. Exits 1 if a message goes unanswered or is answered twice, or if the last
quarter's readings are above the third's. The first half is for caches to fill and background work to begin. So that all
of it has begun by then, chats count as quiet after 15 s and not 5 minutes, and their histories are soon full.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import aiohttp
from drive import FIRST_CHAT, Bot, Rig, serve, settle
from model_stub import ModelStub
from telegram_stub import TelegramStub

PER_SECOND, REGULARS = 20, 100
SOONER = {"memory": {"quiet_minutes": 0.25}, "agent": {"history_tokens": 400}}
MOST_GROWTH = {"MiB": 1.03, "tasks": 1.1, "threads": 1.1, "descriptors": 1.1}
METRICS = {"MiB": "process_resident_memory_bytes", "tasks": "yizhan_tasks", "threads": "yizhan_threads"}
METRICS["descriptors"] = "process_open_fds"


async def one_minute(rig: Rig, chats, config: Path) -> bool:
    asked = await rig.trickle(itertools.islice(chats, 15 * PER_SECOND), PER_SECOND)
    rig.model.fail_for(3)
    asked += await rig.trickle(itertools.islice(chats, 15 * PER_SECOND), PER_SECOND)
    rig.telegram.limit_sends_for(3)
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"rules": [{"pattern": asked[0].marker, "reply": "x"}]})
    )
    asked += await rig.trickle(itertools.islice(chats, 27 * PER_SECOND), PER_SECOND)
    await settle(asked, 60)
    await asyncio.sleep(3)
    return all(len(question.answer_ids) == 1 for question in asked)


async def read(client: aiohttp.ClientSession) -> dict[str, float]:
    async with client.get("/metrics", raise_for_status=True) as response:
        text = await response.text()
    found = {name: float(re.search(rf"^{metric} (.+)", text, re.MULTILINE)[1]) for name, metric in METRICS.items()}
    return found | {"MiB": found["MiB"] / 2**20}


async def soak(home: Path, minutes: int) -> bool:
    model, telegram = ModelStub(), TelegramStub()
    async with contextlib.AsyncExitStack() as stack:
        env = os.environ | {
            "BOT_STATE_DIR": str(home),
            "BOT_CONFIG": json.dumps(SOONER),
            "BOT_MODEL_URL": await serve(stack, model.app()) + "/v1",
            "BOT_TELEGRAM_URL": await serve(stack, telegram.app()),
        }
        start = shlex.join([sys.executable, str(Path(__file__).with_name("start_yizhan.py"))])
        bot = Bot(f"exec {start}", env, stack.enter_context((home / "log").open("ab")))
        stack.push_async_callback(bot.kill)
        rig = Rig(bot, model, telegram)
        await rig.ready(model_delay=0.2)
        address = re.search(r"web server is at (\S+)", (home / "log").read_text())[1]
        command = [sys.executable, "-m", "yizhan", "account", "token", "owner", "--home", home]
        headers = {"Authorization": f"Bearer {subprocess.check_output(command, text=True).strip()}"}
        client = await stack.enter_async_context(aiohttp.ClientSession(address, headers=headers))
        regulars, strangers = (
            itertools.cycle(range(FIRST_CHAT, FIRST_CHAT + REGULARS)),
            itertools.count(10 * FIRST_CHAT),
        )
        chats = itertools.chain.from_iterable(zip(regulars, strangers, strict=False))
        readings, answered = [], True
        print("minute", *(f"{name:>12}" for name in METRICS))
        for minute in range(1, minutes + 1):
            answered &= await one_minute(rig, chats, home / "config.yaml")
            readings.append(await read(client))
            print(f"{minute:6}", *(f"{value:12.1f}" for value in readings[-1].values()), flush=True)
    quarter, grown = minutes // 4, []
    for name, most in MOST_GROWTH.items():
        values = [reading[name] for reading in readings]
        before, after = statistics.median(values[-2 * quarter : -quarter]), statistics.median(values[-quarter:])
        print(f"{name}: {before:.1f} in the third quarter, {after:.1f} in the last")
        grown += [name] * (after > most * before)
    print("Every message was answered once." if answered else "A message was unanswered, or answered twice.")
    print(f"Growing: {', '.join(grown)}." if grown else "Nothing grows.")
    return answered and not grown


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=int, default=20, help="4 or more")
    minutes = parser.parse_args().minutes
    with tempfile.TemporaryDirectory() as home:
        return int(not asyncio.run(soak(Path(home), minutes)))


if __name__ == "__main__":
    raise SystemExit(main())
