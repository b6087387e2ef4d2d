"""All that memory holds on a person, to export or erase."""

from yizhan.core.json import Json
from yizhan.plugin import Db
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.memory.tables.history import SUMMARIES
from yizhan.search.tables import entries

_EXPORTED = ("text", "subject", "relation", "object", "core", "chat", "since", "until", "fades", "strength")


def export(db: Db, identities: frozenset[str]) -> Json:
    """History is left out: it is the messages themselves."""
    return {
        "facts": [{name: getattr(fact, name) for name in _EXPORTED} for fact in facts.of_people(db, identities)],
        "summaries": [
            {"chat": chat, "at": entry.at, "text": entry.text}
            for chat in sorted(identities)
            for entry in entries.of_parent(db, SUMMARIES, chat)
        ],
    }


def erase(db: Db, identities: frozenset[str]) -> None:
    facts.remove(db, facts.of_people(db, identities))
    history.remove_person(db, identities)
