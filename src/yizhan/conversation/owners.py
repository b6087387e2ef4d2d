"""Tells the owners something, each in their own direct chat."""

from collections.abc import Callable

from yizhan.config.settings import Settings
from yizhan.conversation import outbox
from yizhan.core.language import Language
from yizhan.people.directory import person_of
from yizhan.store import approvals, chats
from yizhan.store.db import Db


def tell_owners(db: Db, settings: Settings, say: Callable[[Language], str], now: float, *, cause: str) -> None:
    """Once for each `cause`. A person with several accounts is told on the first that can be reached."""
    accounts: dict[frozenset[str], list[str]] = {}
    for identity in dict.fromkeys([*settings.people.owners, *approvals.stored_owners(db)]):
        accounts.setdefault(person_of(db, settings, identity).identities, []).append(identity)
    for first, *others in accounts.values():
        text = say(chats.get(db, first).language or settings.language)
        outbox.post(db, first, text, now, cause=cause, fallbacks=others)
