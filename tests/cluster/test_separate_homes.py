"""Two real processes, each with a home of its own."""

import asyncio
import signal

import pytest

from tests.support.channels.contract import Surroundings, until
from tests.support.channels.platforms.telegram import TelegramPolling
from tests.support.embedder import EmbeddingServer
from tests.support.model_server import ModelServer
from tests.support.process import Product
from yizhan.core.clock import SystemClock
from yizhan.core.readers import EVERYONE
from yizhan.db.store import Store
from yizhan.search.tables import entries

pytestmark = pytest.mark.slow

HASTY = ("-m", "tests.support.hasty")
SKILL = "---\nname: poems\ndescription: Writes poems.\n---\nRhyme.\n"


@pytest.fixture
async def telegram(tmp_path):
    platform = TelegramPolling(Surroundings(SystemClock(), tmp_path, None))
    platform.config = {"id": "tg", "allow": ["*"], "sends_per_second": 0, **await platform.start()}
    yield platform
    await platform.stop()


@pytest.fixture
async def newcomer(tmp_path, url):
    made = Product(tmp_path / "newcomer")
    (made.home / "config.yaml").write_text(f"database: {url}\n")
    yield made
    await made.close()


async def ask(telegram, chat, text="tell me a story"):
    sender = {"from": {"id": chat, "first_name": "Li"}, "chat": {"id": chat, "type": "private"}}
    await telegram.push(telegram.message(text=text, **sender))


async def test_config_skills_workflows_and_workspaces_reach_another_home(product, newcomer, url, telegram):
    async def answer(*call):
        before = len(telegram.sent)
        model.will_call(call)
        await ask(telegram, 1, "please see to my files")
        await until(lambda: len(telegram.sent) > before, 60)
        return telegram.sent[-1].text

    async with ModelServer(default=lambda request: request.tool_results[-1]) as model:
        config = {"models": [model.settings()], "channels": [telegram.config], "chat": {"merge_window": 0}}
        product.configure(database=url, people={"owners": ["tg:1"]}, **config)
        (product.home / "skills/poems").mkdir(parents=True)
        (product.home / "skills/poems/SKILL.md").write_text(SKILL)
        first = await product.serve("--role", "worker", "--role", "gateway")
        assert "Wrote" in await answer("write_file", {"path": "notes/a.txt", "text": "PLUM"})

        second = await newcomer.serve("--role", "worker", "--role", "gateway")
        assert (newcomer.home / "skills/poems/SKILL.md").read_text() == SKILL
        (newcomer.home / "flows").mkdir()
        (newcomer.home / "flows/hello.yaml").write_text("nodes: []")
        edited = (newcomer.home / "config.yaml").read_text().replace("Shanghai", "Hong_Kong")
        (newcomer.home / "config.yaml").write_text(edited)
        await first.logs("Reloaded the config")
        await until((product.home / "flows/hello.yaml").exists, 30)
        assert "Hong_Kong" in (product.home / "config.yaml").read_text()

        first.process.terminate()
        assert await first.ended() == 0
        assert await answer("read_file", {"path": "notes/a.txt"}) == "PLUM"
        listed = await newcomer.call("db", "processes")
        assert listed.out.endswith(f":{second.process.pid}  worker gateway  owns tg\n") and listed.out.count("\n") == 1

        assert (await product.call("person", "erase", "tg:1", "--yes")).code == 0
        await until(lambda: not [*newcomer.home.glob("spaces/main/workspaces/*/*")], 30)
        assert "ERROR" not in first.log + second.log and "WARNING" not in first.log + second.log


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP])
async def test_a_models_limit_holds_across_processes_and_outlives_a_holder(product, newcomer, url, telegram, mishap):
    calls, most, gate = set(), [0], asyncio.Event()

    async def slowly(request):
        calls.add(id(request))
        most[0] = max(most[0], len(calls))
        try:
            await gate.wait()
            await asyncio.sleep(0.2)
        finally:
            calls.discard(id(request))
        return "Once upon a time."

    async with ModelServer(default=slowly) as model:
        config = {"models": [model.settings(max_concurrency=2)], "channels": [telegram.config]}
        product.configure(database=url, chat={"merge_window": 0}, **config)
        holder = await product.serve("--role", "worker", launcher=HASTY)
        gateway = await newcomer.serve("--role", "gateway", launcher=HASTY)
        for chat in (1, 2):
            await ask(telegram, chat)
        await until(lambda: len(calls) == 2, 60)
        await newcomer.serve("--role", "worker", launcher=HASTY)
        for chat in range(3, 13):
            await ask(telegram, chat)
        await until(lambda: not telegram.unacknowledged, 30)
        await asyncio.sleep(1)
        assert len(model.requests) == 2

        holder.process.send_signal(mishap)
        calls.clear()
        gate.set()
        await until(lambda: len(telegram.sent) == 12, 90)

    assert most == [2] and sorted(int(sent.chat) for sent in telegram.sent) == [*range(1, 13)], gateway.log


async def test_a_passage_is_embedded_once_for_two_homes(product, newcomer, url, tmp_path):
    def embedded():
        return [text for text in embedder.embedded if "Rule" in text]

    async with EmbeddingServer(largest_batch=10) as embedder:
        product.configure(database=url, embedding=embedder.settings())
        for each in (product, newcomer):
            await each.serve("--role", "worker")
        store = await Store.open(tmp_path / "third", url)
        new = [entries.NewEntry("rules", "", f"Rule {number} of the house.", EVERYONE, 0) for number in range(300)]
        embedder.answering.clear()
        await store.write(entries.add, "documents", "rules", new)
        await store.close()
        await until(lambda: embedder.waiting, 60)
        await asyncio.sleep(1)
        embedder.answering.set()
        await until(lambda: len({*embedded()}) == 300, 60)
        await asyncio.sleep(1)

    assert len(embedded()) == 300
