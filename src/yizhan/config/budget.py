"""`budget`: daily caps on model calls."""

from typing import Self

from pydantic import Field, model_validator

from yizhan.config.section import Section
from yizhan.core.language import Phrase


class Cap(Section):
    tokens: int | None = Field(default=None, ge=0)
    cost: float | None = Field(default=None, ge=0)
    """In the currency of the models' `price`."""

    @model_validator(mode="after")
    def _caps_something(self) -> Self:
        if self.tokens is None and self.cost is None:
            raise ValueError(Phrase("give tokens, cost or both"))
        return self


class BudgetSettings(Section):
    total: Cap | None = None
    chat: Cap | None = None
    person: Cap | None = None
    answer_tokens: int = Field(default=4096, ge=1)
    """The longest answer while there is a cap: what a call may cost has to be known before it is made."""

    @property
    def caps(self) -> list[Cap]:
        return [cap for cap in (self.total, self.chat, self.person) if cap is not None]
