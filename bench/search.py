"""Import cost, search time and the vector index's recall, through wide and narrow readers' filters.

    python bench/search.py [--sizes 10000 100000] [--keep FOLDER]

Text and vectors are synthetic, so the figures are the engine's own and no model's. Half the text is Chinese. The
vectors cluster by topic and by document, and lean one way, as a model's do. A whole hybrid search is timed against
the bare libraries: tantivy finding ten by keywords, and SimSIMD scanning the admitted vectors, gathered beforehand in
8 bits. Exits 1 when a limit is passed.
"""

import argparse
import asyncio
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import accumulate
from pathlib import Path
from unittest.mock import patch

import numpy
import simsimd
import tantivy

from yizhan.config.settings import Settings
from yizhan.core.readers import Readers
from yizhan.db.store import Store
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries, vectors
from yizhan.search.terms import question_terms, strip_greetings
from yizhan.search.vector_file import quantised
from yizhan.search.vector_math import STORED_AS, unit_rows

MOST_TIMES_BARE, AT_SIZE = 2, 1_000_000
LEAST_RECALL = 0.95
MOST_GROWTH = 1.2
"""Of import time for each passage, from the smallest size to the largest."""

VOCABULARY, WORDS_PER_PASSAGE, WORDS_PER_QUESTION = 20_000, 30, 6
PASSAGES_PER_DOCUMENT, DOCUMENTS_AT_ONCE = 20, 50
DIMENSIONS, TOPICS = 384, 300
SHARED, OF_TOPIC, OF_DOCUMENT, OWN = numpy.sqrt([0.55, 0.15, 0.12, 0.18]).tolist()
"""What a vector is made of."""
QUESTIONS, K = 200, 10
LABELS = {"wide": 60, "closed": 29, "middling": 10, "narrow": 1}
"""How many documents in a hundred have each as their audience."""
CONFIG = {
    "embedding": {"model": "table", "base_url": "http://unused.invalid"},
    "search": {"reranker": {"model": "none"}},
}


class Corpus:
    """Also stands in for the embedder, with the vectors that it made for its questions."""

    fingerprint, prefixes = "", ("", "")

    def __init__(self) -> None:
        pick = random.Random(1)
        characters = [chr(code) for code in pick.sample(range(0x4E00, 0x9FA5), 2500)]
        self._english = ["".join(pick.choices("abcdefghiklmnoprstu", k=7)) for _ in range(VOCABULARY)]
        self._chinese = ["".join(pick.choices(characters, k=2)) for _ in range(VOCABULARY)]
        self._zipf = list(accumulate(1 / (rank + 3) for rank in range(VOCABULARY)))
        self._spectrum = (numpy.arange(DIMENSIONS, dtype=numpy.float32) + 10) ** -0.5
        self._shared, *self._topics = self._directions(numpy.random.default_rng(1), 1 + TOPICS)
        self._asked: dict[str, numpy.ndarray] = {}

    def label(self, document: int) -> str:
        return random.Random(document).choices(list(LABELS), list(LABELS.values()))[0]

    def texts(self, document: int) -> list[list[str]]:
        pick, words = random.Random(document), self._chinese if document % 2 else self._english
        return [pick.choices(words, cum_weights=self._zipf, k=WORDS_PER_PASSAGE) for _ in range(PASSAGES_PER_DOCUMENT)]

    def written(self, document: int, words: list[str]) -> str:
        return ("" if document % 2 else " ").join(words)

    def vectors(self, document: int) -> numpy.ndarray:
        chance = numpy.random.default_rng([2, document])
        topic, drawn = (
            self._topics[int(TOPICS * chance.random() ** 2)],
            self._directions(chance, 1 + PASSAGES_PER_DOCUMENT),
        )
        return unit_rows(SHARED * self._shared + OF_TOPIC * topic + OF_DOCUMENT * drawn[0] + OWN * drawn[1:])

    def question(self, document: int) -> tuple[str, numpy.ndarray]:
        """About its first passage, with which it has a cosine of 0.85."""
        text = self.written(document, self.texts(document)[0][-WORDS_PER_QUESTION:])
        stray = self._directions(numpy.random.default_rng([3, document]), 1)
        [vector] = self._asked[strip_greetings(text)] = unit_rows(self.vectors(document)[:1] + 0.6 * stray)
        return text, vector

    async def embed(self, texts) -> numpy.ndarray:
        return numpy.concatenate([self._asked[text] for text in texts])

    def _directions(self, chance: numpy.random.Generator, count: int) -> numpy.ndarray:
        return unit_rows(chance.standard_normal((count, DIMENSIONS), numpy.float32) * self._spectrum)


@contextmanager
def cpu_timed(seconds: list[float]) -> Iterator[None]:
    began = time.process_time()
    yield
    seconds.append(time.process_time() - began)


def add(db, corpus: Corpus, model: str, documents: range) -> None:
    for document in documents:
        audience = frozenset([corpus.label(document)])
        new = [entries.NewEntry("", "", corpus.written(document, each), audience, 0) for each in corpus.texts(document)]
        ids = entries.add(db, "documents", str(document), new)
        made = zip(ids, corpus.vectors(document).astype(STORED_AS), strict=True)
        vectors.add(
            db, model, "documents", {id_: vectors.NewVector(id_, each.tobytes()) for id_, each in made}, ids[-1]
        )


