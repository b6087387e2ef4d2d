"""Answers from the knowledge base: a quotation when there is no model, and passages to show one when there is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from yizhan.config.search import NO_MODEL
from yizhan.config.settings import CurrentSettings
from yizhan.conversation.turn import Outcome, Step, answered
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.core.readers import ANYONE, Readers
from yizhan.core.sources import Entry, Hit
from yizhan.core.verdict import Verdict
from yizhan.knowledge.evidence import UNSEEN, Candidate, Evidence, Weighted, weigh
from yizhan.knowledge.excerpt import excerpt
from yizhan.knowledge.question import LONGEST_QUESTION, understand
from yizhan.search.index import Index, Query
from yizhan.search.terms import phrasings
from yizhan.store import documents, entries
from yizhan.store.db import Db
from yizhan.store.store import Store

DOCUMENTS = documents.COLLECTION
ANSWERS = "answers"
"""Approved by staff. An entry's context is the question, and its text the answer."""

ENOUGH_TO_QUOTE = 0.51
ENOUGH_TO_SHOW = 0.15
STANDS_OUT = 0.03
RERANKER_SAY = 2
CANDIDATES = 5
TRACED = 3
REMEMBERED = 256

_SOURCE = Phrase("Source: {source}", "来源：{source}")
_UNKNOWN = Phrase("I don't know: I found nothing on that in the documents.", "我不知道：资料里没有找到相关内容。")


@dataclass(frozen=True)
class _Findings:
    ranked: Sequence[Evidence] = ()
    before: Weighted | None = None


class Answers:
    def __init__(self, index: Index, store: Store, settings: CurrentSettings) -> None:
        self._index = index
        self._store = store
        self._settings = settings
        self._candidates: dict[int, Candidate] = {}

    async def quote(self, question: str, readers: Readers, language: Language, *, previous: str = "") -> Outcome:
        """`previous` is the asker's question before this one. It counts only if this one follows on from it."""
        findings = await self._find(question, readers, previous, CANDIDATES)
        best = findings.ranked[0] if findings.ranked else None
        if best is None or best.score < ENOUGH_TO_QUOTE:
            verdict = Verdict("unknown", "no passage matches the question well enough")
            return Outcome(verdict, _UNKNOWN.say(language), confidence=0, steps=(_shortfall(best),) if best else ())
        entry = best.hit.entry
        quoted = entry.text if entry.collection == ANSWERS else excerpt(best, findings.before)
        return Outcome(
            answered("a passage matches the question, and is quoted"),
            f"{escape(quoted)}\n\n{_SOURCE.say(language, source=escape(citation(entry)))}",
            sources=(entry,),
            confidence=_confidence(best),
            steps=tuple(map(_step, findings.ranked[:TRACED])),
        )

    async def recall(self, question: str, readers: Readers, *, previous: str = "", k: int = 4) -> list[Hit]:
        """Passages worth showing to a model, best first."""
        ranked = (await self._find(question, readers, previous, max(k, CANDIDATES))).ranked
        alike = _alike_in_meaning(ranked) if self._settings().embedding.model != NO_MODEL else None
        relevant = [found for found in ranked if found.in_passage >= ENOUGH_TO_SHOW or found is alike]
        # One restricted passage in the prompt makes the whole reply private, so it has to earn its place.
        public = max((found.score for found in relevant if _is_public(found)), default=0)

        def is_shown(found: Evidence) -> bool:
            earned = found.score > public and found.in_passage >= 2 * ENOUGH_TO_SHOW
            return _is_public(found) or earned or (found is alike and not public)

        return [found.hit for found in relevant if is_shown(found)][:k]

    async def search(self, text: str, readers: Readers, k: int) -> list[Hit]:
        """What the index finds, relevant or not, in the order in which an answer would prefer it."""
        hits = await self._hits(text, readers, max(k, CANDIDATES))
        ranked = (await self._weigh(text, hits)).ranked
        top = max(map(_standing, ranked), default=0) or 1
        return ([Hit(found.hit.entry, ranked[0].hit.score * _standing(found) / top) for found in ranked] or hits)[:k]

    async def _find(self, text: str, readers: Readers, previous: str, k: int) -> _Findings:
        # Searching comes first, as it loads the dictionaries off the event loop and costs nothing on an empty base.
        hits = await self._hits(text, readers, k)
        if not (hits and previous and understand(text).follows_on):
            return await self._weigh(text, hits)
        more = await self._hits(f"{text[: LONGEST_QUESTION // 2]} {previous}", readers, k)
        return await self._weigh(text, list({hit.entry.id: hit for hit in (*more, *hits)}.values()), previous)

    async def _hits(self, text: str, readers: Readers, k: int) -> list[Hit]:
        return await self._index.search(Query(text[:LONGEST_QUESTION], (DOCUMENTS, ANSWERS), readers, k))

    async def _weigh(self, text: str, hits: Sequence[Hit], previous: str = "") -> _Findings:
        if not hits:
            return _Findings()
        questions = [understand(phrasing) for phrasing in phrasings(text, self._settings().search.synonyms)]
        if not questions[0].has_subject:
            return _Findings()
        earlier = [understand(previous)] if previous else []
        wanted = {UNSEEN}
        for question in (*questions, *earlier):
            wanted.update(question.terms, *(key.terms for key in question.keys))
        rarity = await self._index.weights(DOCUMENTS, wanted)
        before = Weighted(earlier[0], rarity) if earlier else None
        found = await self._prepared(hits)
        weighed = [each for question in questions for each in weigh(Weighted(question, rarity), found, before)]
        if self._settings().search.reranker.model != NO_MODEL:
            weighed = [replace(each, rank=each.rank + RERANKER_SAY * each.hit.score) for each in weighed]
        best_of_each = {each.hit.entry.id: each for each in sorted(weighed, key=_standing)}
        return _Findings(sorted(best_of_each.values(), key=_standing, reverse=True), before)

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


