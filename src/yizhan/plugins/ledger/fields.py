"""An entry's day and currency, as a form or a model gives them."""

from datetime import date
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from yizhan.grammar.amounts import currency_code
from yizhan.plugin import Phrase
from yizhan.plugins.ledger.requests import YEARS


def _likely(day: date) -> date:
    if day.year not in YEARS:
        raise ValueError(Phrase("give a year from {first} to {last}", first=YEARS[0], last=YEARS[-1]))
    return day


Day = Annotated[date, AfterValidator(_likely)]
AS_CODE = BeforeValidator(lambda name: currency_code(name.strip()) if isinstance(name, str) else name)
