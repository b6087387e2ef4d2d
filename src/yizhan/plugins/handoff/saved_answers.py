"""Keeps staff's answers where search finds them. These functions run inside the caller's transaction."""

from yizhan.core.sources import Entry
from yizhan.plugin import Db, Phrase
from yizhan.plugins.handoff.tables import saved_answers
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer
from yizhan.plugins.knowledge.api import ANSWERS
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

BY = Phrase("an answer by {name}")
BY_STAFF = Phrase("an answer by staff")
PARENT = "handoff:"


def save(db: Db, saved: SavedAnswer) -> None:
    """Replaces any earlier version."""
    parent = f"{PARENT}{saved.handoff}"
    saved_answers.put(db, saved)
    entries.remove_parent(db, ANSWERS, parent)
    if saved.audience:
        # A citation keeps only what follows a title's last slash.
        title = (BY if saved.author_name else BY_STAFF).say(saved.language, name=saved.author_name.replace("/", " "))
        entries.add(db, ANSWERS, parent, [NewEntry(title, "", saved.answer, saved.audience, saved.at, saved.question)])


def remove(db: Db, handoff: int) -> None:
    saved_answers.remove(db, handoff)
    entries.remove_parent(db, ANSWERS, f"{PARENT}{handoff}")


def source_handoff(entry: Entry) -> int | None:
    ours = entry.collection == ANSWERS and entry.parent.startswith(PARENT)
    return int(entry.parent.removeprefix(PARENT)) if ours else None
