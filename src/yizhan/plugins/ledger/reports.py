"""Totals, and the ledger in words. Different currencies are never added together."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from decimal import Decimal

from yizhan.core.language import Language
from yizhan.core.wording import fold
from yizhan.grammar.dates import Period
from yizhan.plugin import Phrase, escape
from yizhan.plugins.ledger import categories
from yizhan.plugins.ledger.categories import INCOME
from yizhan.plugins.ledger.currency import show
from yizhan.plugins.ledger.requests import ALL_TIME, Total
from yizhan.plugins.ledger.tables import LedgerEntry

MOST_LISTED = 40

_SPENT, _EARNED = Phrase("spent {sums}"), Phrase("earned {sums}")
_LARGEST, _SMALLEST = Phrase("the largest"), Phrase("the smallest")
_WITHOUT, _REFUND = Phrase("except {words}"), Phrase("refund")
_NO_ENTRIES = Phrase("There are no entries.")
_NOTHING_ABOUT = Phrase("No entry mentions “{words}”.")
AVERAGES: dict[str, tuple[Decimal | int, Phrase]] = {
    "daily": (1, Phrase("{sums} a day on average")),
    "weekly": (7, Phrase("{sums} a week on average")),
    "monthly": (Decimal("30.4375"), Phrase("{sums} a month on average")),
    "mean": (0, Phrase("{sums} an entry on average")),
}
"""With the days in each."""
_TOO_SHORT = Phrase("That is too short a time for such an average.")
_ALL_TIME = Phrase("All time")
_MORE = Phrase("Only the latest are shown; /ledger export has them all.")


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
    return [
        entry
        for entry in wanted
        if any(is_about(entry, words) for words in total.about or [""])
        and not any(is_about(entry, words) for words in total.without)
    ]


def line(entry: LedgerEntry, language: Language) -> str:
    parts = (entry.day.isoformat(), escape(entry.item), show(entry.amount, entry.currency))
    notes = [categories.NAMES[entry.category], *([_REFUND] if entry.amount < 0 else [])]
    return f"{' · '.join(filter(None, parts))} ({', '.join(note.say(language) for note in notes)})"


def lines(entries: Sequence[LedgerEntry], language: Language) -> str:
    return "\n".join(f"- {line(entry, language)}" for entry in entries)


def summary(within: Sequence[LedgerEntry], total: Total, language: Language) -> str:
    """`within` are all the entries of the period. A word that names none of them is pointed out, and not counted as
    0."""
    entries, period = select(within, total), _period(total.period, language)
    unknown = [words for words in (*total.about, *total.without) if not any(is_about(entry, words) for entry in within)]
    note = _NOTHING_ABOUT.say(language, words=escape(", ".join(unknown))) if unknown else ""
    if not entries and (note or total.show in ("largest", "smallest")):
        return f"{period} · {note or _NO_ENTRIES.say(language)}"
    if total.show in ("largest", "smallest"):
        heading, pick = (_LARGEST, max) if total.show == "largest" else (_SMALLEST, min)
        paid = [[each for each in entries if each.currency == code and each.amount > 0] for code in totals(entries)]
        found = [pick(some, key=lambda entry: entry.amount) for some in paid if some]
        return "\n\n".join(filter(None, (f"{period} · {heading.say(language)}", lines(found, language), note)))
    if entries and total.show in AVERAGES:
        return "\n\n".join(filter(None, (_average(entries, total, language), note)))
    return "\n\n".join(filter(None, (_sum_up(entries, total, language), note)))


def _average(entries: Sequence[LedgerEntry], total: Total, language: Language) -> str:
    """Over the days that the heading shows. All time begins with the first entry."""
    first = min(entry.day for entry in entries) if total.period.first == date.min else total.period.first
    period = Period(first, total.period.last)
    (length, phrase), days = AVERAGES[total.show], (period.last - first).days + 1
    heading = _sum_up(entries, replace(total, period=period), language).partition("\n")[0]
    if days < length * Decimal("0.9"):
        return f"{heading}\n\n{_TOO_SHORT.say(language)}"
    times = max(Decimal(days) / length, Decimal(1)) if length else 0
    each = {
        code: round(value / (times or sum(entry.currency == code for entry in entries)), 2)
        for code, value in totals(entries).items()
    }
    return f"{heading} · {phrase.say(language, sums=sums_text(each))}"


def _sum_up(entries: Sequence[LedgerEntry], total: Total, language: Language) -> str:
    spent = [entry for entry in entries if entry.category != INCOME]
    sides = [_SPENT.say(language, sums=sums_text(totals(spent)))] if total.side != "earned" else []
    if total.side != "spent":
        sides.append(
            _EARNED.say(language, sums=sums_text(totals(entry for entry in entries if entry.category == INCOME)))
        )
    without = _WITHOUT.say(language, words=escape(", ".join(total.without))) if total.without else ""
    heading = " · ".join(
        filter(None, (_period(total.period, language), escape(" + ".join(total.about)), without, *sides))
    )
    if total.show == "entries":
        more = _MORE.say(language) if len(entries) > MOST_LISTED else ""
        return "\n\n".join(filter(None, (heading, lines(entries[-MOST_LISTED:], language), more)))
    parts = [f"- {categories.NAMES[name].say(language)} {sums_text(sums)}" for name, sums in by_category(spent).items()]
    return "\n".join([heading, "", *parts]) if len(parts) > 1 else heading


def sums_text(sums: dict[str, Decimal]) -> str:
    return " + ".join(show(value, currency) for currency, value in sums.items()) or "0"


def _period(period: Period, language: Language) -> str:
    if period == ALL_TIME:
        return _ALL_TIME.say(language)
    return str(period.first) if period.first == period.last else f"{period.first} – {period.last}"
