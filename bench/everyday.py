"""Quality and cost of answers to everyday questions, with the default search models and no chat model.

python bench/everyday.py FOLDER [--models FOLDER] [--corpus NAME]

FOLDER holds docs/CORPUS/ and questions.jsonl, each line {"corpus", "ask", "expect": [strings, none if unanswerable]}.
"""

import argparse
import asyncio
import json
import re
import resource
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import median, quantiles

import aiohttp

from yizhan.app.allocator import keep_heaps_small
from yizhan.channels.markup import render
from yizhan.config.settings import Settings
from yizhan.core.clock import SystemClock
from yizhan.core.language import language_of
from yizhan.core.readers import ANYONE
from yizhan.db.store import Store
from yizhan.documents.reader import DocumentReader
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugin_system.storage import schemas_of
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.service import Library
from yizhan.search.index import Index

BURST = 10


def holds(text, question):
    def flat(words):
        return re.sub(r"[\s*`]", "", unicodedata.normalize("NFKC", words).casefold().replace("’", "'"))

    return any(flat(expected) in flat(text) for expected in question["expect"])


async def ask(answers, question, counts, seconds):
    start = time.process_time()
    outcome = await answers.quote(question["ask"], ANYONE, language_of(question["ask"], "en"))
    seconds.append(time.process_time() - start)
    answered, found = outcome.verdict.kind == "answered", holds(render(outcome.text, "plain"), question)
    if not question["expect"]:
        counts["bluffed" if answered else "declined"] += 1
        return
    counts[("right" if found else "wrong") if answered else ("offered" if found else "missed")] += 1
    shown = await answers.recall(question["ask"], ANYONE)
    counts["in the prompt"] += any(holds(hit.entry.text, question) for hit in shown)


async def longest_wait_in_a_burst(answers, store, questions):
    """Of a read on the threads that every chat shares, while the reranker works through new questions."""
    burst = asyncio.gather(*(answers.quote(f"so {each['ask']}", ANYONE, "en") for each in questions[:BURST]))
    waits, start = [], time.perf_counter()
    while not burst.done():
        asked = time.perf_counter()
        await asyncio.sleep(0.01)
        await store.read(lambda db: None)
        waits.append(time.perf_counter() - asked - 0.01)
    return max(waits), time.perf_counter() - start


async def measure(docs, questions, models, folder, seconds):
    settings, counts, store = Settings(), Counter(), await Store.open(folder, plugins=schemas_of(installed_plugins()))
    async with aiohttp.ClientSession() as http, DocumentReader() as reader:
        index = Index(store, folder / "index", lambda: settings, http, models_folder=models)
        await Library(store, index, reader, lambda: settings, SystemClock()).add(str(docs), None)
        await index.catch_up()
        if problems := (await index.status()).problems:
            raise SystemExit("\n".join(problems))
        answers = KnowledgeAnswers(index, store, lambda: settings)
        for question in questions:
            await ask(answers, question, counts, seconds)
        wait, total = await longest_wait_in_a_burst(answers, store, questions)
        print(docs.name, dict(counts), f"burst of {BURST}: {total:.1f} s, others waited {wait * 1000:.0f} ms at most")
        await index.close()
    await store.close()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=Path, default=Path(tempfile.gettempdir(), "yizhan-models"))
    parser.add_argument("--corpus", action="append")
    options = parser.parse_args()
    keep_heaps_small()
    lines = (options.folder / "questions.jsonl").read_text(encoding="utf-8").splitlines()
    questions, seconds = [json.loads(line) for line in lines], []
    for corpus in options.corpus or sorted({question["corpus"] for question in questions}):
        theirs = [question for question in questions if question["corpus"] == corpus]
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(measure(options.folder / "docs" / corpus, theirs, options.models, Path(scratch), seconds))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"CPU seconds an answer: median {median(seconds):.2f}, p90 {quantiles(seconds, n=10)[-1]:.2f}; {peak} MiB")


if __name__ == "__main__":
    main()
