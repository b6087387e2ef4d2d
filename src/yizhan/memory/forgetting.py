"""Forgetting: the facts, and every message and summary from which a later prompt could learn them again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from yizhan.memory.requests import Forget, relations_asked
from yizhan.memory.words import says, topic_of
from yizhan.store import entries, exchanges, facts, history, messages
from yizhan.store.db import Db
from yizhan.store.facts import Fact
from yizhan.store.history import INDEXED, SUMMARIES
from yizhan.store.messages import Message

PAGE = 500
NOT_INDEXED_YET = 7 * 86400
"""Groups active this recently are looked through too: their last messages may not be in history yet."""
_UNSENT = ("queued", "sending", "held")


@dataclass(frozen=True)
class Traces:
    facts: Sequence[Fact]
    messages: Sequence[Message]
    summaries: Sequence[int] = ()

    @property
    def theirs(self) -> int:
        """How many of the messages the person wrote."""
        return sum(message.role != "assistant" for message in self.messages)


def find(db: Db, identities: frozenset[str], request: Forget, now: float) -> Traces:
    """Reads through all that the person has said, so it belongs in a read and not in a write."""
    known = facts.of_people(db, identities)
    if request.everything:
        return _traces(db, identities, known, None, now)
    relations, topic = relations_asked(request.what), topic_of(request.what)
    # "Where I live" stands for a value. Its own words would match far too much.
    named = [fact for fact in known if not fact.subject and fact.relation in relations]
    gone = named or [fact for fact in known if says(f"{fact.text} {fact.relation} {fact.object}", topic)]
    values = [topic_of(fact.object or fact.text) for fact in gone]
    return _traces(db, identities, gone, values if named else [topic, *values], now)


def wipe(db: Db, traces: Traces) -> None:
    ids = {fact.id for fact in traces.facts}
    facts.remove(db, [fact for fact in facts.of_people(db, {f.owner for f in traces.facts}) if fact.id in ids])
    history.remove_summaries(db, traces.summaries)
    for chat, group in groupby(sorted(traces.messages, key=lambda m: (m.chat, m.id)), lambda message: message.chat):
        said = list(group)
        blank(db, said)
        history.remove(db, chat, [message.id for message in said])
        # An exchange is numbered by its question, which comes before a reply.
        first = messages.of_trace(db, said[0].trace)[0] if said[0].trace else said[0]
        exchanges.drop_since_message(db, chat, min(first.id, said[0].id))


def blank(db: Db, said: Sequence[Message]) -> None:
    """The rows stay, so that a platform's redelivery or a second import does not bring the words back."""
    for message in said:
        stored = messages.get(db, message.id)
        if stored and stored.state not in _UNSENT:
            kept = {name: value for name, value in stored.details.items() if name not in ("quoted", "attachments")}
            messages.rewrite(db, stored.id, text="", details=kept, state=stored.state)


def _traces(
    db: Db, identities: frozenset[str], gone: Sequence[Fact], topics: list[frozenset[str]] | None, now: float
) -> Traces:
    """No topics at all means everything."""

    def matches(text: str) -> bool:
        return topics is None or says(text, *topics)

    sources, summaries = {fact.message for fact in gone}, []
    found: dict[int, Message] = {}
    theirs = identities | history.chats_of(db, identities) | {fact.chat for fact in gone}
    for chat in theirs | history.groups_active_since(db, now - NOT_INDEXED_YET):
        direct, after = chat in identities, 0 if chat in theirs else history.cursor(db, chat, INDEXED)
        for message in _said(db, chat, [*identities, ""] if direct else list(identities), after):
            if message.state == "waiting" or not (message.text or message.quoted):
                continue
            if message.id in sources or matches(f"{message.text}\n{message.quoted}"):
                replies = messages.of_trace(db, message.trace) if message.trace else []
                found |= {one.id: one for one in replies if one.role == "assistant"} | {message.id: message}
        if direct or (chat in theirs and topics is not None):
            summaries += [entry.id for entry in entries.of_parent(db, SUMMARIES, chat) if matches(entry.text)]
    return Traces(gone, list(found.values()), summaries)


def _said(db: Db, chat: str, senders: Sequence[str], after: int) -> Iterator[Message]:
    while page := history.said_by(db, chat, senders, after, PAGE):
        yield from page
        after = page[-1].id
