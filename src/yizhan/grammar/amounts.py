"""Amounts of money, as people write them."""

import re
from dataclasses import replace
from decimal import Decimal

from yizhan.core.frozen import frozen
from yizhan.grammar.numbers import COUNT, DIGIT_RUN, DIGITS, NUMBER, NUMERALS
from yizhan.grammar.rules import Match, Rules, phrases

_CURRENCIES = {
    "CNY": "人民币 | rmb | yuan | kuai",
    "USD": "美元 | 美金 | 美刀 | 刀 | us$ | us dollars",
    "EUR": "欧元 | 欧 | € | euro | euros",
    "GBP": "英镑 | 镑 | £ | pound | pounds | quid",
    "JPY": "日元 | 日币 | 円 | yen",
    "HKD": "港币 | 港元 | hk$",
    "TWD": "新台币 | 台币 | nt$",
    "KRW": "韩元 | 韩币 | ₩ | won",
    "SGD": "新币 | 新元 | s$",
    "AUD": "澳元 | 澳币 | a$ | au$",
    "CAD": "加元 | 加币 | c$ | ca$",
    "NZD": "纽币 | nz$",
    "THB": "泰铢 | ฿ | baht",
    "INR": "卢比 | ₹ | rupee | rupees",
    "CHF": "瑞郎 | francs",
    "MYR": "马币 | ringgit",
    "RUB": "卢布 | ₽",
    "MOP": "澳门元",
    "VND": "越南盾 | ₫ | dong",
    "PLN": "zł | zloty",
    "BRL": "r$ | reais",
    "SEK": "瑞典克朗",
    "NOK": "挪威克朗",
    "DKK": "丹麦克朗",
    "MXN": "墨西哥比索",
    "PHP": "₱",
    "IDR": "印尼盾 | rupiah",
    "AED": "迪拉姆 | dirhams",
    "$": "dollar | dollars | buck | bucks",
    "¥": "¥",
    "元": "块钱 | 块",
}
CURRENCY = Rules[str](*((f"{code} | {names}", code) for code, names in _CURRENCIES.items()))
MEASURE = phrases(
    """个 | 杯 | 份 | 瓶 | 斤 | 公斤 | 千克 | 张 | 件 | 本 | 碗 | 盒 | 包 | 袋 | 双 | 条 | 只 | 支 | 罐 | 箱 | 台
    | 套 | 串
    | 根 | 桶 | 升 | 节 | 次 | 晚 | 顿 | 把 | 束 | 部 | 辆 | 间 | 趟 | 笼 | 盆 | 颗 | 副 | 卷 | 提 | 片 | 块 | 人 | 位
    | kg | kilo | kilos | lb | lbs | litre | litres | liter | liters | gallon | gallons | night | nights"""
)


@frozen
class Amount:
    value: Decimal
    mark: str = ""
    """A currency code, a mark that several share, or empty for a bare number."""
    doubtful: bool = False
    """It can be read another way, as `1.200` can."""


def _punctuated(m: Match) -> Amount | None:
    """Thousands and decimals as they are written outside China, Britain and America."""
    if re.fullmatch(r"[1-9]\d{0,2}(\.\d{3})+(,\d\d?)?|\d+,\d\d?", m.digits):
        value = Decimal(m.digits.replace(".", "").replace(",", "."))
        return Amount(value, doubtful=bool(re.fullmatch(r"\d+\.\d{3}|\d+,\d", m.digits)))
    return Amount(Decimal(m.digits.replace(",", ""))) if re.fullmatch(r"\d\d?(,\d\d)+,\d{3}", m.digits) else None


def _spaced(m: Match) -> Amount | None:
    if not re.fullmatch(r"[1-9]\d{0,2}([ '\u202f]\d{3})+([.,]\d\d?)?", m.span.words):
        return None
    return Amount(Decimal(re.sub(r"[ '\u202f]", "", m.span.words).replace(",", ".")), doubtful="'" not in m.span.words)


def _spoken_decimal(m: Match) -> Amount | None:
    digits = m.span.words.partition("点")[2].removesuffix("万")
    if not set(digits) <= DIGITS.keys() or not (m.wan or CURRENCY.at(m.span.text, m.span.end)):
        return None
    return Amount((m.n + Decimal("0." + "".join(str(DIGITS[digit]) for digit in digits))) * (10_000 if m.wan else 1))


_VALUE = Rules[Amount](
    ("<digits>", _punctuated),
    ("<digits> ['] <digits> {['] <digits>}", _spaced),
    ("<n>", lambda m: Amount(m.n)),
    ("<n> 点 <rest:n> [<wan>]", _spoken_decimal),
    digits=DIGIT_RUN,
    n=NUMBER,
    wan=phrases("万"),
)


def _with_change(m: Match) -> Amount | None:
    """十八块五, 18块5毛2, 18块05. The last digit is not change if it counts the next thing, as in 18块5个."""
    last, following = m.span.tokens[-1], m.span.after
    if (last.is_figure or last.word in NUMERALS) and (
        not last.glued or (following.glued and (following.word in NUMERALS or MEASURE.at(m.span.text, m.span.end)))
    ):
        return None
    tenths, cents = 5 if m.tenths is None else m.tenths, m.cents or 0
    if tenths > 99 or cents > 9:
        return None
    in_cents = tenths > 9 or last.word.startswith("0") or m.span.words[-2] == "零"
    return Amount(m.value.value + Decimal(tenths) / (100 if in_cents else 10) + Decimal(cents) / 100, "元")


def _with_cents(m: Match) -> Amount | None:
    """12 euros 50, 12€50."""
    if not 0 < m.cents < 100 or m.mark == "元" or m.value.value % 1 or (m.cents < 10 and not m.named):
        return None
    if not (m.named or m.span.after.is_mark or m.span.after.word in ("on", "for", "at")):
        return None
    return Amount(m.value.value + Decimal(m.cents) / 100, m.mark, doubtful=not m.named)


def _marked(m: Match) -> Amount | None:
    if m.span.tokens[0].word in ("won", "块", "元", "刀", "欧", "dong"):
        return None
    amount: Amount = replace(m.value, mark=m.last if m.last and m.last not in ("$", "¥", "元") else m.mark)
    return amount


AMOUNT = Rules[Amount](
    ("<value>", lambda m: m.value),
    ("<value> [元 | 块] <mark> [整]", lambda m: replace(m.value, mark=m.mark)),
    ("<mark> <value> [<last:mark>]", _marked),
    ("<value> (块 | 元) (半 | <tenths:n> [(毛 | 角) [<cents:n> [分]]]) [钱]", _with_change),
    ("<value> <mark> [and] <cents:n> [<named>]", _with_cents),
    ("<n> (毛 | 角) [<cents:n> [分]] [钱]", lambda m: Amount(Decimal(m.n) / 10 + Decimal(m.cents or 0) / 100, "元")),
    ("<n> (cent | cents)", lambda m: Amount(Decimal(m.n) / 100, "$")),
    ("<n> (p | pence)", lambda m: Amount(Decimal(m.n) / 100, "GBP")),
    value=_VALUE,
    mark=CURRENCY,
    n=COUNT,
    named=phrases("cent | cents | pence"),
)


def currency_code(name: str) -> str:
    """The code for a currency's name, such as CNY for RMB. Anything else is taken as a code already."""
    return next((code for code, names in _CURRENCIES.items() if name.lower() in names.split(" | ")), name.upper())
