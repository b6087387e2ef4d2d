"""Carries out a request. It only reads: what it would change comes back as the outcome's effects."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.verdict import Verdict
from yizhan.db.tables import blobs
from yizhan.pipeline.turn import ExpectedReply, PendingWrite
from yizhan.plugin import Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.ledger import money, reports, sheets, tables
from yizhan.plugins.ledger.currency import currency_for
from yizhan.plugins.ledger.grammar import Correct, Delete, Export, Record, Request, Target, Total, Undo
from yizhan.plugins.ledger.spending import Item
from yizhan.plugins.ledger.tables import LedgerEntry

TOPIC = "ledger"
"""Its data is `undo`, a stack of changes that would each take one back, and `offer`, a change that awaits a yes."""
MOST_UNDONE = 10
UNDO_WITHIN = 86400
SEARCHED = 300

RECORDED = Phrase("Recorded:{lines}", "已记账：{lines}")
CORRECTED = Phrase("Corrected:{lines}", "已更正：{lines}")
DELETED = Phrase("Deleted:{lines}", "已删除：{lines}")
RESTORED = Phrase("Put back as it was:{lines}", "已恢复为：{lines}")
RECORD_IT = Phrase(
    "Shall I record this? Reply yes, no, or the right amount.{lines}",
    "要记这笔账吗？请回复“是”“不用”或正确的金额。{lines}",
)
DELETE_IT = Phrase(
    "Shall I delete your latest entry? Reply yes or no.{lines}", "要删除最近这笔账吗？请回复“是”或“不用”。{lines}"
)
NO_MATCH = Phrase("No entry fits that. /ledger shows this month's.", "没有找到这笔账。发送 /ledger 可查看本月账单。")
NO_UNDO = Phrase("There is nothing more to undo.", "没有可以撤销的记账了。")
EXPORTED = Phrase("Here is your ledger.", "这是你的账单。")

CHANGE_UNDONE = answered("change_undone", Phrase("a change was undone", "撤销了一次改动"))
ENTRY_UNCONFIRMED = answered("entry_unconfirmed", Phrase("an entry was doubtful", "这笔账需要确认"))
LEDGER_CHANGED = answered("ledger_changed", Phrase("the ledger was changed", "账本已更新"))
LEDGER_TOTALLED = answered("ledger_totalled", Phrase("the ledger was totalled", "汇总了账本"))
LEDGER_EXPORTED = answered("ledger_exported", Phrase("the ledger was exported", "导出了账本"))
NOTHING_TO_UNDO = answered("nothing_to_undo", Phrase("there was nothing to undo", "没有可以撤销的内容"))
UNDO_UNCONFIRMED = answered("undo_unconfirmed", Phrase("an undo was doubtful", "撤销需要确认"))
NO_SUCH_ENTRY = answered("no_such_entry", Phrase("no entry fitted", "没有相符的账目"))


@dataclass(frozen=True)
class LedgerService:
    db: Db
    turn: Turn
    key: str
    """Names what this request creates, so that running it again replaces them."""
    undo: Sequence[Json] | None = None
    """None unless the ledger was the last topic."""

    @property
    def currency(self) -> str:
        return currency_for(self.db, self.turn.asker)

    def handle(self, request: Request) -> Outcome | None:
        """None if it turns out to be about something else."""
        match request:
            case Record():
                return self.record(request.items, request.then)
            case Total():
                return self.total(request)
            case Export():
                return self.export(request)
            case Undo():
                return self._undo()
            case Correct() | Delete():
                return self._alter(request)

    def record(self, items: Sequence[Item], then: Total | None = None) -> Outcome:
        turn, own = self.turn, self.currency
        entries = [
            LedgerEntry(
                f"{self.key}:{n:03}",
                turn.asker.identity,
                item.day,
                item.text,
                item.value,
                money.currency_of(item.mark, own),
                item.category,
                turn.now,
            )
            for n, item in enumerate(items)
        ]
        if any(item.doubtful for item in items):
            return self.says(self._about(RECORD_IT, entries), ENTRY_UNCONFIRMED, offer=_change(entries, []))
        outcome = self.change(RECORDED, put=entries)
        total = self.total(then, entries) if then else None
        return replace(outcome, text=f"{outcome.text}\n\n{total.text}") if total else outcome

    def change(self, phrase: Phrase, *, put: Sequence[LedgerEntry] = (), drop: Sequence[LedgerEntry] = ()) -> Outcome:
        before = [(entry, tables.get(self.db, self.turn.asker.identities, entry.key)) for entry in (*put, *drop)]
        back = _change([old for _, old in before if old], [new for new, old in before if old is None])
        desk = replace(self, undo=[*(self.undo or ()), back][-MOST_UNDONE:])
        text = self._about(phrase, put or drop)
        if phrase is RECORDED and (note := self.turn.zone_note):
            text += f"\n\n{note}"
        return replace(desk.says(text, LEDGER_CHANGED), effects=_effects(put, drop))

    def total(self, total: Total, unsaved: Sequence[LedgerEntry] = ()) -> Outcome | None:
        entries = tables.between(self.db, self.turn.asker.identities, total.period.first, total.period.last)
        entries += [entry for entry in unsaved if total.period.first <= entry.day <= total.period.last]
        found = reports.select(entries, total)
        return (
            self.says(reports.summary(found, total, self.turn.language), LEDGER_TOTALLED)
            if found or total.sure
            else None
        )

    def export(self, request: Export) -> Outcome:
        entries = tables.between(self.db, self.turn.asker.identities, request.period.first, request.period.last)
        data = (sheets.to_csv if request.format == "csv" else sheets.to_xlsx)(entries)
        return replace(
            self.says(EXPORTED.say(self.turn.language), LEDGER_EXPORTED),
            files=(Attachment("file", blobs.ref_of(data), f"ledger.{request.format}"),),
            effects=(partial(blobs.put, data=data, now=self.turn.now),),
        )

    def says(self, text: str, verdict: Verdict, *, offer: Json | None = None) -> Outcome:
        expects = ExpectedReply(TOPIC, {"undo": self.undo, "offer": offer})
        return Outcome(verdict, text, audiences=(self.turn.asker.audience,), expects=expects)

    def _undo(self) -> Outcome | None:
        if self.undo is None:
            last = [entry for entry in self._latest(1) if entry.created > self.turn.now - UNDO_WITHIN]
            return self.says(self._about(DELETE_IT, last), UNDO_UNCONFIRMED, offer=_change([], last)) if last else None
        if not self.undo:
            return self.says(NO_UNDO.say(self.turn.language), NOTHING_TO_UNDO)
        put, drop = entries_of(self.undo[-1])
        outcome = replace(self, undo=self.undo[:-1]).says(
            self._about(RESTORED if put else DELETED, put or drop), CHANGE_UNDONE
        )
        return replace(outcome, effects=_effects(put, drop))

    def _alter(self, request: Correct | Delete) -> Outcome | None:
        target = request.target
        # A bare "make it 32" is ours only while the ledger is the topic.
        if not (target.named or target.words or target.value or self.undo):
            return None
        entry = next((entry for entry in self._latest(SEARCHED) if _fits(entry, target)), None)
        if entry is None:
            return self.says(NO_MATCH.say(self.turn.language), NO_SUCH_ENTRY) if target.named else None
        if isinstance(request, Delete):
            return self.change(DELETED, drop=[entry])
        if amount := request.amount:
            entry = replace(entry, amount=amount.value, currency=money.currency_of(amount.mark, entry.currency))
        return self.change(
            CORRECTED, put=[replace(entry, category=request.category or entry.category, day=request.day or entry.day)]
        )

    def _latest(self, most: int) -> list[LedgerEntry]:
        return tables.latest(self.db, self.turn.asker.identities, most)

    def _about(self, phrase: Phrase, entries: Sequence[LedgerEntry]) -> str:
        return phrase.say(self.turn.language, lines="\n\n" + reports.lines(entries, self.turn.language))


def entries_of(change: Json) -> tuple[list[LedgerEntry], list[LedgerEntry]]:
    """Those that it would put, and those that it would drop."""
    return list(map(LedgerEntry.from_json, change["put"])), list(map(LedgerEntry.from_json, change["drop"]))


def _change(put: Sequence[LedgerEntry], drop: Sequence[LedgerEntry]) -> Json:
    return {"put": [entry.to_json() for entry in put], "drop": [entry.to_json() for entry in drop]}


def _effects(put: Sequence[LedgerEntry], drop: Sequence[LedgerEntry]) -> tuple[PendingWrite, ...]:
    return (
        *(partial(tables.put, entry=entry) for entry in put),
        *(partial(tables.remove, key=entry.key) for entry in drop),
    )


def _fits(entry: LedgerEntry, target: Target) -> bool:
    return (
        reports.is_about(entry, target.words)
        and target.value in (None, entry.amount)
        and target.day in (None, entry.day)
    )
