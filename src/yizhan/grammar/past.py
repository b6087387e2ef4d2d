"""The stretch of past time that a question names."""

from datetime import datetime, time, timedelta

from yizhan.core.frozen import frozen
from yizhan.grammar.clauses import LONGEST
from yizhan.grammar.times import times_in
from yizhan.grammar.tokens import Text


@frozen
class PastPeriod:
    since: float
    until: float
    words: str
    """As the question had them."""


def period_in(text: str, now: datetime) -> PastPeriod | None:
    """The first that is named. A date with no year is the latest such date up to `now`."""
    today = now.date()
    for found in times_in(Text(text[:LONGEST], now).whole):
        # "Recently" and "at Christmas" are too loose to rank by.
        loose = found.value.festival or found.span.words in ("recently", "lately", "recent", "最近")
        days = found.value.past(today) if found.value.names_day and not loose else None
        if days and days.first <= today:
            since, until = (datetime.combine(day, time(), now.tzinfo) for day in (days.first, days.last + timedelta(1)))
            return PastPeriod(since.timestamp(), until.timestamp(), found.span.said)
    return None