def citation(entry: Entry) -> str:
    """The file without its folders, and the place without the headings above it."""
    name = entry.title if "://" in entry.title else entry.title.rpartition("/")[2]
    return " · ".join(filter(None, [name, entry.where.rpartition(" > ")[2]]))


def _prepare(db: Db, new: Sequence[Entry]) -> dict[int, Candidate]:
    contexts = entries.contexts(db, [entry.id for entry in new])
    return {entry.id: Candidate(entry.text, contexts.get(entry.id, "")) for entry in new}


def _alike_in_meaning(ranked: Sequence[Evidence]) -> Evidence | None:
    """Vectors always find some passages that share no word with the question. One counts if it stands out."""
    wordless = sorted((found for found in ranked if not found.in_passage), key=lambda found: found.hit.score)
    return wordless[-1] if wordless and wordless[-1].hit.score - wordless[0].hit.score >= STANDS_OUT else None


def _is_public(found: Evidence) -> bool:
    return ANYONE.may_see(found.hit.entry.audience)


def _standing(found: Evidence) -> float:
    """Between near equals, what staff approved comes first, and what can be said in any chat."""
    return found.rank + 0.3 * (found.hit.entry.collection == ANSWERS) + 0.05 * _is_public(found)


def _confidence(found: Evidence) -> float:
    """A passage that holds the whole question in one sentence is no less sure for having rivals."""
    return min(1, max(found.score, 0.9 * found.in_sentence))


def _step(found: Evidence) -> Step:
    entry = found.hit.entry
    scores = f"passage {found.in_passage:.2f}, sentence {found.in_sentence:.2f}, lead {found.lead:.2f}"
    return Step("search", f"{citation(entry)}: {found.score:.2f} ({scores})", entry.audience)


def _shortfall(best: Evidence) -> Step:
    text = f"the nearest passage scored {best.score:.2f}, and {ENOUGH_TO_QUOTE:.2f} is needed"
    return Step("search", text, best.hit.entry.audience)
