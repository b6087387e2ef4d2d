"""A month in a query."""

from datetime import date, datetime
from typing import Annotated

from fastapi import Query

from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.core.validation import explained
from yizhan.grammar.dates import Period, month_of

Month = Annotated[
    str,
    Query(
        pattern=explained(r"^((19[7-9][0-9]|2[0-9]{3})-(0[1-9]|1[0-2]))?$", Phrase("write a month, such as 2027-03")),
        description="Such as 2026-03. The default is this month.",
    ),
]


def resolve_month(month: str, person: Person, now: float) -> Period:
    return month_of(date.fromisoformat(f"{month}-01") if month else today_of(person, now))


def today_of(person: Person, now: float) -> date:
    return datetime.fromtimestamp(now, person.timezone).date()
