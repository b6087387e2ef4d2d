"""One collection's tantivy index on disk, which several processes share.

Whoever holds the lock may write, and holds it for one batch. How far the index has followed the log is stored as a
document in the index itself, so it commits, and is copied or lost, together with what it describes.
"""

import json
import math
import shutil
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import cast

import tantivy
from tantivy import FieldType, Occur

from yizhan.core.frozen import frozen
from yizhan.search.query import Query
from yizhan.search.tables.entries import Added, Changes
from yizhan.search.terms import entry_terms

FORMAT = 3
"""Raise it when the fields or `entry_terms` change, and every index is rebuilt."""

WRITER_BYTES = 50_000_000
TERMS_KEPT = 4096
"""Counts of terms to remember. Common words recur in most questions, and each look-up goes through every segment."""


class IndexDamaged(ValueError):
    """The files cannot be trusted."""


@frozen
class Mark:
    position: int = 0
    stamp: int | None = None
    entries: int = 0
    terms: int = 0
    """With `entries`, counts all that were ever added, for their mean length."""
    format: int = FORMAT


def idf(having: int, among: int) -> float:
    """BM25's weight for a term, as tantivy has it."""
    return math.log(1 + (among - having + 0.5) / (having + 0.5))


class Snapshot:
    """What the files held when they were opened. It stays usable whatever is written afterwards."""

    def __init__(self, folder: Path) -> None:
        with _distrusting():
            index = _open(folder)
            self._having: dict[str, int] = {}
            self._schema, self._searcher = index.schema, index.searcher()
            marks = self._searcher.search(self._term("kind", "mark"), 1).hits
            self.mark = Mark(**json.loads(self._searcher.doc(marks[0][1])["mark"][0]))
            # Like tantivy's own statistics, this counts deleted documents until they are merged away.
            self._documents = sum(self._searcher.doc_freq("kind", kind) for kind in ("entry", "mark"))
            self.size = self._searcher.doc_freq("kind", "entry")
        if self.mark.format != FORMAT:
            raise IndexDamaged("it is from another version")

    def having(self, terms: Iterable[str]) -> dict[str, int]:
        """How many documents have each term."""
        if len(self._having) > TERMS_KEPT:
            self._having.clear()
        wanted = list(terms)
        with _distrusting():
            for term in wanted:
                if term not in self._having:
                    self._having[term] = self._searcher.doc_freq("terms", term)
        return {term: self._having[term] for term in wanted}

    def search(
        self, weights: Mapping[str, float], having: Mapping[str, int], query: Query, hidden: Iterable[int], limit: int
    ) -> dict[int, float]:
        """BM25 by entry id, best first, with `weights` in place of tantivy's own."""
        with _distrusting():
            wanted = [
                (Occur.Should, tantivy.Query.boost_query(self._term("terms", term), weight / idf(n, self._documents)))
                for term, weight in weights.items()
                if (n := having[term])
            ]
            if not wanted:
                return {}
            clauses = [(Occur.Must, tantivy.Query.const_score_query(rule, 0)) for rule in self._filters(query)]
            if ids := list(hidden):
                clauses.append((Occur.MustNot, tantivy.Query.term_set_query(self._schema, "id", ids)))
            whole = tantivy.Query.boolean_query([(Occur.Must, tantivy.Query.boolean_query(wanted)), *clauses])
            hits = self._searcher.search(whole, min(limit, self._documents), count=False).hits
            found = cast("list[int]", self._searcher.fast_field_values("id", [address for _, address in hits]))
            return {id_: score for id_, (score, _) in zip(found, hits, strict=True)}

    def _filters(self, query: Query) -> Iterator[tantivy.Query]:
        if not query.readers.unrestricted:
            yield self._any("audience", query.readers.labels)
        if query.parents is not None:
            yield self._any("parent", query.parents)
        if query.since is not None or query.until is not None:
            since = -math.inf if query.since is None else float(query.since)
            until = math.inf if query.until is None else float(query.until)
            yield tantivy.Query.range_query(self._schema, "at", FieldType.Float, since, until)

    def _any(self, field: str, values: Iterable[str]) -> tantivy.Query:
        return tantivy.Query.boolean_query([(Occur.Should, self._term(field, value)) for value in values])

    def _term(self, field: str, value: str) -> tantivy.Query:
        return tantivy.Query.term_query(self._schema, field, value, index_option="freq")


def verify(folder: Path) -> None:
    """tantivy ends each file with a checksum but does not check it, and a wrong byte can silently hide a passage."""
    with _distrusting():
        for segment in json.loads((folder / "meta.json").read_bytes())["segments"]:
            for path in folder.glob(segment["segment_id"].replace("-", "") + ".*"):
                data = memoryview(path.read_bytes())
                footer = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
                if zlib.crc32(data[:footer]) != json.loads(bytes(data[footer:-8]))["crc"]:
                    raise IndexDamaged(f"{path.name} fails its checksum")


def reset_index(folder: Path) -> None:
    """Needs the lock."""
    if folder.exists():
        shutil.rmtree(folder)
    folder.mkdir(mode=0o700)
    schema = tantivy.SchemaBuilder()
    schema.add_unsigned_field("id", indexed=True, fast=True)
    schema.add_text_field("terms", tokenizer_name="whitespace", index_option="freq")
    for name in ("kind", "audience", "parent"):
        schema.add_text_field(name, tokenizer_name="raw", index_option="basic")
    schema.add_float_field("at", fast=True)
    schema.add_bytes_field("mark", stored=True)
    tantivy.Index(schema.build(), str(folder))
    write(folder, [], Mark())


def write(folder: Path, batches: Iterable[Changes], end: Mark, *, replace: bool = False) -> None:
    """Commit the changes as one, and `end` with its counts raised by them. Needs the lock."""
    with _distrusting():
        index = _open(folder)
        writer = index.writer(WRITER_BYTES, 1)
    try:
        for kind in ("mark", "entry") if replace else ("mark",):
            writer.delete_documents_by_term("kind", kind)
        counts = {"entries": end.entries, "terms": end.terms}
        for changes in batches:
            if changes.removed and not replace:
                writer.delete_documents_by_query(tantivy.Query.term_set_query(index.schema, "id", changes.removed))
            for added in changes.added:
                found = entry_terms(added.entry.text, added.context)
                writer.add_document(_document(added, found))
                counts["entries"] += 1
                counts["terms"] += len(found)
        mark = tantivy.Document(kind="mark")
        mark.add_bytes("mark", json.dumps(asdict(end) | counts).encode())
        writer.add_document(mark)
        writer.commit()
    finally:
        writer.wait_merging_threads()


def _document(added: Added, found: list[str]) -> tantivy.Document:
    document = tantivy.Document()
    document.add_unsigned("id", added.entry.id)
    document.add_text("kind", "entry")
    document.add_text("terms", " ".join(found))
    document.add_text("parent", added.entry.parent)
    document.add_float("at", added.entry.at)
    for label in added.entry.audience:
        document.add_text("audience", label)
    return document


def _open(folder: Path) -> tantivy.Index:
    return tantivy.Index.open(str(folder))


@contextmanager
def _distrusting() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise IndexDamaged(str(error)) from error
    except BaseException as error:
        # A panic in Rust arrives as a class that cannot be imported.
        if type(error).__name__ != "PanicException":
            raise
        raise IndexDamaged(str(error)) from None
