"""A person's ledger, for their export."""

from datetime import date

from yizhan.core.json import Json
from yizhan.plugin import Context, Db
from yizhan.plugins.ledger.tables import between, budgets_of, currency, imported_rows


def export(_: Context, db: Db, identities: frozenset[str]) -> Json:
    entries = between(db, identities, date.min, date.max)
    return {
        "ledger": {"currency": currency(db, identities), "entries": [entry.to_json() for entry in entries]},
        "ledger_budgets": list(map(vars, budgets_of(db, identities).values())),
        "ledger_imported": list(map(vars, imported_rows(db, identities))),
    }
