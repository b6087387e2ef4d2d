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
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Db, Phrase
from yizhan.plugins.knowledge.quoting import Judgement, Quotation, citation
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
TRACED = 3

# These are log-odds, counted from `search.reranker.answer_above`.
RANK_PRIOR = 0.5
UNSURE_RANK_PRIOR = 1.0
"""Added when nothing answers: a reranker orders such passages poorly, so the order of the search counts for more."""
CLOSE_CALL = 2.0
JUST_OFFERED = -1.0
MAY_HELP, MAY_HELP_TOO = -4.5, -6.0
"""For the best passage to be offered, and for others to go with it."""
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


def judge(scored: Sequence[Scored]) -> Judgement:
    if not scored or max(each.margin for each in scored) < MAY_HELP:
        return Judgement(steps=tuple(map(_shortfall, scored[:1])))
    steps = tuple(map(_step, scored[:TRACED]))
    best = next((each for each in scored if each.margin >= 0), None)
    if best is None:
        near = [each for each in scored if each.margin >= MAY_HELP_TOO]
        near.sort(key=lambda each: UNSURE_RANK_PRIOR * math.log(1 + each.span.rank) - each.standing)
        return Judgement(may_help=[each.quotation for each in near], steps=steps)
    if best.span.entry.collection != documents.COLLECTION:
        return Judgement([best.quotation], steps=steps)
    rivals = (each for each in scored if each is not best and each.span.entry.collection == documents.COLLECTION)
    close = [each.quotation for each in rivals if each.margin >= best.margin - CLOSE_CALL]
    return Judgement([best.quotation, *close], steps=steps)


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


def _step(found: Scored) -> TraceStep:
    entry = found.span.entry
    return TraceStep(
        "search",
        Phrase("{citation}: {score:.2f} by the reranker", citation=citation(entry), score=logistic(found.margin)).en,
        entry.audience,
    )


def _shortfall(best: Scored) -> TraceStep:
    text = Phrase(
        "the reranker gave the nearest passage {score:.2f}, and 0.50 is needed", score=logistic(best.margin)
    ).en
    return TraceStep("search", text, best.span.entry.audience)
