"""Tells the owners something, each in their own direct chat."""

from collections.abc import Callable

from yizhan.config.settings import Settings
from yizhan.core.language import Language
from yizhan.db.connection import Db
from yizhan.identity.directory import accounts_by_person, person_of
from yizhan.identity.tables import chats, people
from yizhan.pipeline import outbox
from yizhan.pipeline.tables import messages


def notify_owners(db: Db, settings: Settings, say: Callable[[Language], str], now: float, *, cause: str) -> None:
    """Once for each `cause`. A person with several accounts is told on the first that can be reached."""
    owners = [person_of(db, settings, identity) for identity in (*settings.people.owners, *people.stored_owners(db))]
    for first, *others in accounts_by_person(each for each in owners if each.owner):
        # Posting it again would do nothing, but would wait for the lock on their chat.
        if messages.by_key(db, first, outbox.reply_key(first, cause)):
            continue
        text = say(chats.get(db, first).language or settings.language)
        outbox.post(db, first, text, now, cause=cause, fallbacks=others)
