"""Times every page's GET routes with ten thousand stored messages and with a million, and compares the two.

    python bench/console.py [--large 1000000] [--keep FOLDER]

Each message has a trace, a spending row, a route and a line of searchable history, and all lie within the last 30 days.
People, gaps, approvals, blocked turns, tool calls, feedback and audit lines grow in proportion.
Both servers run at once and are asked in turn, so that noise falls on both alike. Exits 1 if a page takes over 3 times
as long, a route fails, or a page has no timed route.
A route that refuses the made-up parameters is listed as not timed.
"""

from __future__ import annotations

import argparse
import asyncio
import itertools
import pkgutil
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from pathlib import Path

import aiohttp

from yizhan.agent.tables import routes
from yizhan.app.runtime import open_runtime
from yizhan.app.web import serve_web
from yizhan.approvals import tables as approvals
from yizhan.config.home import Home
from yizhan.core.readers import chat_audience
from yizhan.core.secrets import Secrets
from yizhan.db.columns import upsert
from yizhan.db.tables import key_value
from yizhan.identity.tables import audit, chats, people
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.spending import spending
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugins.handoff.tables import feedback
from yizhan.plugins.knowledge.tables import gaps
from yizhan.plugins.memory.lines import entry_for
from yizhan.plugins.memory.tables import history
from yizhan.plugins.rules.routes import BLOCKS
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows.validation import graph_from
from yizhan.tools.tables import tool_calls
from yizhan.web import access
from yizhan.web import routes as kernel_pages
from yizhan.web.tables import hourly

SMALL = 10_000
MOST_TIMES = 3
ROUNDS = 15
MONTH = 30 * 86400
BATCH = 2000
SITTING = 20
OWN_CHAT = "web:owner"
CONFIG = "embedding: {model: none}\nweb: {port: 0}\n"
# Word frequencies follow Zipf's law, as in real text.
WORDS = [f"w{rank}" for rank in range(1, 20_001)]
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
QUERY = "w300 w2000"
FLOW = Path(__file__).parents[1] / "examples" / "flows" / "expense.yaml"
VALUES = {
    **dict.fromkeys(("chat", "identity", "person"), OWN_CHAT),
    **dict.fromkeys(("q", "query", "text"), QUERY),
    "node": "start",
}
"""For required parameters, by name. Any other gets its example, its first choice, or 1."""
ALSO = {
    "overview": ["/api/overview/activity?span=month"],
    "setup": ["/api/setup/channel-types/telegram"],
    "flows": ["/api/flows/files/expense"],
}
SILENCES = ["not_addressed", *(why.code for why in BLOCKS.values())]


def add_batch(db, first: int, total: int, now: float) -> None:
    """A tenth of all messages are in one chat, and the number of chats grows with the rest."""
    chance, said, decided, spent = random.Random(first), [], [], []
    for start in range(first, min(first + BATCH, total), SITTING):
        chat = OWN_CHAT if start % (10 * SITTING) == 0 else f"tg:{chance.randrange(total // 100)}"
        sitting = []
        for number in range(start + 1, start + SITTING + 1):
            at, ours = now - MONTH * (1 - number / total), number % 2 == 0
            text = " ".join(chance.choices(WORDS, cum_weights=FREQUENCIES, k=8))
            role, sender, state = ("assistant", "", "sent") if ours else ("user", chat, "done")
            sitting.append(
                messages.Message(number, chat, str(number), role, sender, "", text, at, state, {}, 1, number, 0)
            )
            verdict = chance.choices(["answered", "unknown", "held", "ignored"], [14, 2, 1, 3])[0]
            used = {"prompt_tokens": 900, "completion_tokens": 60, "cached_tokens": 600, "cost": 0.001}
            code = chance.choices(SILENCES, [97, 1, 1, 1])[0] if verdict == "ignored" else "model_answered"
            trace = traces.Trace(
                chat, chat, at, chance.random(), verdict, code, [], [], None, 1, id=number, code=code, **used
            )
            decided.append(vars(trace))
            if not ours:
                add_what_follows(db, trace, text)
            spent.append({"at": at, "model": "main", "purpose": "answer", "chat": chat, "person": chat, **used})
        said += map(vars, sitting)
        chats.touch(db, chat, is_group=False, at=sitting[-1].at)
        people.set_detail(db, [chat], "name", chat.upper())
        history.add(db, chat, [(each, entry_for(each, chat_audience(chat, group=False))) for each in sitting])
    routed = [vars(routes.Route(t["at"], "ledger", 0.9, "", verdict=t["verdict"], trace=t["id"])) for t in decided]
    for table, rows in (
        (messages.messages, said),
        (traces.traces, decided),
        (spending, spent),
        (routes.routes, routed),
    ):
        db.run_many(upsert(table), rows)


def add_what_follows(db, trace: traces.Trace, question: str) -> None:
    number, chat, at = trace.id, trace.chat, trace.at
    if trace.verdict == "unknown":
        gaps.add(db, gaps.UnansweredQuestion(number, chat, chat, question, str(number), at))
    if trace.verdict == "held":
        asked = {"kind": "tool", "cause": str(number), "chat": chat, "asker": chat, "shown": question, "arguments": {}}
        state = {"state": "pending" if number % 20 == 1 else "approved", "decided_at": at}
        rest = {"approvers": frozenset(), "owners": True, "created": at, "expires": at + MONTH}
        approvals.add(db, "approval", (), **asked, **state, **rest)
        audit.add(db, OWN_CHAT, "decide", str(number), at)
    if number % 10 == 1:
        tool_calls.add(db, tool_calls.LoggedToolCall(None, at, chat, chat, "read_plan", "{}", "done"))
    if number % 50 == 1:
        feedback.put(db, feedback.Rating(number, chat, number % 100 == 1, "", at))


