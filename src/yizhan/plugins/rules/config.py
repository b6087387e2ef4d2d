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
    """How the pattern is compared with a message."""
    pattern: Text
    """The words, or the RE2 expression, to look for."""
    reply: Text
    """Sent word for word, as plain text."""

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
    """An identity, such as `tg:666`."""
    chat: Identity | None = None
    """A chat's id, such as `tg:-100123`."""
    keyword: Text | None = None
    """Whole words."""
    until: datetime | None = None
    """When it ends: a date, or a date and time. In `timezone`, unless it has its own."""

    @model_validator(mode="after")
    def _names_one_thing(self) -> Self:
        if [self.person, self.chat, self.keyword].count(None) != 2:
            raise ValueError(Phrase("give exactly one of person, chat and keyword"))
        return self


class ScreeningSettings(Section):
    block: tuple[ListingSettings, ...] = ()
    """People, chats and keywords to ignore. A block wins over an allowance."""
    allow: tuple[ListingSettings, ...] = ()
    """People and chats to let in, and phrases that do not count as their blocked word."""
    burst: int = Field(default=30, ge=1)
    """The size of each person's token bucket: the turns that they may take at once, over all chats."""
    per_minute: float = Field(default=30, ge=0)
    """How fast the bucket refills. 0 lifts the rate limit."""
    cooldown: float = Field(default=0, ge=0)
    """Seconds between answers in one chat. A question waits, and is never dropped."""
    intents: dict[IntentName, tuple[str, ...]] = {}
    """More phrases for a built-in intent, or a new intent."""
