"""Whether a passage answers a question, going by the words that they share. It serves while there is no reranker."""

from collections.abc import Iterable, Sequence

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.readers import ANYONE
from yizhan.core.sources import Entry, Hit
from yizhan.db.store import Store
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Db, Phrase
from yizhan.plugins.knowledge.evidence import UNSEEN, Candidate, Evidence, Text, Weighted, weigh
from yizhan.plugins.knowledge.excerpt import excerpt
from yizhan.plugins.knowledge.question import Question, parse_question
from yizhan.plugins.knowledge.quoting import MOST_QUOTED, Judgement, Quotation, citation
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.index import Index, Searcher
from yizhan.search.tables import entries
from yizhan.search.terms import phrasings

ENOUGH_TO_QUOTE = 0.51
ENOUGH_TO_OFFER = 0.3
TRACED = 3
REMEMBERED = 256


@frozen
class Findings:
    ranked: Sequence[Evidence] = ()
    before: Weighted | None = None

    def judge(self) -> Judgement:
        if not self.ranked:
            return Judgement()
        steps = tuple(map(_step, self.ranked[:TRACED]))
        if self.ranked[0].score >= ENOUGH_TO_QUOTE:
            return Judgement([self._quotation(self.ranked[0])], steps=steps)
        if near := [found for found in self.ranked if found.score >= ENOUGH_TO_OFFER]:
            return Judgement(may_help=[*map(self._quotation, near[:MOST_QUOTED])], steps=steps)
        return Judgement(steps=(_shortfall(self.ranked[0]),))

    def as_hits(self) -> list[Hit]:
        top = max(map(_standing, self.ranked), default=0) or 1
        return [Hit(found.hit.entry, self.ranked[0].hit.score * _standing(found) / top) for found in self.ranked]

    def _quotation(self, found: Evidence) -> Quotation:
        entry = found.hit.entry
        text = excerpt(found, self.before) if entry.collection == documents.COLLECTION else entry.text
        # A passage that holds the whole question in one sentence is no less sure for having rivals.
        return Quotation(entry, text, min(1, max(found.score, 0.9 * found.in_sentence)))


class KeywordMatching:
    def __init__(self, index: Index, store: Store, settings: CurrentSettings) -> None:
        self._index = index
        self._store = store
        self._settings = settings
        self._candidates: dict[int, Candidate] = {}

    def questions(self, text: str) -> list[Question]:
        """The text itself, then the same in other words."""
        return [parse_question(phrasing) for phrasing in phrasings(text, self._settings().search.synonyms)]

    def skim(self, searcher: Searcher, questions: Sequence[Question], hits: Sequence[Hit], least: float) -> list[Hit]:
        """Those that hold this share of the question, best first. It blocks, and unlike `weigh` reads no sentences."""
        rarity = searcher.weights(documents.COLLECTION, _terms_of(questions))
        wordings = [Weighted(question, rarity) for question in questions]
        contexts = self._store.read_blocking(entries.contexts, [hit.entry.id for hit in hits])
        best, ranked = max(hit.score for hit in hits) or 1, []
        for hit in hits:
            whole = Text(f"{contexts.get(hit.entry.id, '')}\n{hit.entry.text}")
            if (share := max(asked.share(asked.held_by(whole)) for asked in wordings)) >= least:
                ranked.append((share + hit.score / best + _preference(hit.entry), hit))
        return [hit for _, hit in sorted(ranked, key=lambda each: -each[0])]

    async def weigh(self, text: str, hits: Sequence[Hit], previous: str = "") -> Findings:
        if not hits:
            return Findings()
        questions = self.questions(text)
        if not questions[0].has_subject:
            return Findings()
        earlier = [parse_question(previous)] if previous else []
        rarity = await self._index.weights(documents.COLLECTION, _terms_of([*questions, *earlier]))
        before = Weighted(earlier[0], rarity) if earlier else None
        found = await self._prepared(hits)
        weighed = [each for question in questions for each in weigh(Weighted(question, rarity), found, before)]
        best_of_each = {each.hit.entry.id: each for each in sorted(weighed, key=_standing)}
        return Findings(sorted(best_of_each.values(), key=_standing, reverse=True), before)

    async def _prepared(self, hits: Sequence[Hit]) -> list[tuple[Hit, Candidate]]:
        """An entry never changes, so what was worked out for it can be kept."""
        ready = {hit.entry.id: self._candidates.pop(hit.entry.id) for hit in hits if hit.entry.id in self._candidates}
        self._candidates |= ready
        if new := [hit.entry for hit in hits if hit.entry.id not in ready]:
            ready |= await self._store.read(_prepare, new)
            self._candidates |= ready
            for oldest in list(self._candidates)[:-REMEMBERED]:
                del self._candidates[oldest]
        return [(hit, ready[hit.entry.id]) for hit in hits]


def _prepare(db: Db, new: Sequence[Entry]) -> dict[int, Candidate]:
    contexts = entries.contexts(db, [entry.id for entry in new])
    return {entry.id: Candidate(entry.text, contexts.get(entry.id, "")) for entry in new}


def _terms_of(questions: Iterable[Question]) -> set[str]:
    wanted = {UNSEEN}
    for question in questions:
        wanted.update(question.terms, *(key.terms for key in question.keys))
    return wanted


def _standing(found: Evidence) -> float:
    return found.rank + _preference(found.hit.entry)


def _preference(entry: Entry) -> float:
    """Between near equals, what staff approved comes first, and what can be said in any chat."""
    return 0.3 * (entry.collection != documents.COLLECTION) + 0.05 * ANYONE.may_see(entry.audience)


def _step(found: Evidence) -> TraceStep:
    entry = found.hit.entry
    scores = f"passage {found.in_passage:.2f}, sentence {found.in_sentence:.2f}, lead {found.lead:.2f}"
    return TraceStep(
        "search",
        Phrase(
            "{citation}: {score:.2f} by keywords ({scores})", citation=citation(entry), score=found.score, scores=scores
        ).en,
        entry.audience,
    )


def _shortfall(best: Evidence) -> TraceStep:
    text = Phrase(
        "by keywords the nearest passage scored {score:.2f}, and {enough_to_quote:.2f} is needed",
        score=best.score,
        enough_to_quote=ENOUGH_TO_QUOTE,
    ).en
    return TraceStep("search", text, best.hit.entry.audience)
