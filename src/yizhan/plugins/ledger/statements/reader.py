"""A statement's rows as expenses, income and refunds. Money that only moves between one's own accounts is left out."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.core.wording import fold
from yizhan.documents.names import suffix_of
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME, OTHER
from yizhan.plugins.ledger.requests import is_valid
from yizhan.plugins.ledger.statements import cells
from yizhan.plugins.ledger.statements.cells import DateOrder
from yizhan.plugins.ledger.statements.columns import Columns, find_columns

Sign = Literal["", "negative", "positive"]
Source = Literal["wallet", "card", "bank", "export"]
"""`card` is a wallet's payment that a bank card covered, so the bank lists it too. `export` is our own file."""
Row = dict[str, str]

MOST_ROWS = 20_000

NOT_A_STATEMENT = Phrase(
    "No row of headings with a date and an amount was found. Download the statement as CSV or Excel, or add headings."
)
ZIPPED = Phrase("That is a zip. Unpack it with the password that you were sent, and import the file inside.")
TOO_LONG = Phrase("The statement has more than {most:,} rows. Download a shorter period.").filled(most=MOST_ROWS)
WHICH_ORDER = Phrase(
    "A date such as {example} can be read two ways. Import it again with “day-first” or “month-first”."
)
WHICH_SIGN = Phrase(
    "The file does not show which amounts are spending. Import it again with “negative” or “positive”, as they are."
)

_OUT = ("支出", "支", "借", "借方", "debit", "dr", "d", "out", "expense")
_IN = ("收入", "收", "贷", "贷方", "credit", "cr", "c", "in", "income")
_UNPAID = re.compile(r"失败|待付款|待支付|未支付|已撤销|已取消|处理中|pending|declined|reverted|failed|cancel")
_REFUND = re.compile(r"退款|退货|退税|冲正|消费撤销|\b(?:refund|return|reversal|chargeback)")
_CARD_PAYMENT = re.compile(r"(?<!贷款)(?<!房贷)还款|payment\W+(?:received|thank)|automatic payment|autopay payment")
_OWN_ACCOUNTS = re.compile(
    r"理财|基金(?!会)|赎回|申购|余额宝|零钱通|零钱充值|余额充值|提现|取款|取现|现金存入|朝朝宝|银证转账|转存|本人账户"
    r"|\b(?:transfer (?:to|from) (?:\w+ )?(?:savings?|sav|checking|chk|current|pot)|internal transfer|own account"
    r"|credit card (?:bill )?payment|credit crd|payment to (?:\w+ ){0,2}card"
    r"|atm withdrawal|cash withdrawal|pot transfer)\b"
)
_BY_CARD = re.compile(r"银行|储蓄卡|信用卡|借记卡|\(\d{4}\)")
_THEIR_CATEGORIES = {
    "food": "餐饮|dining|restaurant|groceries|food|eating out",
    "transport": "交通|爱车|transport|gas|automotive",
    "shopping": "百货|服饰|数码|美容|母婴|宠物|购物|shopping|merchandise",
    "home": "住房|家居|缴费|生活服务|保险|bills|utilities|home",
    "entertainment": "休闲|运动|娱乐|entertainment",
    "medical": "医疗|health|medical",
    "education": "教育|education",
    "travel": "旅游|酒店|travel|holidays",
    "gifts": "红包|公益|gifts|charity",
}


class StatementProblem(Problem):
    def __init__(self, why: Phrase) -> None:
        super().__init__(why)
        self.why = why


@frozen
class Hints:
    """What the person said of a file that can be read two ways."""

    dates: DateOrder = ""
    spending: Sign = ""


@frozen
class Transaction:
    day: date
    item: str
    amount: Decimal
    """Negative for a refund."""
    mark: str
    category: str
    source: Source
    fingerprint: str
    """The same in every download that holds it."""


@dataclass
class Statement:
    is_wallet: bool
    transactions: list[Transaction] = field(default_factory=list)
    transfers: int = 0
    unpaid: int = 0
    unread: list[str] = field(default_factory=list)
    """Row numbers, as in "7", or "April!7" where there are several sheets."""


