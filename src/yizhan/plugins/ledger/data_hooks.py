"""A person's ledger, for their export."""

from datetime import date

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.ledger.tables import between, currency


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    entries = between(db, identities, date.min, date.max)
    return {"ledger": {"currency": currency(db, identities), "entries": [entry.to_json() for entry in entries]}}
