"""A reminder's job is erased with it."""

from yizhan.plugin import Context, Db
from yizhan.plugins.reminders import repository, tables


def erase(_: Context, db: Db, identities: frozenset[str]) -> None:
    for reminder in tables.of(db, identities):
        repository.cancel(db, reminder.key)
