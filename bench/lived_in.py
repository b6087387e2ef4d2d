"""What an answer costs in a home that people have lived in, and in one ten times as full (Linux only).

    python bench/lived_in.py
    python bench/lived_in.py --models FOLDER --people 25 --sizes 1 --rounds 4

Each person brings 2 documents, 100 old messages, 4 reminders and 5 expenses, put in with `kb add`, `history import` and
chat. After a restart, 25 of them at a time ask about the documents, and then about something that is nowhere. Last, the
chat model is taken away, so that answers are quoted. No question is asked twice.

Search is by keywords, in made-up words. With --models, which is where the default search models are kept or downloaded
to, it uses them, on sentences from the manual. By keywords, it exits 1 when a limit is passed.
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import random
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

from drive import FIRST_CHAT, Bot, serve
from model_stub import ANSWER_TAG, ModelStub
from telegram_stub import TelegramStub

MOST_CPU, MOST_MEMORY = 1.5, 1.5
"""In the largest home, against the smallest."""
MOST_MATCHING = 2.0
"""A question about the documents, against one that matches nothing."""

DOCUMENTS_EACH, SECTIONS, SENTENCES, MESSAGES_EACH = 2, 10, 5, 100
REMINDERS = [
    f"remind me in {10 + n} days to pay the {bill} bill" for n, bill in enumerate(("gas", "water", "phone", "tax"))
]
EXPENSES = "lunch 35, taxi 22, coffee 18, dinner 88, groceries 64"
OPENINGS = ("why is", "how does", "when can", "what about")
"""After the last, a short question is taken as following on from the one before, which costs a second search."""
AT_ONCE, PATIENCE = 25, 600
MATCHING, UNMATCHED, QUOTED, MEMORY = "matching, CPU ms", "unmatched, CPU ms", "no chat model, CPU ms", "peak MiB"

Sentence = Callable[[], str]


def made_up_sentences(chance: random.Random) -> Sentence:
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = chance.sample(["".join(parts) for parts in itertools.product(syllables, repeat=3)], 20_000)
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))
    return lambda: " ".join(chance.choices(words, cum_weights=zipf, k=12))


def real_sentences(chance: random.Random) -> Sentence:
    pages = sorted(Path(__file__).parent.with_name("docs").rglob("*.md"))
    text = " ".join(" ".join(page.read_text(encoding="utf-8").split()) for page in pages)
    found = re.findall(r"(?<=\. )[A-Z][A-Za-z ,']{40,160}(?=\. )", text)
    return lambda: chance.choice(found)


class Chats(TelegramStub):
    def __init__(self) -> None:
        super().__init__()
        self._replies: asyncio.Queue[str] = asyncio.Queue()

    async def talk(self, people: range, texts: Iterator[str]) -> list[str]:
        """Each of them writes once. Returns the replies, in any order."""
        for person in people:
            self.ask(person, next(texts))
        return [await asyncio.wait_for(self._replies.get(), PATIENCE) for _ in people]

    def _deliver(self, params):
        self._replies.put_nowait(params["text"])
        return super()._deliver(params)


class Home:
    def __init__(self, folder: Path, models: Path | None) -> None:
        self.folder, self.chats = folder, Chats()
        self._config = {"screening": {"per_minute": 0}}
        if models:
            self._config |= {"embedding": {}, "search": {}}
            models.mkdir(exist_ok=True)
            (folder / "models").symlink_to(models.resolve())
        (folder / "config.yaml").write_text(json.dumps({} if models else {"embedding": {"model": "none"}}))

    def run(self, *arguments: str | Path) -> None:
        command = [*shlex.split(os.environ.get("YIZHAN", "yizhan")), "--home", self.folder, *arguments]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    @contextlib.asynccontextmanager
    async def serving(self, **config: object) -> AsyncIterator[Bot]:
        async with contextlib.AsyncExitStack() as stack:
            env = os.environ | {
                "BOT_STATE_DIR": str(self.folder),
                "BOT_MODEL_URL": await serve(stack, ModelStub().app()) + "/v1",
                "BOT_TELEGRAM_URL": await serve(stack, self.chats.app()),
                # Chats that fell quiet while the home was filled would be indexed in the middle of the timing.
                "BOT_CONFIG": json.dumps(self._config | {"memory": {"quiet_minutes": 1440}} | config),
            }
            start = shlex.join([sys.executable, str(Path(__file__).with_name("start_yizhan.py"))])
            bot = Bot(f"exec {start}", env, stack.enter_context((self.folder / "log").open("ab")))
            stack.push_async_callback(bot.kill)
            await bot.start()
            yield bot
            # A reply that was cut off before it was recorded as sent would be repeated after the restart.
            await asyncio.sleep(2)


async def fill(home: Home, people: range, sentence: Sentence) -> list[str]:
    """Returns the documents' sentences."""
    files, written = home.folder / "files-to-add", []
    files.mkdir()
    for number in range(DOCUMENTS_EACH * len(people)):
        sections = [(sentence().split()[:3], [sentence() for _ in range(SENTENCES)]) for _ in range(SECTIONS)]
        text = "".join(f"## {' '.join(title)}\n\n{'. '.join(body)}.\n\n" for title, body in sections)
        (files / f"{number}.md").write_text(text, encoding="utf-8")
        written += [each for _, body in sections for each in body]
    began = time.time() - 300 * 86400
    past = (
        {"id": number, "chat": f"tg:{person}", "sender": person, "text": sentence(), "at": began + 600 * number}
        for person in people
        for number in range(MESSAGES_EACH)
    )
    (home.folder / "past.jsonl").write_text("\n".join(map(json.dumps, past)), encoding="utf-8")
    home.run("kb", "add", files)
    home.run("history", "import", home.folder / "past.jsonl")
    async with home.serving():
        for text in (*REMINDERS, EXPENSES):
            if any(ANSWER_TAG in reply for reply in await home.chats.talk(people, itertools.repeat(text))):
                sys.exit(f"{text!r} went to the model, so nothing was recorded.")
    return written