async def fill(store: Store, index: Index, corpus: Corpus, documents: int) -> dict[str, float]:
    model, seconds = (await index._meaning.embed_question(corpus.question(1)[0])).model, []
    with cpu_timed(seconds):
        stored = (await index.status()).entries.get("documents", 0) // PASSAGES_PER_DOCUMENT
        for start in range(stored, documents, DOCUMENTS_AT_ONCE):
            await store.write(add, corpus, model, range(start, min(documents, start + DOCUMENTS_AT_ONCE)))
            if start % (4 * DOCUMENTS_AT_ONCE) == 0:
                await index.wait_for_indexing()
    with cpu_timed(seconds):
        await index.catch_up()
    return {"import, CPU s": seconds[0], "vector index, CPU s": seconds[1]}


def admitted_by(label: str, corpus: Corpus, documents: int) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Ids and vectors."""
    admitted = [document for document in range(documents) if corpus.label(document) == label]
    ids = numpy.array(admitted)[:, None] * PASSAGES_PER_DOCUMENT + 1 + numpy.arange(PASSAGES_PER_DOCUMENT)
    return ids.ravel(), numpy.vstack([corpus.vectors(document) for document in admitted])


def bare_search(schema: tantivy.Schema, searcher: tantivy.Searcher, terms: list[str], label: str) -> None:
    def any_of(field: str, values: list[str]):
        each = [tantivy.Query.term_query(schema, field, value, index_option="freq") for value in values]
        return tantivy.Occur.Must, tantivy.Query.boolean_query([(tantivy.Occur.Should, one) for one in each])

    searcher.search(tantivy.Query.boolean_query([any_of("terms", terms), any_of("audience", [label])]), K, count=False)


async def search(store: Store, index: Index, corpus: Corpus, documents: int) -> dict[str, float]:
    """Questions are about any document, so a narrow filter mostly hides the passages that are nearest."""
    asked = [corpus.question(document) for document in random.Random(2).sample(range(documents), QUESTIONS)]
    bare, first = tantivy.Index.open(str(store.database.folder.with_name("index") / "documents")), []
    searcher, model = bare.searcher(), (await index._meaning.embed_question(asked[0][0])).model
    with cpu_timed(first):
        await index.search(Query(asked[0][0], ("documents",), Readers(frozenset(["wide"])), K))
    figures, head = {"first search, CPU s": first[0]}, documents * PASSAGES_PER_DOCUMENT
    for label in ("wide", "middling", "narrow"):
        ids, admitted = admitted_by(label, corpus, documents)
        questions = numpy.array([vector for _, vector in asked])
        nearest = [set(ids[numpy.argpartition(row, -K)[-K:]].tolist()) for row in questions @ admitted.T]
        # Under a wide filter a graph would beat a scan, so there the bare side's vectors are taken to cost nothing.
        codes = quantised(admitted[: K if label == "wide" else None])[0]
        ours, keywords, scans, right = [], [], [], 0
        for number, (text, vector) in enumerate(asked):
            query = Query(text, ("documents",), Readers(frozenset([label])), K)
            with cpu_timed(ours):
                hits = await index.search(query)
            # Another question, or the search before would have warmed the processor's caches for it.
            terms, code = question_terms(asked[number - QUESTIONS // 2][0]), quantised(vector[None])[0]
            with cpu_timed(keywords):
                bare_search(bare.schema, searcher, terms, label)
            with cpu_timed(scans):
                numpy.argpartition(numpy.asarray(simsimd.cdist(code, codes, "dot")).ravel(), -K)
            found = index._meaning.vectors(model).search("documents", head, vector, query, K, [])
            shown = [*found, *(hit.entry.id for hit in hits)]
            assert all(corpus.label((id_ - 1) // PASSAGES_PER_DOCUMENT) == label for id_ in shown), (
                "a forbidden passage"
            )
            right += len(nearest[number] & found.keys())
        for name, seconds in (("search", ours), ("tantivy", keywords), ("SimSIMD", scans)):
            figures[f"{label}: {name}, CPU ms"] = 1000 * statistics.fmean(seconds)
        figures[f"{label}: times bare"] = sum(ours) / sum(keywords + scans)
        figures[f"{label}: recall"] = right / (K * QUESTIONS)
    return figures


async def measure(size: int, home: Path) -> dict[str, float]:
    corpus, settings, figures = Corpus(), Settings.model_validate(CONFIG), {}
    documents, store = size // PASSAGES_PER_DOCUMENT, await Store.open(home / "space")
    for step in (fill, search):
        # Each has an index of its own, so that searching begins as after a restart.
        with patch("yizhan.search.index.open_embedder", lambda *_, **__: asyncio.sleep(0, corpus)):
            index = Index(store, home / "index", lambda: settings, None, models_folder=home)
        figures |= await step(store, index, corpus, documents)
        await index.close()
    await store.close()
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--keep", type=Path, help="keep the filled homes here, and use them again")
    options = parser.parse_args()
    sizes = sorted(options.sizes)
    with tempfile.TemporaryDirectory() as scratch:
        results = [asyncio.run(measure(size, (options.keep or Path(scratch)) / str(size))) for size in sizes]
    print(f"{'passages':<28}", *(f"{size:>10}" for size in sizes))
    for name in results[0]:
        print(f"{name:<28}", *(f"{result[name]:>10.3f}" for result in results))
    each = [result["import, CPU s"] / size for size, result in zip(sizes, results, strict=True)]
    failed = not options.keep and each[-1] > MOST_GROWTH * each[0]
    for size, result in zip(sizes, results, strict=True):
        failed |= min(value for name, value in result.items() if "recall" in name) < LEAST_RECALL
        failed |= size >= AT_SIZE and max(value for name, value in result.items() if "times" in name) > MOST_TIMES_BARE
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
