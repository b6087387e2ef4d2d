"""`rules` and `screening`."""

from datetime import datetime
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, RootModel, StringConstraints, model_validator

from yizhan.config.section import Identity
from yizhan.core.validation import explained
from yizhan.plugin import Phrase, Section

Match = Literal["exact", "contains", "fuzzy", "regex"]
IntentName = Annotated[
    str,
    StringConstraints(
        pattern=explained(
            r"^(social|action|domain)\.\w+$", Phrase("begin it with social, action or domain, as in domain.refunds")
        )
    ),
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


def compile_pattern(pattern: str) -> Any:
    """With RE2, whose time is linear in the text whatever the pattern. Raises ValueError."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.log_errors = False, False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(
            Phrase(
                "the pattern is not a regular expression that RE2 reads ({reason:phrase}): correct it, without "
                "look-arounds or back-references",
                reason=cause,
            )
        ) from None


class RuleSettings(Section):
    match: Match = "contains"
    pattern: Text
    reply: Text

    @model_validator(mode="after")
    def _compiles(self) -> Self:
        if self.match == "regex":
            compile_pattern(self.pattern)
        return self


class Rules(RootModel[tuple[RuleSettings, ...]]):
    model_config = ConfigDict(defer_build=True, hide_input_in_errors=True)
    root: tuple[RuleSettings, ...] = ()


class ListingSettings(Section):
    person: Identity | None = None
    chat: Identity | None = None
    keyword: Text | None = None
    until: datetime | None = None
    """In the config's time zone, unless it has its own."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if [self.person, self.chat, self.keyword].count(None) != 2:
            raise ValueError(Phrase("give exactly one of person, chat and keyword"))
        return self


class ScreeningSettings(Section):
    block: tuple[ListingSettings, ...] = ()
    allow: tuple[ListingSettings, ...] = ()
    burst: int = Field(default=30, ge=1)
    per_minute: float = Field(default=30, ge=0)
    """A person's turns, once their burst is used. 0 lifts the limit."""
    cooldown: float = Field(default=0, ge=0)
    """Seconds between answers in one chat."""
    intents: dict[IntentName, tuple[str, ...]] = {}
    """More phrases for a built-in intent, or a new intent."""
