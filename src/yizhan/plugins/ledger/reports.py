"""Totals, and the ledger in words. Different currencies are never added together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal

from yizhan.core.dates import Period
from yizhan.core.language import Language
from yizhan.core.wording import fold
from yizhan.plugin import Phrase, escape
from yizhan.plugins.ledger import categories, money
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.grammar import ALL_TIME, Total
from yizhan.plugins.ledger.tables import LedgerEntry

MOST_LISTED = 40

_SPENT, _EARNED = Phrase("spent {sums}", "支出 {sums}"), Phrase("earned {sums}", "收入 {sums}")
_ALL_TIME = Phrase("All time", "全部")
_MORE = Phrase(
    "Only the latest are shown; /ledger export has them all.", "只列出了最近的记录，完整账单请用 /ledger export。"
)


def totals(entries: Iterable[LedgerEntry]) -> dict[str, Decimal]:
    """By currency."""
    sums: dict[str, Decimal] = defaultdict(Decimal)
    for entry in entries:
        sums[entry.currency] += entry.amount
    return dict(sums)


def by_category(entries: Sequence[LedgerEntry]) -> dict[str, dict[str, Decimal]]:
    """By category and then currency. Income is a category."""
    found = {name: totals(entry for entry in entries if entry.category == name) for name in categories.NAMES}
    return {name: sums for name, sums in found.items() if sums}


def is_about(entry: LedgerEntry, words: str) -> bool:
    """`words` are folded: a category's name, or part of the item."""
    item, parts = fold(entry.item).replace("餐", "饭"), words.replace("餐", "饭").split()  # 午餐 is 午饭.
    return categories.named(words) == entry.category or all(word.removesuffix("s") in item for word in parts)


def select(entries: Iterable[LedgerEntry], total: Total) -> list[LedgerEntry]:
    wanted = (
        entry for entry in entries if total.side == "both" or (entry.category == INCOME) == (total.side == "earned")
    )
    return [entry for entry in wanted if is_about(entry, total.about)]


def line(entry: LedgerEntry, language: Language) -> str:
    parts = (entry.day.isoformat(), escape(entry.item), money.show(entry.amount, entry.currency))
    return f"{' · '.join(filter(None, parts))} ({categories.NAMES[entry.category].say(language)})"


def lines(entries: Sequence[LedgerEntry], language: Language) -> str:
    return "\n".join(f"- {line(entry, language)}" for entry in entries)


def summary(entries: Sequence[LedgerEntry], total: Total, language: Language) -> str:
    spent = [entry for entry in entries if entry.category != INCOME]
    sides = [_SPENT.say(language, sums=_sums(totals(spent)))] if total.side != "earned" else []
    if total.side != "spent":
        sides.append(_EARNED.say(language, sums=_sums(totals(entry for entry in entries if entry.category == INCOME))))
    heading = " · ".join(filter(None, (_period(total.period, language), escape(total.about), *sides)))
    if total.listed:
        more = _MORE.say(language) if len(entries) > MOST_LISTED else ""
        return "\n\n".join(filter(None, (heading, lines(entries[-MOST_LISTED:], language), more)))
    parts = [f"- {categories.NAMES[name].say(language)} {_sums(sums)}" for name, sums in by_category(spent).items()]
    return "\n".join([heading, "", *parts]) if len(parts) > 1 else heading


def _sums(sums: dict[str, Decimal]) -> str:
    return " + ".join(money.show(value, currency) for currency, value in sums.items()) or "0"


def _period(period: Period, language: Language) -> str:
    if period == ALL_TIME:
        return _ALL_TIME.say(language)
    return str(period.first) if period.first == period.last else f"{period.first} – {period.last}"
