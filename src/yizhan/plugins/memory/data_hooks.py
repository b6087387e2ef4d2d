"""What memory holds on a person or has made from a message."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import select

from yizhan.core.json import Json
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Context, Db
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.history import SUMMARIES
from yizhan.search.tables import entries

_EXPORTED = ("text", "subject", "relation", "object", "core", "chat", "since", "until", "fades", "strength")


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    """History is left out: it is the messages themselves."""
    return {
        "memory": {
            "facts": [{name: getattr(fact, name) for name in _EXPORTED} for fact in facts.of_people(db, identities)],
            "summaries": [
                {"chat": chat, "at": entry.at, "text": entry.text}
                for chat in sorted(identities)
                for entry in entries.of_parent(db, SUMMARIES, chat)
            ],
        }
    }


def forget(_: Context, db: Db, said: Sequence[Message]) -> None:
    """Our reply may repeat a message, and a summary covers those between its first and its last."""
    for message in said:
        replies = messages.of_trace(db, message.trace) if message.trace else []
        history.remove(db, message.chat, [message.id, *(each.id for each in replies if each.role == "assistant")])


def rewind(_: Context, db: Db, time: float) -> None:
    """A fact that was superseded later holds again."""
    owners = db.all(select(facts.facts.c.owner).where(facts.facts.c.until >= time).distinct())
    for fact in facts.of_people(db, [row.owner for row in owners]):
        if fact.until is not None and fact.since < time <= fact.until:
            facts.remove(db, [fact])
            facts.add(db, replace(fact, until=None), fact.owner.partition(":")[2])
