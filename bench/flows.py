"""Hold workflows to their targets, as ratios in one run. It reads /proc, so it needs Linux.

python bench/flows.py [--only size|waiting] [--repeats N]
"""

import argparse
import asyncio
import gc
import json
import re
import sys
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import mean, median

from yizhan.app.runtime import open_runtime
from yizhan.app.server import Server
from yizhan.config.home import Home
from yizhan.core.secrets import Secrets
from yizhan.jobs.stepping import run_due_jobs
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows.progress import CHANGED, LIVE
from yizhan.plugins.workflows.validation import graph_from

SMALL, LARGE, MOST_TIMES = 100, 1000, 12.0
WAITING, MOST_GROWTH = 10_000, 1.10
OWNER = "terminal:operator"
SHAPES = {
    "chain": lambda size: [(n, n + 1) for n in range(size - 1)],
    "fan": lambda size: [pair for n in range(1, size - 1) for pair in ((0, n), (n, size - 1))],
    "lattice": lambda size: [(n - back, n) for n in range(10, size) for back in (10, 9)],
}


@asynccontextmanager
async def worker(folder, *, stepped=False):
    folder.mkdir(exist_ok=True)
    (folder / "config.yaml").write_text("{embedding: {model: none}, web: {port: 0}}")
    async with open_runtime(Home(folder), Secrets()) as runtime:
        server = Server(runtime, ["worker"], stepped=stepped)
        await server.apply_config()
        try:
            yield await runtime.space(), server
        finally:
            await server.stop()


async def seconds_to_run(space, shape, size):
    """From the file's text to the end of the run."""
    nodes = [{"id": n, "type": "message_card_builder", "config": {"content": "x"}} for n in range(size)]
    cause = f"{shape}:{size}:{time.time()}"
    nodes[0]["name"] = cause  # So that no earlier run has checked or frozen this graph.
    text = json.dumps({"nodes": nodes, "edges": [f"{a} -> {b}" for a, b in SHAPES[shape](size)]})
    changed = asyncio.Event()
    stop_listening = space.store.signals.listen(CHANGED, lambda _: changed.set())
    began = time.perf_counter()
    origin = runs.Origin(cause, OWNER, OWNER, "nothing")
    run = await space.store.write(runs.start, graph_from(text, "bench.json"), {}, origin, time.time())
    while (await space.store.read(flows.get, run.id)).state in LIVE:
        await changed.wait()
        changed.clear()
    taken = time.perf_counter() - began
    stop_listening()
    assert len(await space.store.read(flows.nodes_of, run.id, "completed")) == size
    return taken


async def by_size(scratch, repeats):
    async with worker(scratch / "size") as (space, _):
        for shape in SHAPES:
            await seconds_to_run(space, shape, SMALL)
            gc.freeze()  # As a server does once it has started.
            pairs = []
            for _ in range(repeats):
                # Each size is timed for about as long, so that a busy moment weighs the same on both.
                smalls = [await seconds_to_run(space, shape, SMALL) for _ in range(LARGE // SMALL)]
                pairs.append((mean(smalls), await seconds_to_run(space, shape, LARGE)))
            small, large = map(median, zip(*pairs, strict=True))
            print(f"{shape}: {SMALL} nodes {small:.3f} s, {LARGE} nodes {large:.3f} s, {large / small:.1f} times")
            yield large / small <= MOST_TIMES


async def fill(folder, count):
    """Half wait for a person, and half for a time."""
    waits = [{"type": "human_intervention"}, {"type": "wait", "config": {"seconds": 86400}}]
    graphs = [graph_from(json.dumps({"nodes": [{"id": "a"} | each]}), "bench.json") for each in waits]

    def start(db, numbers):
        for n in numbers:
            runs.start(db, graphs[n % 2], {}, runs.Origin(str(n), f"terminal:{n}", f"terminal:{n}"), time.time())

    async with worker(folder, stepped=True) as (space, server):
        for first in range(0, count, 500):
            await space.store.write(start, range(first, min(count, first + 500)))
            await run_due_jobs(server.dispatchers)
        assert len(await space.store.read(flows.page, state="waiting", limit=count + 1)) == count


async def start_server(folder):
    """The seconds until it runs, and its resident MiB once idle."""
    began = time.perf_counter()
    command = [sys.executable, "-m", "yizhan", "run", "--home", folder]
    server = await asyncio.create_subprocess_exec(*command, stderr=asyncio.subprocess.PIPE)
    try:
        await server.stderr.readuntil(b"Running as")
        taken = time.perf_counter() - began
        await asyncio.sleep(1)
        status = await asyncio.to_thread(Path(f"/proc/{server.pid}/status").read_text)
        return taken, int(re.search(r"VmRSS:\s*(\d+)", status)[1]) / 1024
    finally:
        server.kill()
        await server.wait()


async def by_waiting(scratch, repeats):
    homes = {scratch / "empty": 0, scratch / "full": WAITING}
    for folder, count in homes.items():
        await fill(folder, count)
    rounds = [[await start_server(folder) for folder in homes] for _ in range(repeats)]
    for place, what in enumerate(("restart, s", "idle memory, MiB")):
        empty, full = (median(each[home][place] for each in rounds) for home in (0, 1))
        print(f"{what}: {empty:.2f} with no runs, {full:.2f} with {WAITING} waiting, {full / empty - 1:+.1%}")
        yield full / empty < MOST_GROWTH


async def main():
    parts = {"size": by_size, "waiting": by_waiting}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        chosen = [part for name, part in parts.items() if options.only in (None, name)]
        held = [each for part in chosen async for each in part(Path(scratch), options.repeats)]
    print("all targets hold" if all(held) else "a target is missed")
    return int(not all(held))


if __name__ == "__main__":
    raise SystemExit(asyncio.run(main()))
