"""What each request of the ledger would do. It only reads: the changes come back as a plan's edits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.verdict import Verdict
from yizhan.db.tables import blobs
from yizhan.pipeline.edits import Edit, Plan, Records, combined
from yizhan.plugin import Db, Phrase, Turn, answered
from yizhan.plugins.ledger import budget, reports, sheets, tables
from yizhan.plugins.ledger.categories import INCOME, OTHER
from yizhan.plugins.ledger.currency import currency_for, currency_of
from yizhan.plugins.ledger.requests import Correct, Delete, Export, Record, Refund, Request, Target, Total
from yizhan.plugins.ledger.tables import LedgerEntry

SEARCHED = 300

NO_MATCH = Phrase("No entry fits that. /ledger shows this month's.")
EXPORTED = Phrase("Here is your ledger.")

LEDGER_CHANGED = answered("ledger_changed", Phrase("the ledger was changed"))
LEDGER_TOTALLED = answered("ledger_totalled", Phrase("the ledger was totalled"))
LEDGER_EXPORTED = answered("ledger_exported", Phrase("the ledger was exported"))
NO_SUCH_ENTRY = answered("no_such_entry", Phrase("no entry fitted"))


def _get(db: Db, turn: Turn, key: str) -> Json | None:
    entry = tables.get(db, turn.asker.identities, key)
    return entry.to_json() if entry else None


def _put(db: Db, _: Turn, key: str, row: Json | None) -> None:
    if row is None:
        tables.remove(db, key)
    else:
        tables.put(db, LedgerEntry.from_json(row))


ENTRIES = Records(
    "ledger",
    Phrase("entry"),
    (
        Phrase("Recorded: {lines}"),
        Phrase("Corrected: {lines}"),
        Phrase("Deleted: {lines}"),
    ),
    line=lambda row, turn: reports.line(LedgerEntry.from_json(row), turn.language),
    audiences=lambda _, turn: (turn.asker.audience,),
    get=_get,
    put=_put,
    claim=r"(?i)\bI(?:'ve|’ve| have)? (?:just |now )?(?:recorded|logged|added|booked|corrected|deleted)\b"
    r"(?:[^.\n]|\.\d){0,60}\b(?:expenses?|ledger|income|spending)\b"
    r"|\bI(?:'ve|’ve| have) (?:recorded|logged)\b[^.\n]{0,30}\d"
    r"|\bexpense (?:has been |is )?(?:recorded|logged|added)|(?m:^)\W*(?:recorded|logged):? [^.\n]{0,30}\d"
    r"|已经?(?:[帮为给][你您])?(?:记[账入]|入账|记[录下][^。\n]{0,30}(?:支出|收入|账|\d ?[元块]))",
    evidence=("ledger_query",),
)


def editing(old: LedgerEntry | None, new: LedgerEntry | None) -> Edit:
    key = next(entry.key for entry in (old, new) if entry)
    return Edit(ENTRIES, key, old.to_json() if old else None, new.to_json() if new else None)


@frozen
class LedgerService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates, so that running it again replaces them."""
    about: Sequence[str] = ()
    """The keys of the entries just spoken of."""

    def plan(self, requests: Sequence[Request]) -> Plan | None:
        """None if one of them turns out to be about something else. A total counts the changes beside it."""
        plans = [self._plan(n, request) for n, request in enumerate(requests) if not isinstance(request, Total)]
        edits = [edit for plan in plans if plan for edit in plan.edits]
        plans += [self.total(request, edits) for request in requests if isinstance(request, Total)]
        if None in plans:
            return None
        whole = combined([plan for plan in plans if plan])
        notes = budget.warnings(self.db, self.turn, edits)
        return replace(whole, text="\n\n".join(filter(None, (*notes, whole.text))))

    def _plan(self, place: int, request: Request) -> Plan | None:
        match request:
            case Record():
                return self.record(request, place)
            case Export():
                return self.export(request)
            case Correct() | Delete() | Refund():
                return self._alter(request, place)
        return None

    def record(self, new: Record, place: int = 0) -> Plan:
        turn, currency = self.turn, currency_of(new.mark, currency_for(self.db, self.turn.asker))
        entry = LedgerEntry(
            f"{self.key}:{place:03}",
            turn.asker.identity,
            new.day,
            new.text,
            new.value,
            currency,
            new.category,
            turn.now,
        )
        if new.value < 0 and not new.text and len(self.about) == 1 and (bought := self._meant(Target())):
            entry = replace(
                entry, item=bought[0].item, category=OTHER if bought[0].category == INCOME else bought[0].category
            )
        return Plan(LEDGER_CHANGED, (editing(None, entry),), turn.zone_note)

    def correct(self, entry: LedgerEntry, change: Correct) -> Plan:
        new = replace(
            entry,
            item=change.text or entry.item,
            category=change.category or entry.category,
            day=change.day or entry.day,
            currency=currency_of(change.amount.mark if change.amount else change.mark, entry.currency),
            amount=change.amount.value.copy_sign(entry.amount) if change.amount else entry.amount,
        )
        return Plan(LEDGER_CHANGED, (editing(entry, new),), sure=not (change.amount and change.amount.doubtful))

    def delete(self, entry: LedgerEntry) -> Plan:
        return Plan(LEDGER_CHANGED, (editing(entry, None),))

    def total(self, total: Total, unsaved: Sequence[Edit] = ()) -> Plan | None:
        if total.show in reports.AVERAGES and (today := self.turn.local_time.date()) in total.period:
            total = replace(total, period=replace(total.period, last=today))
        stored = tables.between(self.db, self.turn.asker.identities, total.period.first, total.period.last)
        edited = {edit.key for edit in unsaved}
        entries = [entry for entry in stored if entry.key not in edited]
        entries += [
            new for edit in unsaved if edit.after and (new := LedgerEntry.from_json(edit.after)).day in total.period
        ]
        if not (total.named or reports.select(entries, total)):
            return None
        return self._says(reports.summary(entries, total, self.turn.language), LEDGER_TOTALLED)

    def export(self, request: Export) -> Plan:
        entries = tables.between(self.db, self.turn.asker.identities, request.period.first, request.period.last)
        data = (sheets.to_csv if request.format == "csv" else sheets.to_xlsx)(entries)
        return replace(
            self._says(EXPORTED.say(self.turn.language), LEDGER_EXPORTED),
            files=(Attachment("file", blobs.ref_of(data), f"ledger.{request.format}"),),
            effects=(partial(blobs.put, data=data, now=self.turn.now),),
        )

    def _says(self, text: str, verdict: Verdict) -> Plan:
        return Plan(verdict, text=text, audiences=(self.turn.asker.audience,))

    def _alter(self, request: Correct | Delete | Refund, place: int) -> Plan | None:
        target = request.target
        found = self._meant(target)
        if not found:
            return self._says(NO_MATCH.say(self.turn.language), NO_SUCH_ENTRY) if target.named else None
        entry, turn = found[0], self.turn
        if isinstance(request, Refund):
            back = replace(
                entry, key=f"{self.key}:{place:03}", amount=-entry.amount, day=turn.local_time.date(), created=turn.now
            )
            return (
                Plan(LEDGER_CHANGED, (editing(None, back),), sure=False)
                if back.amount < 0 and entry.category != INCOME
                else None
            )
        plan = self.delete(entry) if isinstance(request, Delete) else self.correct(entry, request)
        # Of several that were confirmed together, a bare "make it 32" could mean any.
        rivals = len(found) > 1 and not target.named and found[1].key in self.about
        stale = (
            not target.named and not target.day and entry.key not in self.about and entry.created < turn.now - 2 * 86400
        )
        return replace(plan, sure=plan.sure and not rivals and not stale)

    def _meant(self, target: Target) -> list[LedgerEntry]:
        """The likeliest first. A quoted confirmation rules out every other entry."""
        who = self.turn.asker.identities
        spoken = [
            entry for key in reversed(self.about) if (entry := tables.get(self.db, who, key)) and _fits(entry, target)
        ]
        described = target.words or target.value or target.day
        if self.turn.messages and self.turn.messages[-1].quoted and (self.about or not described):
            return spoken
        if spoken or not (described or target.named):
            return spoken
        return [entry for entry in tables.latest(self.db, who, SEARCHED) if _fits(entry, target)][:1]


def _fits(entry: LedgerEntry, target: Target) -> bool:
    return (
        reports.is_about(entry, target.words)
        and target.value in (None, abs(entry.amount))
        and target.day in (None, entry.day)
    )
