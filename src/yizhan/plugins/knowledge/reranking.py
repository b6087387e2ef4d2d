"""Whether a passage answers a question, as a cross-encoder judges it."""

import asyncio
import math
from collections.abc import Iterable, Sequence

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.readers import ANYONE
from yizhan.core.sources import Entry, Hit
from yizhan.db.store import Store
from yizhan.documents.outline import width
from yizhan.plugin import Db
from yizhan.plugins.knowledge.quoting import Quotation
from yizhan.plugins.knowledge.spans import spans_of
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.index import Index
from yizhan.search.tables import entries
from yizhan.search.terms import model_input, strip_greetings, subject_of
from yizhan.search.vector_math import logistic, logit

RERANKED = 16
ALWAYS_READ = 3
MOST_COLUMNS = 9000
"""Of text for one question, which bounds its CPU time."""
MOST_WAITING = 50
"""Questions in line for a local reranker. Keywords answer any more, at once."""
REMEMBERED = 4096

# These are log-odds, counted from `search.reranker.answer_above`.
RANK_PRIOR = 0.5
JUST_OFFERED = -1.0
CLEAR_WINNER, FOR_EACH_UNREAD = 1.0, 0.2
STAFF_FIRST, PUBLIC_FIRST = 1.5, 0.3


@frozen
class Span:
    entry: Entry
    rank: int
    """Its passage's place in the search, from 0."""
    text: str
    model_input: str
    ceiling: float = math.inf
    """The highest margin that it can get."""


@frozen
class Scored:
    span: Span
    margin: float
    """Above 0, it answers the question."""

    @property
    def quotation(self) -> Quotation:
        return Quotation(self.span.entry, self.span.text, logistic(self.margin))

    @property
    def standing(self) -> float:
        """Between near equals, what staff approved comes first, and what can be said in any chat."""
        entry = self.span.entry
        approved = entry.collection != documents.COLLECTION and self.margin >= 0
        return self.margin + STAFF_FIRST * approved + PUBLIC_FIRST * ANYONE.may_see(entry.audience)


class Reranking:
    def __init__(self, index: Index, store: Store, settings: CurrentSettings) -> None:
        self._reranker = index.reranker
        self._store = store
        self._settings = settings
        self._relevance: dict[tuple[str, str, str], float] = {}
        self._one_question = asyncio.Lock()
        self._waiting = 0

    async def score(self, question: str, hits: Sequence[Hit], *, stop_early: bool = True) -> list[Scored] | None:
        """The spans that were read, best first. None while there is no reranker to be had."""
        source = self._reranker.source
        if source is None or self._waiting >= MOST_WAITING:
            return None
        spans = await self._store.read(_spans, [hit.entry for hit in hits[:RERANKED]])
        question = strip_greetings(question)
        if source.base_url:
            scored = await self._score_together(question, spans)
        else:
            self._waiting += 1
            try:
                # In turn, so that in a burst the first asker does not wait for the last.
                async with self._one_question:
                    scored = await self._score_in_order(question, spans, stop_early=stop_early)
            finally:
                self._waiting -= 1
        if scored is None:
            return None
        # Entries may have been removed while the reranker worked.
        alive = await self._store.read(entries.audiences, [hit.entry.id for hit in hits])
        return sorted((each for each in scored if each.span.entry.id in alive), key=lambda each: -each.standing)

    async def _score_in_order(self, question: str, spans: Sequence[Span], *, stop_early: bool) -> list[Scored] | None:
        scored: list[Scored] = []
        for span in spans:
            if stop_early and span.rank >= ALWAYS_READ and _is_decided(scored, RERANKED - span.rank):
                break
            if (found := await self._score_together(question, [span])) is None:
                return None
            scored += found
        return scored

    async def _score_together(self, question: str, spans: Sequence[Span]) -> list[Scored] | None:
        settings = self._settings().search.reranker
        keys = [(settings.model, question, span.model_input) for span in spans]
        known = {key: self._relevance[key] for key in keys if key in self._relevance}
        if new := [key for key in keys if key not in known]:
            found = await self._reranker.use(lambda model: model.relevance(question, [text for *_, text in new]))
            if found is None:
                return None
            known |= zip(new, found, strict=True)
            self._relevance |= known
            while len(self._relevance) > REMEMBERED:
                del self._relevance[next(iter(self._relevance))]
        needed = logit(settings.threshold)
        return [
            Scored(span, min(span.ceiling, logit(known[key]) - needed - RANK_PRIOR * math.log(1 + span.rank)))
            for span, key in zip(spans, keys, strict=True)
        ]


def best_of_each_passage(scored: Iterable[Scored]) -> list[Hit]:
    best: dict[int, Hit] = {}
    for each in scored:
        best.setdefault(each.span.entry.id, Hit(each.span.entry, logistic(each.standing)))
    return list(best.values())


def _is_decided(scored: Sequence[Scored], unread: int) -> bool:
    clear = max(each.margin for each in scored) >= CLEAR_WINNER + FOR_EACH_UNREAD * unread
    return clear or sum(width(each.span.model_input) for each in scored) >= MOST_COLUMNS


def _spans(db: Db, found: Sequence[Entry]) -> list[Span]:
    """A saved answer is not split, since it is quoted whole."""
    contexts = entries.contexts(db, [entry.id for entry in found])
    spans: list[Span] = []
    for rank, entry in enumerate(found):
        context = contexts.get(entry.id, "")
        if entry.collection == documents.COLLECTION:
            spans += (Span(entry, rank, text, model_input(context, text)) for text in spans_of(entry.text))
            continue
        spans.append(Span(entry, rank, entry.text, model_input(context, entry.text)))
        # A reranker scores a text that opens with a question too low. Under the question's subject alone it is
        # found, but so are near misses, so this second reading may only be offered.
        spans.append(Span(entry, rank, entry.text, model_input(subject_of(context), entry.text), JUST_OFFERED))
    return spans
