"""Searches for one text, by keywords and by meaning. All of it blocks, on the thread that `Index.searching` gives."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from yizhan.core.frozen import frozen
from yizhan.core.sources import Hit
from yizhan.db.store import Store
from yizhan.search.keyword_indexes import KeywordIndexes
from yizhan.search.query import Query
from yizhan.search.ranking import fused_order, match_score
from yizhan.search.semantic import VectorIndex
from yizhan.search.tables import entries
from yizhan.search.terms import question_terms

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

FEWEST_FUSED = 30
"""Candidates from each of keywords and vectors, when fewer hits than this are wanted."""


@frozen
class Searcher:
    store: Store
    keywords: KeywordIndexes
    positions: Mapping[str, int]
    """Where the logs end, of the collections that are searched."""
    phrasings: Sequence[str] = ()
    meaning: "tuple[VectorIndex, Vectors] | None" = None
    """Where to look for the text's embedding, and that embedding."""

    def hits(self, query: Query) -> list[Hit]:
        scores = self.scores(query)
        # The database has the last word on what exists and who may see it.
        stored = self.store.read_blocking(entries.get_many, scores) if scores else {}
        return [Hit(stored[id_], score) for id_, score in scores.items() if id_ in stored and query.admits(stored[id_])]

    def scores(self, query: Query) -> dict[int, float]:
        """By entry id, best first. Whoever then reads an entry must check that the query admits it, as `hits` does."""
        limit = max(query.k, FEWEST_FUSED) if self.meaning else query.k
        wordings = [question_terms(phrasing) for phrasing in self.phrasings]
        by_words: dict[int, float] = {}
        by_meaning: dict[int, float] = {}
        for collection, position in self.positions.items():
            with self.keywords.view(collection, position) as view:
                found = view.search(wordings, query, limit)
            by_words |= found
            if self.meaning:
                vectors, vector = self.meaning
                by_meaning |= vectors.search(collection, position, vector, query, limit, found)
        best = fused_order(by_words, by_meaning, query.k)
        return {id_: match_score(by_words.get(id_, 0), by_meaning.get(id_)) for id_ in best}

    def weights(self, collection: str, terms: Iterable[str]) -> dict[str, float]:
        """As `Index.weights`, for one of the collections that are searched."""
        if collection not in self.positions:
            return dict.fromkeys(terms, 1.0)
        with self.keywords.view(collection, self.positions[collection]) as view:
            return view.weights(terms)