async def cpu_ms(home: Home, bot: Bot, texts: Iterator[str], rounds: int, *, by_model: bool) -> float:
    """For an answer, after a round to warm up."""
    people = range(FIRST_CHAT, FIRST_CHAT + AT_ONCE)
    await home.chats.talk(people, texts)
    before = bot.cpu_seconds()
    replies = [reply for _ in range(rounds) for reply in await home.chats.talk(people, texts)]
    if odd := [reply for reply in replies if (ANSWER_TAG in reply) != by_model]:
        sys.exit(f"{len(odd)} replies were of the wrong kind, such as {odd[0]!r}")
    return 1000 * (bot.cpu_seconds() - before) / len(replies)


async def measure(folder: Path, people: int, rounds: int, models: Path | None) -> dict[str, float]:
    home, chance = Home(folder, models), random.Random(1)
    sentence = (real_sentences if models else made_up_sentences)(chance)
    written = await fill(home, range(FIRST_CHAT, FIRST_CHAT + people), sentence)
    distinct = list(dict.fromkeys(written))
    chance.shuffle(distinct)
    matching = (" ".join([chance.choice(OPENINGS), *each.split()[-chance.randint(4, 12) :]]) + "?" for each in distinct)
    unmatched = (f"please explain xq{n}" for n in itertools.count())
    async with home.serving() as bot:
        figures = {MATCHING: await cpu_ms(home, bot, matching, rounds, by_model=True), MEMORY: bot.peak_mib()}
        figures[UNMATCHED] = await cpu_ms(home, bot, unmatched, rounds, by_model=True)
    async with home.serving(models=[]) as bot:
        figures[QUOTED] = await cpu_ms(home, bot, matching, max(1, rounds // 4), by_model=False)
        return figures | {"no chat model, peak MiB": bot.peak_mib()}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--models", type=Path)
    parser.add_argument("--people", type=int, default=100, help=f"at size 1, and at least {AT_ONCE}")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1, 10])
    parser.add_argument("--rounds", type=int, default=40, help=f"of {AT_ONCE} questions")
    options = parser.parse_args()
    counts, results = [size * options.people for size in sorted(options.sizes)], []
    for people in counts:
        with tempfile.TemporaryDirectory() as folder:
            results.append(asyncio.run(measure(Path(folder), people, options.rounds, options.models)))
    print(f"{'people':<26}", *(f"{people:>8}" for people in counts))
    for name in results[0]:
        print(f"{name:<26}", *(f"{result[name]:>8.1f}" for result in results))
    least, most = results[0], results[-1]
    ratios = {
        "CPU": (most[MATCHING] / least[MATCHING], MOST_CPU),
        "memory": (most[MEMORY] / least[MEMORY], MOST_MEMORY),
        "matching": (most[MATCHING] / most[UNMATCHED], MOST_MATCHING),
    }
    print(", ".join(f"{name} ratio {ratio:.2f} (at most {limit})" for name, (ratio, limit) in ratios.items()))
    return int(not options.models and any(ratio > limit for ratio, limit in ratios.values()))


if __name__ == "__main__":
    raise SystemExit(main())
