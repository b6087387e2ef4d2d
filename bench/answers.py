"""How good the answers with no model are, on a file in SQuAD's format with three in ten of its passages left out.

python bench/answers.py cmrc2018-dev.json [--embedding MODEL] [--seed N]
"""

import argparse
import asyncio
import json
import random
import tempfile
from pathlib import Path
from statistics import mean

import aiohttp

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


async def score(answers, paragraphs, kept):
    found, right, silent = [], [], []
    for number, paragraph in enumerate(paragraphs):
        for case in paragraph["qas"]:
            question = case["question"]
            outcome = await answers.quote(question, ANYONE, language_of(question, "en"))
            if number not in kept:
                silent.append(outcome.verdict.kind == "unknown")
                continue
            best = await answers.search(question, ANYONE, 1)
            found.append([hit.entry.parent for hit in best] == [str(number)])
            reply = render(outcome.text, "plain") if outcome.verdict.kind == "answered" else ""
            right.append(any(str(answer["text"]) in reply for answer in case["answers"]))
    print(f"{len(right)} questions with an answer, and {len(silent)} without")
    print(f"right passage first {mean(found):.1%}, answer quoted {mean(right):.1%}, does not know {mean(silent):.1%}")


async def main(options, folder):
    articles = json.loads(options.file.read_text(encoding="utf-8"))["data"]
    paragraphs = [paragraph for article in articles for paragraph in article["paragraphs"]]
    kept = set(random.Random(options.seed).sample(range(len(paragraphs)), len(paragraphs) * 7 // 10))
    settings = Settings.model_validate({"embedding": {"model": options.embedding}})
    store = await Store.open(folder, plugins=schemas_of(installed_plugins()))
    async with aiohttp.ClientSession() as http, DocumentReader() as reader:
        index = Index(store, folder / "index", lambda: settings, http, models_folder=folder / "models")
        library = Library(store, index, reader, lambda: settings, SystemClock())
        for number in kept:
            await library.put(str(number), "page.txt", paragraphs[number]["context"])
        await index.catch_up()
        await score(KnowledgeAnswers(index, store, lambda: settings), paragraphs, kept)
        await index.close()
    await store.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--embedding", default="none")
    parser.add_argument("--seed", type=int, default=7, help="chooses the passages that are left out")
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(parser.parse_args(), Path(scratch)))
