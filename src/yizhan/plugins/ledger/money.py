"""Amounts and currencies, as people write them."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cache

from yizhan.core.numerals import EN_NUMBER, EN_SMALL, ZH_DIGITS, ZH_PLACES, number

LARGEST = Decimal(10**10)

_WORDS = {
    "CNY": "人民币 rmb yuan kuai",
    "USD": "美元 美金 美刀 刀 us$",
    "EUR": "欧元 欧 € euro euros",
    "GBP": "英镑 镑 £ pound pounds quid",
    "JPY": "日元 日币 円 yen",
    "HKD": "港币 港元 hk$",
    "TWD": "新台币 台币 nt$",
    "KRW": "韩元 韩币 ₩ won",
    "SGD": "新币 新元 s$",
    "AUD": "澳元 澳币 a$ au$",
    "CAD": "加元 加币 c$ ca$",
    "NZD": "纽币 nz$",
    "THB": "泰铢 ฿ baht",
    "INR": "卢比 ₹ rupee rupees",
    "CHF": "瑞郎 francs",
    "MYR": "马币 ringgit",
    "RUB": "卢布 ₽",
    "MOP": "澳门元",
    "VND": "越南盾",
    "$": "$ dollar dollars buck bucks",
    "¥": "¥",
    "元": "元 块钱 块",
}
_DOLLARS = ("USD", "HKD", "TWD", "SGD", "AUD", "CAD", "NZD")
_SHARED = {"$": _DOLLARS, "¥": ("CNY", "JPY"), "元": ("CNY", *_DOLLARS[1:4], "MOP")}
"""Marks that several currencies use: the person's own if it is among them, else the first."""


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    value: Decimal
    mark: str
    """A currency code, a mark that several share, or empty for a bare number."""


def currency_of(mark: str, own: str) -> str:
    choices = _SHARED.get(mark, (mark or own,))
    return own if own in choices else choices[0]


def is_valid(value: Decimal) -> bool:
    return value.is_finite() and 0 < value < LARGEST and value == round(value, 2)


def show(value: Decimal, currency: str) -> str:
    return f"{value:,.{0 if currency in ('JPY', 'KRW', 'VND') and not value % 1 else 2}f} {currency}"


@cache
def _marks() -> dict[str, str]:
    return {word: code for code, words in _WORDS.items() for word in (code.lower(), *words.split())}


@cache
def _amount() -> re.Pattern[str]:
    marks = sorted(_marks(), key=len, reverse=True)
    before = "|".join(
        re.escape(mark) for mark in marks if (len(mark) <= 3 and mark.isascii() and mark != "won") or mark in "¥€£₩₹฿₽"
    )
    after = "|".join(
        re.escape(mark) + ("(?![a-z])" if mark.isascii() else "") + (r"(?!\d)" if mark in "$¥€£" else "")
        for mark in marks
    )
    digits = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
    small = rf"[{ZH_DIGITS}\d]"
    value = (
        rf"{digits}(?:[kw](?![a-z])\d?| (?:grand|thousand|hundred)\b|(?:[{ZH_PLACES}]零?\d*)+)?"
        rf"|(?![陆伍]块)[{ZH_DIGITS}十拾][{ZH_DIGITS}{ZH_PLACES}]*(?:点[{ZH_DIGITS}]+万?(?=[元块]))?|{EN_NUMBER}"
    )
    change = (
        rf"(?<=[块元])(?:(?P<tenths>{small}|半)(?:[毛角](?:(?P<cents>{small})分?)?"
        rf"|(?P<cents2>{small})?)(?![\d.{ZH_PLACES}个杯份瓶斤张件本块元号点])钱?)"
        rf"|(?<=[a-z]) (?:and )?(?P<pence>\d\d|{EN_SMALL})(?: cents?\b|(?= on | for |$))"
    )
    return re.compile(
        rf"(?<![a-z\d./#])(?<!\d:)(?:(?P<before>{before}) ?)?(?P<value>{value})(?P<tenth>[毛角](?![衣巾线形洲度色])钱?"
        rf"| ?cents?\b)?(?: ?(?P<after>{after}))?(?:{change})?(?:整|人民币)?",
        re.ASCII,
    )


def amounts(text: str) -> list[Amount]:
    """Every number in this folded text that could be money. Whether a bare one is depends on its neighbours."""
    found = []
    for match in _amount().finditer(text):
        value = _value(match["value"])
        if value is None:
            continue
        tenths = match["tenths"] and (5 if match["tenths"] == "半" else number(match["tenths"]))
        cents = number(match["cents"] or match["cents2"] or match["pence"] or "0")
        value += Decimal(tenths or 0) / 10 + Decimal(cents or 0) / 100
        before, after = (_marks().get(match[side] or "", "") for side in ("before", "after"))
        mark = after if after and (not before or after not in _SHARED) else before
        if match["tenth"]:
            value, mark = (value / 100, "$") if "cent" in match["tenth"] else (value / 10, "元")
        found.append(Amount(match.start(), match.end(), value, mark))
    return found


def _value(text: str) -> Decimal | None:
    digits, _, place = text.partition(" ")
    if not (digits[0].isdigit() and place):
        return number(text)
    return (number(digits) or Decimal(0)) * (100 if place == "hundred" else 1000)


def only_amount(text: str) -> Amount | None:
    found = amounts(text)
    return found[0] if found and (found[0].start, found[0].end) == (0, len(text)) and is_valid(found[0].value) else None
