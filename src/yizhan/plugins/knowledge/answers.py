"""Answers from the knowledge base: a quotation when there is no chat model, and passages to show one when there is."""

from collections.abc import Sequence
from functools import partial

from yizhan.config.settings import CurrentSettings
from yizhan.core.language import Language
from yizhan.core.model import estimate_tokens
from yizhan.core.readers import ANYONE, OPERATOR, Readers
from yizhan.core.sources import Entry, Hit
from yizhan.db.store import Store
from yizhan.plugin import Outcome
from yizhan.plugins.knowledge import reranking, selection
from yizhan.plugins.knowledge.keyword_matching import Findings, KeywordMatching
from yizhan.plugins.knowledge.question import LONGEST_QUESTION, parse_question
from yizhan.plugins.knowledge.quoting import Judgement, reply_to
from yizhan.plugins.knowledge.reranking import RERANKED, Reranking
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.index import Index, Query, Searcher
from yizhan.search.tables import entries

DOCUMENTS = documents.COLLECTION
ANSWERS = "answers"
"""Approved by staff. An entry's context is the question, and its text the answer."""
SEARCHED = (DOCUMENTS, ANSWERS)

WEIGHED = 5
"""Passages that keywords choose among."""
MOST_SHOWN, SHOWN_BY_KEYWORDS = 16, 4
SHOWN_TOKENS = 2000
ENOUGH_TO_SHOW = 0.15
ABOUT_THE_SAME = 0.5
"""The share of a text's words that a passage on its subject holds."""


