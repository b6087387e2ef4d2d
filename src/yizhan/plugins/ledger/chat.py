"""The ledger in a conversation: everyday requests, receipts, and the slash commands."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from yizhan.core.json import Json
from yizhan.core.wording import fold, pattern
from yizhan.db.store import Store
from yizhan.grammar.amounts import Amount, currency_code
from yizhan.grammar.clauses import LONGEST, split
from yizhan.grammar.reading import understand
from yizhan.grammar.tokens import Text
from yizhan.pipeline.edits import Plan
from yizhan.pipeline.requests import ClauseReader, Situation, conclude
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.ledger import reading, tables
from yizhan.plugins.ledger.currency import currency_of
from yizhan.plugins.ledger.receipts import read_receipt
from yizhan.plugins.ledger.requests import Export, Record, Request, Total
from yizhan.plugins.ledger.service import ENTRIES, LedgerService

SPEND = Phrase("Record an expense or income: /spend lunch 12.50")
LEDGER = Phrase("Your ledger: /ledger last month, /ledger export csv, /ledger currency EUR")
CURRENCY = Phrase("An amount with no currency is now taken as {code}.")
OTHER_TOTALS = Phrase("Other figures on it: {sums}")

_CUE = (
    r"(?<![a-z\d])\d|[a-z]{3}\d|[十百千万拾佰仟块元毛刀花账笔删改销退赚挣]|支出|消费|开[支销]|收[入支]|用了|明细|去掉|不是|错了|应该是|多少|买了|最贵|流水|结余"
    r"|\b(?:spen[dt]|expen|pa(?:y|id)|bucks|dollar|euro|pound|quid|yuan|\w+ty\b|\w+teen|twelve|ten\b|five|hundred|buy|purchase"
    r"|cost|earn|income|ledger|delete|remove|change|correct|how much|money|transactions|total|actually|should|re(?:turn"
    r"|fund))"
)
_CAPTION = r"|.{0,6}(?:记|小票|收据).{0,6}|.{0,12}\b(?:log|record|add|receipt|expense)\b.{0,16}"

CURRENCY_SET = answered("currency_set", Phrase("the ledger's currency was set"))
USAGE_SHOWN = answered("usage_shown", Phrase("a command was explained"))


def _plan(db: Db, turn: Turn, requests: Sequence[Request], situation: Situation) -> Plan | None:
    if isinstance(amount := situation.answer, Amount):
        if len(requests) > 1 or not isinstance(new := requests[0], Record):
            return None
        requests = [replace(new, value=amount.value.copy_sign(new.value), mark=amount.mark or new.mark)]
    return LedgerService(db, turn, turn.key, situation.about).plan(requests)


def _amend(row: Json, amount: Amount) -> Json:
    return row | {"amount": f"{amount.value:f}", "currency": currency_of(amount.mark, row["currency"])}


READER = ClauseReader(ENTRIES, _CUE, reading.read, _plan, reading.read_answer, _amend)


def has_pictures(turn: Turn) -> bool:
    return turn.addressed_to_us and any(each.kind != "voice" for said in turn.messages for each in said.attachments)


async def read_pictures(store: Store, turn: Turn, _: bool) -> Outcome | None:
    return await store.read(_from_pictures, turn)


def _from_pictures(db: Db, turn: Turn) -> Outcome | None:
    caption, *pictures = pattern(r"(?m)^\[image\]$").split(turn.text)
    caption = caption.strip()
    if pictures and (typed := _read_whole(db, turn, caption, (Record,))):
        return typed
    if pattern(r"[?吗]|多少").search(fold(caption)) or not pattern(_CAPTION).fullmatch(fold(caption)):
        return None
    receipts = [receipt for picture in pictures if (receipt := read_receipt(picture, turn.local_time.date()))]
    new = [Record(each.shop, each.totals[0], each.mark, each.category, each.day) for each in receipts]
    plan = LedgerService(db, turn, turn.key).plan(new) if new else None
    if plan is None:
        return None
    outcome = conclude(turn, {ENTRIES.name: replace(plan, sure=all(each.sure for each in receipts))})
    if len(receipts) == 1 and not receipts[0].sure and (others := receipts[0].totals[1:]):
        figures = OTHER_TOTALS.say(turn.language, sums=" / ".join(map(str, others)))
        return replace(outcome, text=f"{outcome.text}\n\n{figures}")
    return outcome


def _read_whole(db: Db, turn: Turn, said: str, kinds: tuple[type, ...]) -> Outcome | None:
    clauses = split(Text(said, turn.local_time)) if len(said) <= LONGEST else []
    understood = understand(clauses, {ENTRIES.name: reading.read})
    requests = understood.readings[ENTRIES.name].requests if understood and not understood.unread else []
    if not (understood and requests and all(isinstance(request, kinds) for request in requests)):
        return None
    plan = LedgerService(db, turn, turn.key).plan(requests)
    return conclude(turn, {ENTRIES.name: replace(plan, sure=understood.sure)}) if plan else None


def commands(store: Store) -> list[Command]:
    async def spend(turn: Turn, text: str) -> Outcome:
        outcome = await store.read(_read_whole, turn, f"log {text}", (Record,))
        return outcome or Outcome(USAGE_SHOWN, SPEND.say(turn.language))

    async def show(turn: Turn, text: str) -> Outcome:
        if found := pattern(r"currency ([a-z]{3})").fullmatch(fold(text)):
            return _set_currency(turn, currency_code(found[1]))
        outcome = await store.read(_read_whole, turn, f"my ledger {text}", (Total, Export))
        return outcome or Outcome(USAGE_SHOWN, LEDGER.say(turn.language))

    return [Command("spend", SPEND, spend), Command("ledger", LEDGER, show)]


def _set_currency(turn: Turn, code: str) -> Outcome:
    return Outcome(
        CURRENCY_SET,
        CURRENCY.say(turn.language, code=code),
        audiences=(turn.asker.audience,),
        effects=(partial(tables.set_currency, identities=turn.asker.identities, code=code),),
    )
