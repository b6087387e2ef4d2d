"""Chooses the few memories that travel with a message to the model."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import DAY
from yizhan.core.frozen import frozen
from yizhan.core.readers import Readers
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.pipeline.tables import exchanges, messages
from yizhan.plugin import Db, Turn
from yizhan.plugins.memory import requests
from yizhan.plugins.memory.claims import IS, IS_IN
from yizhan.plugins.memory.config import MemorySettings
from yizhan.plugins.memory.episodes import HistoryHit, search_history
from yizhan.plugins.memory.learning import note_use
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.facts import FACTS, Fact
from yizhan.plugins.memory.words import says, topic_of
from yizhan.search.index import Index, Query
from yizhan.search.tables import entries

LEAST_MATCH = 0.3
MOST_FACTS = 4
MOST_NEIGHBOURS = 4
MOST_LINES = 3
LINES_CONSIDERED = 8
MOST_SUMMARIES = 2
SUMMARY_DAYS = 14
RECENT_MESSAGES = 20
"""As many as a prompt shows of what was said since the model last spoke."""
LONGEST_LINE = 400


@frozen
class Scope:
    """Whose memories are looked at, and for which readers."""

    readers: Readers
    owners: tuple[str, ...]
    chat: str

    @classmethod
    def of_chat(cls, turn: Turn) -> "Scope":
        return cls(turn.readers, (), turn.chat.id) if turn.chat.is_group else cls.of_asker(turn)

    @classmethod
    def of_asker(cls, turn: Turn) -> "Scope":
        """In a group, anything private that this finds sends the reply to the asker alone."""
        return cls(turn.asker_readers, tuple(sorted(turn.asker.identities)), turn.chat.id)

    @property
    def chats(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([self.chat, *self.owners]))


@frozen
class MemoryRetriever:
    store: Store
    index: Index
    settings: CurrentSettings

    async def for_turn(self, turn: Turn) -> list[Entry]:
        scope = Scope.of_asker(turn) if turn.chat.is_group and await self._is_about_self(turn) else Scope.of_chat(turn)
        has_history, has_facts = await self.holdings(scope)
        if not has_history and not has_facts:
            return []
        known = await self.facts(turn.text, scope) if has_facts else []
        self.note_use(known, turn.now)
        said = await self.lines(turn.text, scope, turn.local_time, LINES_CONSIDERED) if has_history else []
        chosen = await self.store.read_inline(_choose, turn, scope, known, said)
        return [_dated(entry, turn) for entry in chosen]

    async def search(self, turn: Turn, text: str, most_lines: int) -> list[Entry]:
        """Facts, then old messages, that this chat's readers may see."""
        scope = Scope.of_chat(turn)
        known = await self.facts(text, scope)
        self.note_use(known, turn.now)
        stated = await self.store.read(entries.get_many, [fact.entry for fact in known if fact.entry])
        sources = {fact.message for fact in known}
        found = await self.lines(text, scope, turn.local_time, most_lines)
        said = [one.line.entry for one in found if one.line.message not in sources]
        return [_dated(entry, turn) for entry in (*stated.values(), *said)]

    async def holdings(self, scope: Scope) -> tuple[bool, bool]:
        """Whether there is any history, and whether there are any facts."""

        def look(db: Db) -> tuple[bool, bool]:
            found = [facts.has_memories(db, chat) for chat in scope.chats]
            return any(lines for lines, _ in found), any(known for _, known in found)

        return await self.store.read_inline(look)

    async def facts(self, text: str, scope: Scope) -> list[Fact]:
        """Those that match by words or meaning, best first, then those that share a name with one of them."""
        hits = await self.index.search(Query(text, (FACTS,), scope.readers, MOST_FACTS))
        matching = [hit.entry.id for hit in hits if hit.score >= LEAST_MATCH]
        return await self.store.read(_with_neighbours, matching, scope) if matching else []

    async def lines(self, text: str, scope: Scope, now: datetime, k: int) -> list[HistoryHit]:
        # A question such as "what did we talk about yesterday?" has no words for a line to match.
        least = 0 if requests.asks_what_was_said(text) else LEAST_MATCH
        return await search_history(self.index, self.store, text, scope.chats, scope.readers, k, now, least)

    async def answering(self, question: str, scope: Scope) -> list[Fact]:
        """The facts that have all of a question's words: one, or two that share a name."""
        if not requests.asks_for_a_fact(question) or not (await self.holdings(scope))[1]:
            return []
        known = await self.facts(question, scope)
        return await self.store.read(lambda _: _covering(question, known, scope)) if known else []

    def note_use(self, used: Sequence[Fact], now: float) -> None:
        if fading := [fact.entry for fact in used if fact.entry and fact.fades is not None and now - fact.used >= DAY]:
            self.store.write_behind(note_use, fading, now, self.settings().section(MemorySettings).fade_days)

    async def _is_about_self(self, turn: Turn) -> bool:
        if not requests.mentions_self(turn.text):
            return False
        if requests.relations_asked(turn.text) or requests.asks_what_was_said(turn.text):
            return True
        return bool(await self.answering(turn.text, Scope.of_asker(turn)))


