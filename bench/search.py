"""Import rate, memory and hybrid search time at two sizes, against bare tantivy and bare FAISS in the same run.

    python bench/search.py [--sizes 10000 100000]

The text is synthetic: half Chinese and half English-like, with Zipf-distributed words. The embedder is a stand-in, a
one-layer ONNX model that averages random word vectors, so the figures are the engine's own and no real model's.
Needs the `test` extra. Exits 1 when a limit is passed.
"""

import argparse
import asyncio
import json
import multiprocessing
import random
import resource
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import accumulate, islice
from pathlib import Path

from yizhan.config.settings import Settings
from yizhan.core.readers import EVERYONE, Readers, groups_audience
from yizhan.db.store import Store
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries, vectors
from yizhan.search.tables.entries import NewEntry
from yizhan.search.terms import entry_terms, question_terms

MOST_TIMES_BARE = 3
MOST_GROWTH = 1.2
"""Of import time for each passage, from the smallest size to the largest."""

VOCABULARY = 20_000
WORDS_PER_PASSAGE = 60
PASSAGES_PER_DOCUMENT = 100
DIMENSIONS = 512
QUESTIONS = 500
K = 10
AUDIENCES = [EVERYONE, EVERYONE, groups_audience(["hr"]), groups_audience(["it"]), groups_audience(["board"])]
READERS = Readers(EVERYONE | groups_audience(["hr"]))


class Corpus:
    def __init__(self) -> None:
        pick = random.Random(1)
        self.characters = [chr(code) for code in pick.sample(range(0x4E00, 0x9FA5), 2500)]
        self.english = ["".join(pick.choices("abcdefghiklmnoprstu", k=7)) for _ in range(VOCABULARY)]
        self._chinese = ["".join(pick.choices(self.characters, k=2)) for _ in range(VOCABULARY)]
        self._zipf = list(accumulate(1 / (rank + 3) for rank in range(VOCABULARY)))

    def passage(self, n: int, words: int = WORDS_PER_PASSAGE) -> str:
        """The same for the same `n`. With few words, it is a question that the whole passage answers."""
        chosen = random.Random(n).choices(
            self._chinese if n % 2 else self.english, cum_weights=self._zipf, k=WORDS_PER_PASSAGE
        )
        return ("" if n % 2 else " ").join(chosen[-words:])

    def documents(self, size: int) -> Iterator[list[NewEntry]]:
        for number, start in enumerate(range(0, size, PASSAGES_PER_DOCUMENT)):
            audience = AUDIENCES[number % len(AUDIENCES)]
            numbers = islice(range(start, size), PASSAGES_PER_DOCUMENT)
            yield [NewEntry(f"{number}.txt", "", self.passage(n), audience, 0) for n in numbers]


