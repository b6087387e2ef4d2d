"""What an answer costs on a full home, beside an empty one in the same run (Linux only).

    python bench/scale.py [--only messages|passages] [--keep FOLDER]

`messages` has a million stored messages, as bench/console.py makes them, and every chat that asks has a past among
them. It exits 1 if an answer there takes over 1.5 times the CPU. `passages` has 10,000 of bench/search.py's passages
and a real embedding model, which it downloads. Filling the two takes some minutes.
"""

import argparse
import asyncio
import json
import os
import shlex
import statistics
import sys
import tempfile
from pathlib import Path

import console
import search
from drive import run

from yizhan.app.runtime import open_runtime
from yizhan.config.home import Home
from yizhan.core.secrets import Secrets
from yizhan.search.tables import entries

MESSAGES, PASSAGES = 1_000_000, 10_000
EMBEDDING = {"empty": "none", "messages": "none", "passages": "Xenova/all-MiniLM-L6-v2"}
MOST_TIMES = 1.5
FIGURES = {"throughput": "cpu_ms_per_answer", "latency": "p50_ms", "idle": "rss_mib"}


async def fill(folder: Path, kind: str) -> None:
    home = Home(folder)
    home.create()
    config = {"embedding": {"model": EMBEDDING[kind]}, "search": {"reranker": {"model": "none"}}}
    home.config_file.write_text(json.dumps(config))
    async with open_runtime(home, Secrets()) as runtime:
        space = await runtime.space()
        if kind == "messages":
            await console.fill(space, MESSAGES)
        elif kind == "passages" and not (await space.index.status()).entries:
            for document in search.Corpus().documents(PASSAGES):
                await space.store.write(entries.add, "documents", document[0].title, document)
        await space.index.catch_up()
        if problems := (await space.index.status()).problems:
            sys.exit(problems[0])


def measure(folder: Path, kind: str, scenario: str) -> float:
    """On a copy, so that no run sees another's messages."""
    start = shlex.join([sys.executable, str(Path(__file__).with_name("start_yizhan.py"))])
    copy = f'cp -R {shlex.quote(str(folder))}/. "$BOT_STATE_DIR" && sync'
    with Path(os.devnull).open("ab") as log:
        result = asyncio.run(run(scenario, f"{copy} && BOT_EMBEDDING={EMBEDDING[kind]} exec {start}", log))
    if "error" in result or result.get("unanswered"):
        sys.exit(f"{kind}, {scenario}: {result}")
    return result[FIGURES[scenario]]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=["messages", "passages"])
    parser.add_argument("--keep", type=Path, help="keep the filled homes here, and use them again")
    parser.add_argument("--repeats", type=int, default=3, help="of the CPU figure, whose median is given")
    options = parser.parse_args()
    kinds = [kind for kind in EMBEDDING if kind == "empty" or options.only in (None, kind)]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {kind: (options.keep or Path(scratch)).resolve() / kind for kind in kinds}
        for kind, folder in folders.items():
            asyncio.run(fill(folder, kind))
        print(f"{'':20}", *(f"{kind:>10}" for kind in kinds))
        medians = {}
        for scenario, figure in FIGURES.items():
            repeats = options.repeats if scenario == "throughput" else 1
            rounds = [[measure(folders[kind], kind, scenario) for kind in kinds] for _ in range(repeats)]
            medians[scenario] = dict(zip(kinds, map(statistics.median, zip(*rounds, strict=True)), strict=True))
            print(f"{figure:20}", *(f"{value:10.2f}" for value in medians[scenario].values()), flush=True)
    cpu = medians["throughput"]
    if "messages" not in cpu:
        return 0
    print(f"With {MESSAGES:,} messages an answer takes {cpu['messages'] / cpu['empty']:.2f} times the CPU.")
    return int(cpu["messages"] > MOST_TIMES * cpu["empty"])


if __name__ == "__main__":
    raise SystemExit(main())