class KnowledgeAnswers:
    def __init__(self, index: Index, store: Store, settings: CurrentSettings) -> None:
        self._index = index
        self._store = store
        self._keywords = KeywordMatching(index, store, settings)
        self._reranking = Reranking(index, store, settings)

    async def quote(self, question: str, readers: Readers, language: Language, *, previous: str = "") -> Outcome:
        """`previous` is the asker's question before this one. It counts only if this one follows on from it."""
        question = question[:LONGEST_QUESTION]
        query = Query(question, SEARCHED, readers, self._wanted)
        # Searching comes first, as it loads the dictionaries off the event loop and costs nothing on an empty base.
        hits = await self._index.search(query)
        judgement = await self._judge(question, language, *await self._followed_on(query, hits, previous))
        return reply_to(judgement, language, has_documents=bool(judgement.steps) or await self.has_documents())

    async def recall(self, question: str, readers: Readers, *, previous: str = "") -> list[Hit]:
        """Passages worth showing to a chat model, best first. It judges them itself, so they are not reranked."""
        question = question[:LONGEST_QUESTION]
        query = Query(question, SEARCHED, readers, MOST_SHOWN if self._index.embedder.source else WEIGHED)
        found = await self._index.searching(question, SEARCHED, partial(self._first_look, query, previous))
        hits, settled = found or ([], True)
        shown, room = [], SHOWN_TOKENS
        for hit in hits if settled else await self._closer_look(query, hits, previous):
            if room > 0:
                shown.append(hit)
                room -= estimate_tokens(hit.entry.text)
        return shown

    async def search(self, text: str, readers: Readers, k: int) -> list[Hit]:
        """What the index finds, relevant or not, in the order in which an answer would prefer it."""
        text = text[:LONGEST_QUESTION]
        hits = await self._hits(text, readers, max(k, self._wanted))
        if not (scored := hits and await self._reranking.score(text, hits)):
            return ((await self._keywords.weigh(text, hits)).as_hits() or hits)[:k]
        read = reranking.best_of_each_passage(scored)
        unread = (hit.entry for hit in hits if all(hit.entry.id != each.entry.id for each in read))
        return [*read, *(Hit(entry, 0) for entry in unread)][:k]

    async def matching(self, text: str, collection: str) -> list[Entry]:
        """The entries that answer a question or bear out a statement, best first, whoever may read them."""
        text = text[:LONGEST_QUESTION]
        hits = await self._index.search(Query(text, (collection,), OPERATOR, RERANKED))
        if hits and (scored := await self._reranking.score(text, hits, stop_early=False)) is not None:
            return list(dict.fromkeys(each.span.entry for each in scored if each.margin >= 0))
        ranked = (await self._keywords.weigh(text, hits)).ranked
        return [found.hit.entry for found in ranked if found.in_passage >= ABOUT_THE_SAME and not found.thin]

    async def has_documents(self) -> bool:
        head = (await self._store.read_inline(entries.heads)).get(DOCUMENTS)
        return bool(head and head.size)

    @property
    def _wanted(self) -> int:
        return RERANKED if self._index.reranker.source else WEIGHED

    async def _judge(self, question: str, language: Language, hits: Sequence[Hit], previous: str) -> Judgement:
        if not hits or not parse_question(question).keys:
            return Judgement()
        findings = await self._keywords.weigh(question, hits, previous)
        # A follow-up such as "and Singapore?" is too bare for a reranker, which cannot weigh the question before.
        if previous and (by_words := findings.judge()).answers:
            return by_words
        if (scored := await self._reranking.score(question, hits)) is None:
            return findings.judge()
        words_held = {found.hit.entry.id: found.in_passage for found in findings.ranked}
        return await selection.judge(scored, words_held, language, self._index)

    def _first_look(self, query: Query, previous: str, searcher: Searcher) -> tuple[list[Hit], bool]:
        """The hits, and whether that settles it. Only a follow-up or a restricted passage needs a closer look."""
        if not (hits := searcher.hits(query)):
            return [], True
        questions = self._keywords.questions(query.text)
        if not questions[0].has_subject:
            return [], True
        if (previous and questions[0].follows_on) or not all(_is_public(hit.entry) for hit in hits):
            return hits, False
        if searcher.meaning:
            return hits, True
        return self._keywords.skim(searcher, questions, hits[:WEIGHED], ENOUGH_TO_SHOW)[:SHOWN_BY_KEYWORDS], True

    async def _closer_look(self, query: Query, hits: list[Hit], previous: str) -> list[Hit]:
        hits, previous = await self._followed_on(query, hits, previous)
        findings = await self._keywords.weigh(query.text, hits[:WEIGHED], previous)
        if self._index.embedder.loaded is None:
            hits = [found.hit for found in findings.ranked if found.in_passage >= ENOUGH_TO_SHOW][:SHOWN_BY_KEYWORDS]
        earned = await self._earned(query.text, hits, findings)
        return [hit for hit in hits if _is_public(hit.entry) or hit.entry.id in earned]

    async def _earned(self, question: str, hits: Sequence[Hit], findings: Findings) -> set[int]:
        """One restricted passage in the prompt makes the whole reply private, so it has to earn its place."""
        if all(_is_public(hit.entry) for hit in hits[:RERANKED]):
            return set()
        if (scored := await self._reranking.score(question, hits)) is not None:
            public = max((each.margin for each in scored if _is_public(each.span.entry)), default=selection.MAY_HELP)
            needed = max(selection.MAY_HELP / 2, public - selection.CLOSE_CALL / 2)
            return {each.span.entry.id for each in scored if each.margin >= needed}
        public = max((found.score for found in findings.ranked if _is_public(found.hit.entry)), default=0)
        strong = (found for found in findings.ranked if found.in_passage >= 2 * ENOUGH_TO_SHOW)
        return {found.hit.entry.id for found in strong if found.score > public}

    async def _followed_on(self, query: Query, hits: list[Hit], previous: str) -> tuple[list[Hit], str]:
        """With more hits and the question before, if this one follows on from it."""
        text, readers, k = query.text, query.readers, query.k
        if not (hits and previous and parse_question(text).follows_on):
            return hits, ""
        more = await self._hits(f"{text[: LONGEST_QUESTION // 2]} {previous[: LONGEST_QUESTION // 2]}", readers, k)
        own = {hit.entry.id: hit for hit in hits}
        in_turn = (hit for rank in range(k) for found in (more, hits) for hit in found[rank : rank + 1])
        return list({hit.entry.id: own.get(hit.entry.id, hit) for hit in in_turn}.values()), previous

    async def _hits(self, text: str, readers: Readers, k: int) -> list[Hit]:
        return await self._index.search(Query(text, SEARCHED, readers, k))


def _is_public(entry: Entry) -> bool:
    return ANYONE.may_see(entry.audience)