def save_embedder(folder: Path) -> None:
    import numpy
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    corpus = Corpus()
    words = dict.fromkeys(["[UNK]", *corpus.characters, *corpus.english])
    table = numpy.random.default_rng(1).standard_normal((len(words), DIMENSIONS), numpy.float32)
    graph = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["rows"])],
        "stand-in",
        [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
        [helper.make_tensor_value_info("rows", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(table, "table")],
    )
    onnx.save(
        helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 11)]), folder / "model.onnx"
    )
    pieces = {"unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    cleaning = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "BertNormalizer", **cleaning},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "model": {"type": "WordPiece", "vocab": {word: n for n, word in enumerate(words)}, **pieces},
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


class Bare:
    """The two libraries alone, on the same terms, vectors and filter: each finds ten, and tantivy reads out their text.

    Questions arrive tokenised and embedded.
    """

    def __init__(self, store: Store, folder: Path) -> None:
        import faiss
        import numpy
        import tantivy

        builder = tantivy.SchemaBuilder()
        builder.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
        builder.add_text_field("audience", tokenizer_name="raw", index_option="basic")
        builder.add_bytes_field("text", stored=True)
        folder.mkdir()
        self._keywords = tantivy.Index(builder.build(), str(folder))
        self._vectors = faiss.IndexScalarQuantizer(
            DIMENSIONS, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT
        )
        [model] = store.read_blocking(vectors.positions)
        writer, admitted, position = self._keywords.writer(500_000_000, 1), [], 0
        while rows := store.read_blocking(vectors.after, model, "documents", position, 2000):
            for entry in store.read_blocking(entries.get_many, [row.entry for row in rows]).values():
                document = tantivy.Document(terms=" ".join(entry_terms(entry.text)), audience=[*entry.audience])
                document.add_bytes("text", entry.text.encode())
                writer.add_document(document)
            self._vectors.add(numpy.array([numpy.frombuffer(row.data, "<f2") for row in rows], numpy.float32))
            admitted += [READERS.may_see(row.audience) for row in rows]
            position = rows[-1].position
        writer.commit()
        writer.wait_merging_threads()
        self._keywords.reload()
        self._bitmap = numpy.packbits(admitted, bitorder="little")
        self._selector = faiss.IDSelectorBitmap(len(self._bitmap), faiss.swig_ptr(self._bitmap))
        self._filter = faiss.SearchParameters(sel=self._selector)
        faiss.omp_set_num_threads(1)

    def search(self, terms: list[str], vector) -> None:
        from tantivy import Occur, Query

        def any_of(field, values):
            each = [Query.term_query(self._keywords.schema, field, value, index_option="freq") for value in values]
            return Occur.Must, Query.boolean_query([(Occur.Should, one) for one in each])

        query = Query.boolean_query([any_of("terms", terms), any_of("audience", READERS.labels)])
        searcher = self._keywords.searcher()
        for _, address in searcher.search(query, K, count=False).hits:
            searcher.doc(address)["text"]
        self._vectors.search(vector, K, params=self._filter)


def p95(seconds: list[float]) -> float:
    return 1000 * statistics.quantiles(seconds, n=20)[-1]


async def chat(store: Store, index: Index, waits: list[float]) -> None:
    """What a turn asks of the store and the index, four times a second, timed from when it was due."""
    while True:
        due = time.perf_counter() + 0.25
        await asyncio.sleep(0.25)
        await store.write(entries.add, "history", "ada", [NewEntry("", "", "where is the printer", EVERYONE, 0)])
        await index.search(Query("printer", ("documents", "history"), READERS, K))
        waits.append(time.perf_counter() - due)


async def import_all(store: Store, index: Index, size: int, corpus: Corpus) -> dict[str, float]:
    documents = list(corpus.documents(size))
    # Loading dictionaries and the model is no part of the rate, and would flatter the growth.
    await store.write(entries.add, "history", "ada", [NewEntry("", "", corpus.passage(1), EVERYONE, 0)])
    await index.catch_up()
    await index.search(Query("printer", ("history",), READERS, K))
    waits: list[float] = []
    tasks = [asyncio.create_task(index.run_forever()), asyncio.create_task(chat(store, index, waits))]
    began, cpu = time.perf_counter(), time.process_time()
    while documents:
        document = documents.pop()
        await store.write(entries.add, "documents", document[0].title, document)
        await index.wait_for_indexing()
    await index.catch_up()
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    return {
        "import s": seconds,
        "import CPU s": cpu,
        "passages/s": size / seconds,
        "turn p95 ms": p95(waits),
        "turn max ms": 1000 * max(waits),
    }


async def measure(size: int, home: Path, model: Path) -> dict[str, float]:
    from yizhan.search.onnx_models import OnnxEmbedder

    corpus, settings = (
        Corpus(),
        Settings.model_validate({"embedding": {"model": str(model)}, "search": {"reranker": {"model": "none"}}}),
    )
    store = await Store.open(home / "space")
    index = Index(store, home / "index", lambda: settings, None, models_folder=home)
    figures = await import_all(store, index, size, corpus)
    readable = [n for n in range(size) if READERS.may_see(AUDIENCES[n // PASSAGES_PER_DOCUMENT % len(AUDIENCES)])]
    asked = {n: corpus.passage(n, 6) for n in random.Random(2).sample(readable, QUESTIONS)}
    await index.search(Query("printer", ("documents",), READERS, K))
    figures["peak MiB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )

    bare, embedded = Bare(store, home / "bare"), await OnnxEmbedder(model).embed(list(asked.values()))
    ours, theirs, found = [], [], 0
    for (n, question), vector in zip(asked.items(), embedded, strict=True):
        terms = question_terms(question)
        # The index keeps a question's vector, so this leaves the model's time out on both sides.
        await index.similarities(question, [])
        began = time.perf_counter()
        hits = await index.search(Query(question, ("documents",), READERS, K))
        between = time.perf_counter()
        bare.search(terms, vector[None])
        theirs.append(time.perf_counter() - between)
        ours.append(between - began)
        assert all(READERS.may_see(hit.entry.audience) for hit in hits)
        found += corpus.passage(n) in [hit.entry.text for hit in hits]
    await index.close()
    await store.close()
    times = {"search p95 ms": p95(ours), "bare p95 ms": p95(theirs), "times bare": p95(ours) / p95(theirs)}
    return figures | times | {"found in top 10": found / QUESTIONS}


def run(size: int, home: Path, model: Path) -> dict[str, float]:
    return asyncio.run(measure(size, home, model))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    sizes = sorted(parser.parse_args().sizes)
    # A process for each step, so that the peak memory is its own.
    processes = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1)
    with tempfile.TemporaryDirectory() as scratch, processes:
        model = Path(scratch)
        processes.submit(save_embedder, model).result()
        results = [processes.submit(run, size, model / str(size), model).result() for size in sizes]
    print(f"{'passages':<16}", *(f"{size:>10}" for size in sizes))
    for name in results[0]:
        print(f"{name:<16}", *(f"{result[name]:>10.2f}" for result in results))
    growth, text = results[-1]["import s"] / results[0]["import s"], sizes[-1] / sizes[0]
    print(f"{text:g} times the text took {growth:.1f} times as long to import.")
    return int(growth > MOST_GROWTH * text or any(result["times bare"] > MOST_TIMES_BARE for result in results))


if __name__ == "__main__":
    raise SystemExit(main())
