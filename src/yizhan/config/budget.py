"""`budget`: daily caps on model calls."""

from typing import Self

from pydantic import Field, model_validator

from yizhan.config.section import Section
from yizhan.core.language import Phrase


class Cap(Section):
    tokens: int | None = Field(default=None, ge=0)
    """Tokens a day, prompts and answers together."""
    cost: float | None = Field(default=None, ge=0)
    """Cost a day, in the currency of the models' `price`."""

    @model_validator(mode="after")
    def _caps_something(self) -> Self:
        if self.tokens is None and self.cost is None:
            raise ValueError(Phrase("give tokens, cost or both"))
        return self


class BudgetSettings(Section):
    total: Cap | None = None
    """The daily cap on all model calls of a space."""
    chat: Cap | None = None
    """The daily cap on each chat, with the background work done for it."""
    person: Cap | None = None
    """The daily cap on each person, owners too, across their chats and linked accounts."""
    answer_tokens: int = Field(default=4096, ge=1)
    """The longest answer while there is a cap. Raise it for a model that reasons at length."""

    @property
    def caps(self) -> list[Cap]:
        return [cap for cap in (self.total, self.chat, self.person) if cap is not None]