def read_statement(name: str, data: bytes, hints: Hints) -> Statement:
    """Blocks, and raises Problem."""
    from yizhan.documents.sheets import read_sheets

    if suffix_of(name) == ".zip":
        raise StatementProblem(ZIPPED)
    tables = read_sheets(name, data, exact=True)
    headed = {sheet: columns for sheet, table in tables.items() if (columns := find_columns(table))}
    if not headed:
        raise StatementProblem(NOT_A_STATEMENT)
    if sum(len(tables[sheet]) - columns.row - 1 for sheet, columns in headed.items()) > MOST_ROWS:
        raise StatementProblem(TOO_LONG)
    statement = Statement(any(columns.is_wallet for columns in headed.values()))
    for sheet, columns in headed.items():
        body = enumerate(tables[sheet][columns.row + 1 :], columns.row + 2)
        _Reader(columns, {f"{sheet}{number}": columns.of(row) for number, row in body}, hints, statement).read()
    # One sheet may repeat the rows of another.
    statement.transactions = _with_refunds_filed(list({t.fingerprint: t for t in statement.transactions}.values()))
    return statement


class _Reader:
    """Adds one sheet to a statement."""

    def __init__(self, columns: Columns, rows: dict[str, Row], hints: Hints, statement: Statement) -> None:
        self._columns, self._hints, self._statement = columns, hints, statement
        for row in rows.values():
            # Some banks give the time of day under the heading that a wallet uses for the date.
            if row["other date"] and not cells.day_in(row["date"], "day-first"):
                row["date"] = row["other date"]
        self._rows = {number: row for number, row in rows.items() if _is_entry(row)}
        figures = [row[part] for row in self._rows.values() for part in ("amount", "out", "in")]
        self._comma = cells.has_decimal_comma(figures)
        self._signs = {part: _usual_sign([row[part] for row in self._rows.values()]) for part in ("out", "in")}
        self._refunded = {re.split(r"[_*]", row["id"])[0] for row in rows.values() if row["status"] == "退款成功"}
        self._seen: Counter[str] = Counter()

    def read(self) -> None:
        order, readable = self._date_order(), []
        for number, row in self._rows.items():
            day, flow = cells.day_in(row["date"], order), self._flow(row)
            if day and flow and (not flow[0] or is_valid(abs(flow[0]))):
                readable.append((row, day, *flow))
            else:
                self._statement.unread.append(number)
        outward = self._outward([(row, value) for row, _, value, _ in readable if value and not _direction(row)])
        for row, day, value, mark in readable:
            self._take(row, day, _direction(row) * abs(value) or value * outward, mark)

    def _date_order(self) -> DateOrder:
        dates = [row["date"] for row in self._rows.values()]
        orders = cells.date_orders(dates)
        if len(orders) > 1 and not self._hints.dates:
            example = next(each for each in dates if len(cells.date_orders([each])) > 1)
            raise StatementProblem(WHICH_ORDER.filled(example=example.split()[0][:10]))
        return self._hints.dates or orders.pop()

    def _flow(self, row: Row) -> tuple[Decimal, str] | None:
        """As the file signs it. With two columns, what went out is negative."""
        if not (row["amount"] or row["out"] or row["in"]):
            return None
        if "amount" in self._columns.places:
            flow, fee = (cells.amount_in(row[part], decimal_comma=self._comma) for part in ("amount", "fee"))
            return (flow[0] - abs(fee[0]), flow[1]) if flow and fee and flow[0] < 0 else flow
        out, came = (cells.amount_in(row[part], decimal_comma=self._comma) for part in ("out", "in"))
        return out and came and (came[0] * self._signs["in"] - out[0] * self._signs["out"], out[1] or came[1])

    def _outward(self, signed: Sequence[tuple[Row, Decimal]]) -> int:
        """The sign of spending. An account shows it as negative, and many a credit card as positive."""
        places = self._columns.places
        if "amount" not in places or self._columns.is_wallet or not signed:
            return -1
        if self._hints.spending:
            return 1 if self._hints.spending == "positive" else -1
        negative = [row for row, value in signed if value < 0]
        paid_off = negative and all(
            _CARD_PAYMENT.search(_words(row)) or _REFUND.search(_words(row)) for row in negative
        )
        if "balance" not in places and len(negative) < len(signed) and paid_off:
            return 1
        if len(negative) * 2 >= len(signed) or (negative and "balance" in places):
            return -1
        if "card" in places and "balance" not in places:
            return 1
        raise StatementProblem(WHICH_SIGN)

    def _take(self, row: Row, day: date, spent: Decimal, mark: str) -> None:
        statement, is_wallet = self._statement, self._columns.is_wallet
        kind = self._wallet_kind(row) if is_wallet else _bank_kind(row, spent)
        if kind == "unpaid" or not spent:
            statement.unpaid += 1
        elif kind == "transfer":
            statement.transfers += 1
        else:
            amount = -abs(spent) if kind == "refund" else abs(spent)
            mark = cells.currency_in(row["currency"]) or mark or cells.currency_in(self._columns.unit)
            source: Source = "export" if row["kind"] in ("expense", "income") else "bank"
            if source == "export":
                amount = (self._flow(row) or (amount, ""))[0]
            if is_wallet:
                mark, source = "CNY", "card" if _BY_CARD.search(row["method"]) else "wallet"
            category = INCOME if kind == "income" else _category(row)
            # Not the transaction's number, which a spreadsheet rounds on saving.
            detail = cells.minute_in(row["date"]) if is_wallet else re.sub(r"\W", "", fold(_item(row)))
            same = f"{is_wallet} {day} {kind} {amount} {detail}"
            self._seen[same] += 1
            fingerprint = hashlib.sha256(f"{same} {self._seen[same]}".encode(errors="replace")).hexdigest()[:24]
            statement.transactions.append(Transaction(day, _item(row), amount, mark, category, source, fingerprint))

    def _wallet_kind(self, row: Row) -> str:
        direction, status = _direction(row), row["status"]
        if row["category"] == "投资理财":
            return "transfer"
        if _UNPAID.search(status):
            return "unpaid"
        if "关闭" in status:
            # Alipay closes an order that was never paid, and also one that was paid and then refunded in full.
            paid = row["id"] in self._refunded or (direction > 0 and row["method"])
            return "expense" if paid and direction >= 0 and not row["about"].startswith("退款") else "unpaid"
        if direction <= 0 and (status == "退款成功" or row["kind"].endswith("退款") or row["category"] == "退款"):
            return "refund"
        return "expense" if direction > 0 else "income" if direction else "transfer"


