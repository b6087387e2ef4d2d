"""Dates in chat, written so that readers of every language take them the same way."""

from datetime import datetime

from yizhan.core.language import Phrase

WEEKDAYS = [
    Phrase("Monday"),
    Phrase("Tuesday"),
    Phrase("Wednesday"),
    Phrase("Thursday"),
    Phrase("Friday"),
    Phrase("Saturday"),
    Phrase("Sunday"),
]


def date_and_time(at: datetime) -> Phrase:
    return Phrase("{date} {weekday} {time}", date=f"{at:%Y-%m-%d}", weekday=WEEKDAYS[at.weekday()], time=f"{at:%H:%M}")