def _dated(entry: Entry, turn: Turn) -> Entry:
    day = datetime.fromtimestamp(entry.at, turn.asker.timezone).date()
    too_long = entry.collection == history.HISTORY and len(entry.text) > LONGEST_LINE
    return replace(entry, where=str(day), text=f"{entry.text[:LONGEST_LINE]} […]" if too_long else entry.text)


def _with_neighbours(db: Db, matching: list[int], scope: Scope) -> list[Fact]:
    seeds = sorted(facts.of_entries(db, matching), key=lambda fact: matching.index(fact.entry or 0))
    names = {name for fact in seeds for name in (fact.subject, fact.object) if name}
    near = facts.touching(db, scope.owners, scope.chat, names, MOST_FACTS + MOST_NEIGHBOURS)
    return (
        seeds + [fact for fact in near if fact not in seeds and scope.readers.may_see(fact.audience)][:MOST_NEIGHBOURS]
    )


def _covering(question: str, known: Sequence[Fact], scope: Scope) -> list[Fact]:
    topic, about_self = topic_of(question), requests.mentions_self(question)

    def is_own(fact: Fact) -> bool:
        unnamed = not fact.subject or (fact.relation in (IS, IS_IN) and says(question, topic_of(fact.subject)))
        return fact.owner in scope.owners and (requests.mentions_self(fact.text) or unnamed)

    def stated(*some: Fact) -> bool:
        return says(" ".join(f"{fact.text} {fact.relation}" for fact in some), topic)

    # "What is coffee?" is not answered by "I like coffee", nor "what is my code?" by somebody else's.
    starts = [fact for fact in known if (is_own(fact) if about_self else not requests.mentions_self(fact.text))]
    if single := [fact for fact in starts if stated(fact)]:
        return single
    for first in starts:
        for second in known:
            if first.object and facts.key_of(first.object) == facts.key_of(second.subject) and stated(first, second):
                return [first, second]
    return []


def _choose(db: Db, turn: Turn, scope: Scope, known: Sequence[Fact], said: Sequence[HistoryHit]) -> list[Entry]:
    core = [fact for fact in facts.core(db, turn.asker.identities) if scope.readers.may_see(fact.audience)]
    held = _InPrompt.load(db, turn) if core or known or said else _InPrompt("", frozenset())
    wanted = {fact.text: fact for fact in (*core, *known) if not held.has(db, fact.message)}
    shown = entries.get_many(db, [fact.entry for fact in wanted.values() if fact.entry])
    sources = {fact.message for fact in wanted.values()}
    lines = [
        one.line.entry
        for one in said
        if one.line.message not in sources
        and not held.has(db, one.line.message)
        and all(fact.until is None for fact in facts.of_message(db, one.line.message))
    ]
    return [*shown.values(), *_summaries(db, turn, scope), *lines[:MOST_LINES]]


def _summaries(db: Db, turn: Turn, scope: Scope) -> list[Entry]:
    """Of other conversations: the prompt has this one."""
    found = [
        entry
        for chat in scope.chats
        for entry, conversation in history.latest_summaries(db, chat, MOST_SUMMARIES)
        if (chat, conversation) != (turn.chat.id, turn.chat.conversation)
        and turn.now - entry.at < SUMMARY_DAYS * DAY
        and scope.readers.may_see(entry.audience)
    ]
    return sorted(found, key=lambda entry: entry.at)[-MOST_SUMMARIES:]


@frozen
class _InPrompt:
    """What the model is shown of this conversation anyway."""

    text: str
    recent: frozenset[int]

    @classmethod
    def load(cls, db: Db, turn: Turn) -> "_InPrompt":
        past = exchanges.of(db, turn.chat.id, turn.chat.conversation)
        recent = messages.latest(db, turn.chat.id, RECENT_MESSAGES, before=turn.messages[0].id) if turn.messages else []
        return cls(
            "\n".join(str(message.get("content") or "") for exchange in past for message in exchange.messages),
            frozenset(m.id for m in recent if m.conversation == turn.chat.conversation and not m.text.startswith("/")),
        )

    def has(self, db: Db, message_id: int | None) -> bool:
        if message_id in self.recent:
            return True
        message = messages.get(db, message_id) if message_id and self.text else None
        if message is None or not message.text:
            return False
        start = message.text.strip()[:LONGEST_LINE]
        return start in self.text or json.dumps(start, ensure_ascii=False)[1:-1] in self.text
