"""A person's accounts, tokens and lines in the audit log, for export and erasure."""

from dataclasses import asdict

from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.json import Json
from yizhan.db.connection import Db
from yizhan.identity.tables import accounts, audit
from yizhan.identity.tables.accounts import Account


def export(db: Db, identities: frozenset[str]) -> list[Json]:
    return [
        {
            "name": account.name,
            "role": account.role,
            "created": account.created,
            "email": account.email,
            "tokens": [token.label for token in accounts.tokens(db, account.name)],
            "audit": [asdict(change) for change in audit.by_actor(db, f"{WEB_CHANNEL}:{account.name}")],
        }
        for account in _accounts_of(db, identities)
    ]


def erase(db: Db, identities: frozenset[str]) -> None:
    """Ending an account is for an owner to do, and nobody may erase the record of what they changed."""
    audit.forget_addresses(db, identities)
    for account in _accounts_of(db, identities):
        accounts.revoke_all(db, account.name, "token")
        accounts.set_email(db, account.name, None)


def _accounts_of(db: Db, identities: frozenset[str]) -> list[Account]:
    parts = (identity.partition(":") for identity in sorted(identities))
    return list(filter(None, (accounts.get(db, name) for channel, _, name in parts if channel == WEB_CHANNEL)))
