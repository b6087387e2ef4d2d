"""What a statement adds to a ledger, once all that is there already has been set aside."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date
from decimal import Decimal

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language
from yizhan.core.readers import Person
from yizhan.identity.directory import person_of
from yizhan.plugin import Context, Db, Phrase
from yizhan.plugins.ledger import reports, tables
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.currency import currency_for, currency_of
from yizhan.plugins.ledger.statements.reader import Statement, Transaction
from yizhan.plugins.ledger.tables import ImportedRow, LedgerEntry

BANK_DELAY = 3
"""Days by which a bank may book a payment late."""
MOST_NAMED = 10

_ADDED = Phrase("{first} – {last} · entries: {count} · spent {spent} · earned {earned}")
NOTHING_NEW = Phrase("Nothing in that statement is new.")
IMPORTED = Phrase("Imported: {lines}")
_LEFT_OUT = Phrase("Left out: {parts}.")
_KNOWN = Phrase("{count} already in your ledger")
_TRANSFERS = Phrase("{count} between your own accounts")
_UNPAID = Phrase("{count} not paid")
_UNREAD = Phrase("The date or amount could not be read in these rows: {rows}. Correct them, and import the file again.")


@frozen
class Import:
    statement: Statement
    entries: list[LedgerEntry]
    """The new ones."""
    rows: list[ImportedRow]
    """For those, and for each row that turned out to be an entry from elsewhere."""

    @property
    def known(self) -> int:
        return len(self.statement.transactions) - len(self.entries)

    def notes(self, language: Language) -> str:
        statement, comma = self.statement, Phrase(", ", context="between counts").say(language)
        counts = ((_KNOWN, self.known), (_TRANSFERS, statement.transfers), (_UNPAID, statement.unpaid))
        parts = comma.join(phrase.say(language, count=count) for phrase, count in counts if count)
        rows = ", ".join(statement.unread[:MOST_NAMED]) + " …" * (len(statement.unread) > MOST_NAMED)
        notes = (
            "" if self.entries else NOTHING_NEW.say(language),
            parts and _LEFT_OUT.say(language, parts=parts),
            rows and _UNREAD.say(language, rows=rows),
        )
        return "\n\n".join(filter(None, notes))

    def report(self, language: Language) -> str:
        added = IMPORTED.say(language, lines=summary(self.entries, language)) if self.entries else ""
        return f"{added}\n\n{self.notes(language)}".strip()

    def to_json(self) -> Json:
        return {"entries": [entry.to_json() for entry in self.entries], "rows": list(map(vars, self.rows))}


def summary(entries: Sequence[LedgerEntry], language: Language) -> str:
    days = [entry.day for entry in entries]
    spent = reports.sums_text(reports.totals(entry for entry in entries if entry.category != INCOME))
    earned = reports.sums_text(reports.totals(entry for entry in entries if entry.category == INCOME))
    return _ADDED.say(language, first=min(days), last=max(days), count=len(entries), spent=spent, earned=earned)


def prepare(db: Db, who: Person, statement: Statement, batch: str, now: float, mask: Callable[[str], str]) -> Import:
    """Changes nothing."""
    stored = {entry.key: entry for entry in tables.between(db, who.identities, date.min, date.max)}
    earlier = [row for row in tables.imported_rows(db, who.identities) if row.entry in stored]
    known, usual = {row.fingerprint for row in earlier}, currency_for(db, who)
    owner = hashlib.sha256(who.identity.encode(errors="replace")).hexdigest()[:12]
    fresh = {
        each: LedgerEntry(
            f"import:{owner}:{each.fingerprint}",
            who.identity,
            each.day,
            mask(each.item),
            each.amount,
            currency_of(each.mark, usual),
            each.category,
            now,
        )
        for each in statement.transactions
        if each.fingerprint not in known
    }
    twins = _twins(fresh, list(stored.values()), earlier)
    rows = [
        ImportedRow(
            who.identity, each.fingerprint, twins.get(each, new.key), each.source, "" if each in twins else batch, now
        )
        for each, new in fresh.items()
    ]
    return Import(statement, [new for each, new in fresh.items() if each not in twins], rows)


def _twins(
    fresh: dict[Transaction, LedgerEntry], stored: Sequence[LedgerEntry], earlier: Sequence[ImportedRow]
) -> dict[Transaction, str]:
    """The entries that are the same payments: typed in, or from a wallet and its card. Each stands for one row."""
    sources: dict[str, set[str]] = defaultdict(set)
    for row in earlier:
        sources[row.entry] |= {row.source} - {"export"}
    alike: dict[tuple[object, ...], list[LedgerEntry]] = defaultdict(list)
    for entry in stored:
        alike[*_sum_of(entry), entry.day.toordinal(), *sorted(sources[entry.key])].append(entry)
    twins: dict[Transaction, str] = {}
    # The nearest days are paired first.
    for delay in range(BANK_DELAY + 1):
        for each, new in fresh.items():
            places = ((*_sum_of(new), new.day.toordinal() + days, *source) for days, source in _where(each, delay))
            if each not in twins and (found := next(filter(None, map(alike.get, places)), None)):
                twins[each] = found.pop().key
    return twins


def _sum_of(entry: LedgerEntry) -> tuple[Decimal, str, bool]:
    return entry.amount, entry.currency, entry.category == INCOME


def _where(new: Transaction, delay: int) -> list[tuple[int, tuple[str, ...]]]:
    """How many days later its twin would be, and which statements that would have been seen in."""
    if new.source == "bank":
        return [(-delay, ("card",)), (-delay, ())]
    seen_in: list[tuple[str, ...]] = [()]
    if new.source == "export":
        seen_in += [("wallet",), ("card",), ("bank",), ("bank", "card")]
    booked = [(delay, ("bank",))] if new.source == "card" else []
    return [*booked, *((0, each) for each in seen_in if not delay)]


def save(db: Db, data: Json) -> None:
    """`data` is from `Import.to_json`."""
    tables.put_imported(db, map(LedgerEntry.from_json, data["entries"]), (ImportedRow(**row) for row in data["rows"]))


async def import_now(context: Context, identity: str, statement: Statement, batch: str) -> Import:
    def compare(db: Db) -> Import:
        who = person_of(db, context.settings(), identity)
        return prepare(db, who, statement, batch, context.clock.now(), context.hooks.masked)

    # A row always gets the same key, so two imports at once add it once.
    new = await context.store.read(compare)
    await context.store.write(save, new.to_json())
    return new