async def fill(space, total: int) -> None:
    """As a server that had been running all month would have left it."""
    if await space.store.read(key_value.get, "bench", "filled"):
        return
    now = space.clock.now()
    for first in range(0, total, BATCH):
        await space.store.write(add_batch, first, total, now)
        await space.index.wait_for_indexing()
    await space.index.catch_up()
    while await space.store.write(hourly.sum_next_hour, now - 600):
        continue
    (space.home.path / "flows").mkdir(exist_ok=True)
    shutil.copy(FLOW, space.home.path / "flows")
    graph, origin = graph_from(FLOW.read_text(), FLOW.name), runs.Origin("bench", OWN_CHAT, OWN_CHAT, "nothing")
    await space.store.write(runs.start, graph, {"amount": 860, "reason": "train"}, origin, now)
    await space.store.write(key_value.put, "bench", "filled", "yes")


@asynccontextmanager
async def serving(folder: Path, total: int):
    home = Home(folder / str(total))
    home.create()
    home.config_file.write_text(CONFIG)
    async with open_runtime(home, Secrets()) as runtime:
        space = await runtime.space()
        await fill(space, total)
        async with serve_web(runtime) as host:
            token = await space.store.write(access.issue, "owner", "token", space.clock.now())
            # A connection for each request, so that no delayed acknowledgement adds the same wait to both sides.
            headers = {"Authorization": f"Bearer {token}", "Connection": "close"}
            async with aiohttp.ClientSession(host.address, headers=headers) as client:
                yield client


def routers() -> dict:
    """By the name of their page."""
    own = [
        import_module(f"{kernel_pages.__name__}.{each.name}") for each in pkgutil.iter_modules(kernel_pages.__path__)
    ]
    plugins = [each for each in installed_plugins().values() if each.manifest.routes and each.manifest.pages]
    return {module.PAGE.name: module.router for module in own} | {
        each.manifest.pages[0].name: each.load(each.manifest.routes) for each in plugins
    }


def addresses(described: dict) -> list[tuple[str, str]]:
    """Each page's GET routes, with their required parameters filled in."""
    found = []
    for page, router in routers().items():
        for route in router.routes:
            if operation := "GET" in getattr(route, "methods", ()) and described["paths"].get(route.path_format):
                wanted = [
                    each
                    for each in operation["get"].get("parameters", ())
                    if each.get("required") or each["name"] == "q"
                ]
                path = route.path_format.format_map({each["name"]: value_for(each) for each in wanted})
                query = "&".join(f"{each['name']}={value_for(each)}" for each in wanted if each["in"] == "query")
                found.append((page, f"{path}?{query}".removesuffix("?")))
        found += [(page, address) for address in ALSO.get(page, ())]
    return found


def value_for(parameter: dict) -> object:
    schema = parameter["schema"]
    return VALUES.get(parameter["name"]) or (schema.get("examples") or schema.get("enum") or [1])[0]


async def timed(client: aiohttp.ClientSession, address: str) -> tuple[int, float]:
    began = time.perf_counter()
    async with client.get(address) as response:
        await response.read()
    return response.status, 1000 * (time.perf_counter() - began)


async def compare(folder: Path, large: int) -> bool:
    async with AsyncExitStack() as stack:
        clients = [await stack.enter_async_context(serving(folder, total)) for total in (SMALL, large)]
        described = await (await clients[0].get("/api/openapi.json")).json()
        pages, sound = defaultdict(list), True
        print(f"{'ms with this many messages':60}{SMALL:>10,}{large:>12,}")
        for page, address in addresses(described):
            statuses = {(await timed(client, address))[0] for client in clients}
            if statuses != {200}:
                sound &= max(statuses) < 500
                print(f"{address:60}  not timed: status {max(statuses)}")
                continue
            rounds = [[(await timed(client, address))[1] for client in clients] for _ in range(ROUNDS)]
            pages[page].append([statistics.median(times) for times in zip(*rounds, strict=True)])
            show(address, *pages[page][-1])
    print("\nPages, as the sum of their routes")
    ratios = [show(page, *map(sum, zip(*times, strict=True))) for page, times in pages.items()]
    if missed := sorted(routers().keys() - pages.keys()):
        print("Not timed:", ", ".join(missed))
    return sound and not missed and max(ratios) <= MOST_TIMES


def show(name: str, small: float, large: float) -> float:
    print(f"{name:60}{small:10.1f}{large:12.1f}{large / small:7.1f}x{'  over' * (large > MOST_TIMES * small)}")
    return large / small


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", type=int, default=1_000_000, help="a multiple of 20")
    parser.add_argument("--keep", type=Path, help="keep the filled homes here, and use them again")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if asyncio.run(compare(arguments.keep or Path(scratch), arguments.large)) else 1)


if __name__ == "__main__":
    main()
