"""Ledger entries, under the identity that made each. Amounts are stored as text, because SQLite has no decimals."""

from collections.abc import Iterable
from datetime import date
from decimal import Decimal

from sqlalchemy import Column, Double, Index, Text, bindparam, delete, select

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Person
from yizhan.db.columns import insert_or_replace
from yizhan.plugin import Db, table

ledger = table(
    "ledger",
    Column("key", Text, primary_key=True),
    Column("identity", Text, nullable=False),
    Column("day", Text, nullable=False),
    Column("item", Text, nullable=False),
    Column("amount", Text, nullable=False),
    Column("currency", Text, nullable=False),
    Column("category", Text, nullable=False),
    Column("created", Double, nullable=False),
    Index(None, "identity", "day"),
    Index(None, "identity", "created"),
    person="identity",
    rewind="created",
)

currencies = table(
    "ledger_currencies",
    Column("identity", Text, primary_key=True),
    Column("currency", Text, nullable=False),
    person="identity",
    rewind="kept",
)

imported = table(
    "ledger_imported",
    Column("identity", Text, primary_key=True),
    Column("fingerprint", Text, primary_key=True),
    Column("entry", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("batch", Text, nullable=False),
    Column("created", Double, nullable=False),
    person="identity",
    rewind="created",
)

budgets = table(
    "ledger_budgets",
    Column("identity", Text, primary_key=True),
    Column("category", Text, primary_key=True),
    Column("amount", Text, nullable=False),
    Column("currency", Text, nullable=False),
    person="identity",
    rewind="kept",
)


@frozen
class ImportedRow:
    """A statement's row, and the entry that stands for it."""

    identity: str
    fingerprint: str
    entry: str
    source: str
    batch: str
    """The import that added the entry. Empty if it was there already."""
    created: float


@frozen
class Budget:
    """For each calendar month."""

    category: str
    """Empty for all spending."""
    amount: str
    currency: str


@frozen
class LedgerEntry:
    key: str
    identity: str
    day: date
    item: str
    amount: Decimal
    """Negative only for a refund: the category says whether it is income."""
    currency: str
    category: str
    created: float

    def to_json(self) -> Json:
        return vars(self) | {"day": self.day.isoformat(), "amount": f"{self.amount:f}"}

    @classmethod
    def from_json(cls, data: Json) -> "LedgerEntry":
        typed: Json = {"day": date.fromisoformat(data["day"]), "amount": Decimal(data["amount"])}
        return cls(**data | typed)


_theirs = ledger.c.identity.in_(bindparam("identities", expanding=True))
_their_currency = currencies.c.identity.in_(bindparam("identities", expanding=True))
_PUT = insert_or_replace(ledger)
_GET = select(ledger).where(_theirs, ledger.c.key == bindparam("key"))
_REMOVE = delete(ledger).where(ledger.c.key == bindparam("key"))
_BETWEEN = (
    select(ledger)
    .where(_theirs, ledger.c.day.between(bindparam("first"), bindparam("last")))
    .order_by(ledger.c.day, ledger.c.created, ledger.c.key)
)
_LATEST = select(ledger).where(_theirs).order_by(ledger.c.created.desc(), ledger.c.key.desc()).limit(bindparam("most"))
_CURRENCY = select(currencies.c.currency).where(_their_currency).order_by(currencies.c.identity)


def put(db: Db, entry: LedgerEntry) -> None:
    db.run(_PUT, **entry.to_json())


def get(db: Db, identities: Iterable[str], key: str) -> LedgerEntry | None:
    row = db.first(_GET, identities=list(identities), key=key)
    return LedgerEntry.from_json(row._asdict()) if row else None


def remove(db: Db, key: str) -> None:
    db.run(_REMOVE, key=key)


def between(db: Db, identities: Iterable[str], first: date, last: date) -> list[LedgerEntry]:
    """Oldest first, with both days included."""
    rows = db.all(_BETWEEN, identities=list(identities), first=first.isoformat(), last=last.isoformat())
    return [LedgerEntry.from_json(row._asdict()) for row in rows]


def latest(db: Db, identities: Iterable[str], most: int) -> list[LedgerEntry]:
    """The last recorded first."""
    return [LedgerEntry.from_json(row._asdict()) for row in db.all(_LATEST, identities=list(identities), most=most)]


def currency(db: Db, identities: Iterable[str]) -> str | None:
    chosen: str | None = db.value(_CURRENCY, identities=list(identities))
    return chosen


def set_currency(db: Db, identities: Iterable[str], code: str) -> None:
    db.run_many(insert_or_replace(currencies), [{"identity": identity, "currency": code} for identity in identities])


def imported_rows(db: Db, identities: Iterable[str]) -> list[ImportedRow]:
    return [ImportedRow(*row) for row in db.all(select(imported).where(imported.c.identity.in_(list(identities))))]


def put_imported(db: Db, entries: Iterable[LedgerEntry], rows: Iterable[ImportedRow]) -> None:
    db.run_many(_PUT, [entry.to_json() for entry in entries])
    db.run_many(insert_or_replace(imported), list(map(vars, rows)))


def remove_import(db: Db, identities: Iterable[str], batch: str) -> None:
    rows = (imported.c.identity.in_(list(identities)), imported.c.batch == batch)
    db.run(delete(ledger).where(ledger.c.key.in_(select(imported.c.entry).where(*rows))))
    db.run(delete(imported).where(*rows))


def budgets_of(db: Db, identities: Iterable[str]) -> dict[str, Budget]:
    """By category, and the one for all spending first."""
    rows = db.all(select(budgets).where(budgets.c.identity.in_(list(identities))).order_by(budgets.c.category))
    return {row.category: Budget(row.category, row.amount, row.currency) for row in rows}


def put_budget(db: Db, who: Person, category: str, budget: Budget | None) -> None:
    db.run(delete(budgets).where(budgets.c.identity.in_(list(who.identities)), budgets.c.category == category))
    if budget:
        db.run(insert_or_replace(budgets), identity=who.identity, **vars(budget))