def _usual_sign(column: list[str]) -> int:
    """A bank may write all that goes out as negative. An amount with the other sign than the rest is a reversal."""
    signs = [cells.is_negative(cell) for cell in column if re.search("[1-9]", cell)]
    return -1 if 2 * sum(signs) > len(signs) else 1


def _is_entry(row: Row) -> bool:
    """Not a blank row, a total, a footnote, or the headings again."""
    words = _words(row, "date")
    if re.search(r"(?:opening|closing|beginning|ending) balance|balance (?:brought|carried)|期[初末]余额", words):
        return False
    if cells.day_in(row["date"], "day-first") or cells.day_in(row["date"], "month-first"):
        return True
    has_figure = any(char.isdigit() for part in ("amount", "out", "in") for char in row[part])
    return has_figure and not re.search(r"合计|总计|小计|笔数|^total", words)


def _direction(row: Row) -> int:
    """1 if the row says in words that money went out, and -1 if it says that money came in."""
    said = fold(row["direction"] or (row["kind"] if row["amount"] else ""))
    return 1 if said in _OUT else -1 if said in _IN else 0


def _bank_kind(row: Row, spent: Decimal) -> str:
    words = _words(row)
    if row["kind"] in ("expense", "income"):
        return row["kind"]
    if _UNPAID.search(fold(row["status"])):
        return "unpaid"
    if _CARD_PAYMENT.search(words) or _OWN_ACCOUNTS.search(words) or fold(row["kind"]) in ("topup", "exchange"):
        return "transfer"
    is_reversed = re.search("[1-9]", row["out"]) and not re.search("[1-9]", row["in"])
    is_refund = is_reversed or (_REFUND.search(words) and "tax" not in words)
    return "expense" if spent > 0 else "refund" if is_refund else "income"


def _words(row: Row, *more: str) -> str:
    return fold(" ".join(row[part][:200] for part in (*more, "kind", "payee", "about", "note"))).strip()


def _item(row: Row) -> str:
    # Long numbers are those of orders and accounts.
    parts = (re.sub(r"[-#]?\d{8,}/?|^(?:收款方|转账)备注:", "", row[part][:200]).strip() for part in ("payee", "about"))
    return " ".join(dict.fromkeys(filter(None, parts)))[:100] or row["note"][:100] or row["kind"][:100]


def _category(row: Row) -> str:
    theirs = fold(row["category"] or row["kind"])
    if theirs in categories.NAMES and theirs != INCOME:
        return theirs
    filed = next((ours for ours, words in _THEIR_CATEGORIES.items() if re.search(words, theirs)), None)
    by_words = (categories.of(re.sub(r"\([^()]*\)", " ", fold(row[part][:60]))) for part in ("payee", "about"))
    return filed or next(filter(None, by_words), OTHER)


def _with_refunds_filed(found: list[Transaction]) -> list[Transaction]:
    """A refund goes under the category of what was bought from the same seller."""

    def seller(each: Transaction) -> str:
        return each.item.partition(" ")[0]

    bought = {seller(each): each.category for each in found if each.amount > 0 and each.category != INCOME}
    return [
        replace(each, category=bought.get(seller(each), each.category))
        if each.amount < 0 and each.source != "export"
        else each
        for each in found
    ]
