"""The ledger in a conversation: everyday requests, receipts, answers to our questions, and the slash commands."""

from dataclasses import replace
from functools import partial

from yizhan.core.json import Json
from yizhan.core.wording import fold, pattern, trim
from yizhan.db.store import Store
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, answered
from yizhan.plugins.ledger import grammar, money, tables
from yizhan.plugins.ledger.grammar import Record, Request
from yizhan.plugins.ledger.receipts import Receipt, read_receipt
from yizhan.plugins.ledger.service import DELETED, RECORDED, TOPIC, LedgerService, entries_of
from yizhan.plugins.ledger.spending import Item, read_items

SPEND = Phrase("Record an expense or income: /spend lunch 12.50", "记一笔账：/spend 午饭 35")
LEDGER = Phrase(
    "Your ledger: /ledger last month, /ledger export csv, /ledger currency EUR",
    "查看账单：/ledger 上个月、/ledger export csv、/ledger currency USD",
)
CURRENCY = Phrase("An amount with no currency is now taken as {code}.", "以后未注明币种的金额按 {code} 记账。")
OTHER_TOTALS = Phrase("Other figures on it: {sums}", "票据上的其他金额：{sums}")
DROPPED = Phrase("All right, your ledger is unchanged.", "好的，账单没有改动。")

_YES = (
    r"(?:是|对|好|嗯|要|记|记上|确认|可以|没错|行)[的吧啊]?|y|yes|yep|yeah|ok|okay|sure|correct|right|confirm"
    r"|yes,? please"
)
_NO = r"(?:不|不是|不用|不要|不对|不记|否|算了|取消)了?|n|no|nope|cancel|never ?mind|no,? thanks"
_CAPTION = r"|.{0,6}(?:记|小票|收据).{0,6}|.{0,12}\b(?:log|record|add|receipt|expense)\b.{0,16}"

REQUEST_DROPPED = answered("request_dropped", Phrase("a request was dropped", "请求已取消"))
CURRENCY_SET = answered("currency_set", Phrase("the ledger's currency was set", "设置了账本的币种"))
USAGE_SHOWN = answered("usage_shown", Phrase("a command was explained", "说明了命令的用法"))


def matches(turn: Turn) -> Request | bool | None:
    """True for a picture, or an answer to our offer."""
    # Overheard in a group, "lunch 35" is just talk.
    if turn.chat.is_group and not any(message.mentioned for message in turn.messages):
        return None
    if _has_pictures(turn) or (_expected(turn).get("offer") and len(turn.text) < 30):
        return True
    return grammar.read(turn.text, turn.local_time.date())


async def respond(store: Store, turn: Turn, _: object) -> Outcome | None:
    if _has_pictures(turn):
        return await store.read(_from_pictures, turn)
    offer = _expected(turn).get("offer")
    if offer and (outcome := await store.read(_settle, turn, offer)):
        return outcome
    request = grammar.read(turn.text, turn.local_time.date())
    return await store.read(_handle, turn, request) if request else None


def _has_pictures(turn: Turn) -> bool:
    return any(each.kind != "voice" for message in turn.messages for each in message.attachments)


def _expected(turn: Turn) -> Json:
    return turn.expected.data if turn.expected and turn.expected.topic == TOPIC else {}


def _desk(db: Db, turn: Turn) -> LedgerService:
    return LedgerService(db, turn, turn.key, _expected(turn).get("undo"))


def _handle(db: Db, turn: Turn, request: Request) -> Outcome | None:
    return _desk(db, turn).handle(request)


def _settle(db: Db, turn: Turn, offer: Json) -> Outcome | None:
    desk, (put, drop) = _desk(db, turn), entries_of(offer)
    answer = trim(fold(turn.text[:100]), "。", "。")
    if pattern(_NO).fullmatch(answer):
        return desk.says(DROPPED.say(turn.language), REQUEST_DROPPED)
    if pattern(_YES).fullmatch(answer):
        return desk.change(RECORDED if put else DELETED, put=put, drop=drop)
    amount = money.only_amount(trim(answer, r"不对|不是|应该是|是|改成|\b(?:no|it's|it was)\b", "。"))
    if amount and len(put) == 1:
        currency = money.currency_of(amount.mark, put[0].currency)
        return desk.change(RECORDED, put=[replace(put[0], amount=amount.value, currency=currency)])
    return None


def _from_pictures(db: Db, turn: Turn) -> Outcome | None:
    caption, *pictures = pattern(r"(?m)^\[image\]$").split(turn.text)
    caption, today = caption.strip(), turn.local_time.date()
    if isinstance(typed := grammar.read(caption, today), Record):
        return _handle(db, turn, typed)
    if pattern(r"[?吗]|多少").search(fold(caption)) or not pattern(_CAPTION).fullmatch(fold(caption)):
        return None
    receipts = [receipt for picture in pictures if (receipt := read_receipt(picture, today))]
    if not receipts:
        return None
    outcome = _desk(db, turn).record([_item(receipt) for receipt in receipts])
    if len(receipts) == 1 and not receipts[0].sure and (others := receipts[0].totals[1:]):
        return replace(
            outcome, text=f"{outcome.text}\n\n{OTHER_TOTALS.say(turn.language, sums=' / '.join(map(str, others)))}"
        )
    return outcome


def _item(receipt: Receipt) -> Item:
    return Item(receipt.shop, receipt.totals[0], receipt.mark, receipt.category, receipt.day, doubtful=not receipt.sure)


def commands(store: Store) -> list[Command]:
    async def spend(turn: Turn, text: str) -> Outcome:
        items = read_items(text[: grammar.LONGEST], turn.local_time.date(), asked=True)
        outcome = await store.read(_handle, turn, Record(tuple(items))) if items else None
        return outcome or Outcome(USAGE_SHOWN, SPEND.say(turn.language))

    async def show(turn: Turn, text: str) -> Outcome:
        outcome = await store.read(_manage, turn, fold(text))
        return outcome or Outcome(USAGE_SHOWN, LEDGER.say(turn.language))

    return [Command("spend", SPEND, spend), Command("ledger", LEDGER, show)]


def _manage(db: Db, turn: Turn, text: str) -> Outcome | None:
    desk = _desk(db, turn)
    if found := pattern(r"currency ([a-z]{3})").fullmatch(text):
        outcome = desk.says(CURRENCY.say(turn.language, code=found[1].upper()), CURRENCY_SET)
        return replace(
            outcome, effects=(partial(tables.set_currency, identities=turn.asker.identities, code=found[1].upper()),)
        )
    request = grammar.read(f"my ledger {text}", turn.local_time.date())
    return desk.handle(request) if request and not isinstance(request, Record) else None
