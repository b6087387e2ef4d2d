"""Keyword search in one collection: the files on disk, and in memory the changes that they do not have yet.

A commit to the files costs many times what a search does and only one process can make it. So the newest changes are
read from the database and scored here, and go to the files in batches.
"""

import logging
import math
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.search import keyword_files
from yizhan.search.keyword_files import IndexDamaged, Mark, Snapshot, idf
from yizhan.search.locks import writing
from yizhan.search.query import Query
from yizhan.search.ranking import best_of
from yizhan.search.tables import entries
from yizhan.search.tables.entries import Changes
from yizhan.search.terms import entry_terms

BATCH = 4000
"""Changes in one commit to the files."""
READ_AT_ONCE = 200

# BM25's constants, which tantivy fixes.
K1 = 1.2
B = 0.75

log = logging.getLogger(__name__)


@dataclass
class _Recent:
    position: int
    entries: dict[int, tuple[Entry, int]] = field(default_factory=dict)
    """By id, with the number of terms."""
    counts: dict[str, dict[int, int]] = field(default_factory=dict)
    """By term, how often each entry has it."""
    terms: int = 0
    removed: set[int] = field(default_factory=set)

    def apply(self, changes: Changes) -> None:
        for added in changes.added:
            found = entry_terms(added.entry.text, added.context)
            self.entries[added.entry.id] = (added.entry, len(found))
            self.terms += len(found)
            for term, count in Counter(found).items():
                self.counts.setdefault(term, {})[added.entry.id] = count
        self.removed.update(changes.removed)
        self.position = changes.position

    def search(self, weights: Mapping[str, float], query: Query, mean_length: float) -> dict[int, float]:
        matching = {id_ for term in weights for id_ in self.counts.get(term, ())}
        damping = {
            id_: K1 * (1 - B + B * self.entries[id_][1] / mean_length)
            for id_ in matching - self.removed
            if query.admits(self.entries[id_][0])
        }
        scores: dict[int, float] = {}
        for term, weight in weights.items():
            counts = self.counts.get(term, {})
            for id_ in counts.keys() & damping.keys():
                scores[id_] = scores.get(id_, 0) + weight * (K1 + 1) * counts[id_] / (counts[id_] + damping[id_])
        return scores


@frozen
class KeywordView:
    """The collection as of one position in its log."""

    files: Snapshot
    recent: _Recent

    def weights(self, wanted: Iterable[str]) -> dict[str, float]:
        return self._weights(self.files.having(wanted))

    def search(self, wordings: Sequence[Iterable[str]], query: Query, limit: int) -> dict[int, float]:
        """By entry id, the best that any of these sets of terms gives it."""
        best = self._search(wordings[0], query, limit)
        for wanted in wordings[1:]:
            for id_, score in self._search(wanted, query, limit).items():
                best[id_] = max(score, best.get(id_, 0))
        return best

    def _search(self, wanted: Iterable[str], query: Query, limit: int) -> dict[int, float]:
        """The root of BM25's share of the most that these terms could score. Even a good match has a small share."""
        having, mark = self.files.having(wanted), self.files.mark
        weights = self._weights(having)
        scores = self.files.search(weights, having, query, self.recent.removed, limit)
        if self.recent.entries:
            mean_length = max(1, mark.terms + self.recent.terms) / (mark.entries + len(self.recent.entries))
            scores |= self.recent.search(weights, query, mean_length)
        most = (K1 + 1) * sum(weights.values())
        return {id_: math.sqrt(scores[id_] / most) for id_ in best_of(scores, limit)}

    def _weights(self, in_files: Mapping[str, int]) -> dict[str, float]:
        size = max(1, self.files.size + len(self.recent.entries))
        return {term: idf(having + len(self.recent.counts.get(term, ())), size) for term, having in in_files.items()}


class Keywords:
    """Every method but `has_written` blocks, and is for a long-lived worker thread."""

    def __init__(self, store: Store, collection: str, folder: Path) -> None:
        self._store = store
        self._collection = collection
        self._folder = folder
        self._guard = threading.Lock()
        self._view: KeywordView | None = None
        self._verified = False

    def has_written(self, position: int) -> bool:
        """Whether the files are open, and known to have followed the log this far."""
        view = self._view
        return view is not None and view.files.mark.position >= position

    @contextmanager
    def view(self, position: int) -> Iterator[KeywordView]:
        """Has the log up to `position` at least. Raises `IndexDamaged` when `write_some` must be called first."""
        with self._guard:
            if self._view is None:
                raise IndexDamaged("it is not open")
            recent = self._view.recent
            if recent.position < position:
                recent.apply(
                    self._store.read_blocking(entries.changes_between, self._collection, recent.position, position)
                )
            try:
                yield self._view
            except IndexDamaged:
                self._view, self._verified = None, False
                raise

    def write_some(self, position: int) -> None:
        """Open the files, and write one batch towards `position`. Raises `TimeoutError` while another is writing."""
        if self._reached(position):
            return
        with self._locked():
            mark = self._sound_files().mark
            if mark.position < position:
                head = self._store.read_blocking(entries.heads)[self._collection].position
                self._write(mark, min(head, mark.position + BATCH))

    def rewrite(self) -> None:
        """Replace every file, so that none keeps a removed entry's words. Searches carry on meanwhile."""
        with self._locked():
            self._sound_files()
            self._write(Mark(), self._store.read_blocking(entries.heads)[self._collection].position)

    def _reached(self, position: int) -> bool:
        """Perhaps through another process's work, which can be seen without the lock."""
        try:
            files = self._open()
        except IndexDamaged:
            return False
        self._use(files)
        return files.mark.position >= position

    def _sound_files(self) -> Snapshot:
        try:
            files = self._open()
        except IndexDamaged as error:
            if self._folder.exists():
                log.warning("Rebuilding the search index of %s from the database: %s", self._collection, error)
            keyword_files.reset_index(self._folder)
            files = Snapshot(self._folder)
        self._use(files)
        return files

    def _open(self) -> Snapshot:
        if not self._verified:
            keyword_files.verify(self._folder)
            self._verified = True
        files = Snapshot(self._folder)
        if files.mark.stamp != self._store.read_blocking(entries.stamp, self._collection, files.mark.position):
            raise IndexDamaged("it was built from another database")
        return files

    def _write(self, start: Mark, until: int) -> None:
        batches = (
            self._store.read_blocking(
                entries.changes_between, self._collection, after, min(after + READ_AT_ONCE, until)
            )
            for after in range(start.position, until, READ_AT_ONCE)
        )
        end = replace(start, position=until, stamp=self._store.read_blocking(entries.stamp, self._collection, until))
        keyword_files.write(self._folder, batches, end, replace=start.position == 0)
        self._use(Snapshot(self._folder))

    def _use(self, files: Snapshot) -> None:
        with self._guard:
            same = self._view is not None and self._view.files.mark.position == files.mark.position
            self._view = KeywordView(files, self._view.recent if self._view and same else _Recent(files.mark.position))

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with writing(self._folder):
                yield
        except Problem:
            self._verified = False
            raise
