"""The note of when the owner last wrote to a person is erased with that person."""

from yizhan.db.tables import key_value
from yizhan.plugin import Context, Db
from yizhan.plugins.drafts.personal_accounts import OWNER_WROTE


def erase(_: Context, db: Db, identities: frozenset[str]) -> None:
    for identity in identities:
        key_value.remove(db, OWNER_WROTE, identity)
