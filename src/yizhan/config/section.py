"""What every section of the config has in common."""

from collections.abc import Sequence
from types import NoneType
from typing import Annotated, Any, get_args
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, model_validator

from yizhan.core.catalogues import languages
from yizhan.core.language import Phrase
from yizhan.core.validation import explained


class Written(dict[str, Any]):
    """A map from config.yaml, less its keys that have no value."""

    nulls: Sequence[str] = ()


class Section(BaseModel):
    # Building validators on first use keeps sections that nobody configures out of start-up time.
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _null_switches_off(cls, values: Any) -> Any:
        """A key with no value takes its default, unless None is one of its values, as "for ever" or "never" are."""
        fields = cls.model_fields
        nulls = [
            key
            for key in getattr(values, "nulls", ())
            if key in fields and NoneType in get_args(fields[key].annotation)
        ]
        return {**values, **dict.fromkeys(nulls)} if nulls else values


def _url(url: str) -> str:
    parts = urlsplit(url.strip())
    if parts.scheme not in ("http", "https", "ws", "wss") or not parts.hostname:
        raise ValueError(Phrase("write a full address, such as https://example.com"))
    return url.strip().rstrip("/")


def _identity(identity: str) -> str:
    channel, _, user = identity.partition(":")
    if not channel or not user:
        raise ValueError(Phrase('write it as "<channel id>:<platform id>", such as "tg:42"'))
    return identity


def _language(language: str) -> str:
    if language not in languages():
        raise ValueError(Phrase("choose one of: {expected}", expected=", ".join(languages())))
    return language


KnownLanguage = Annotated[str, AfterValidator(_language)]
Url = Annotated[str, AfterValidator(_url)]
Identity = Annotated[str, AfterValidator(_identity)]
_NAME = Phrase("use up to 40 of the letters a to z, digits, - and _, beginning with a letter or a digit")
Name = Annotated[str, StringConstraints(pattern=explained(r"^[A-Za-z0-9][A-Za-z0-9_-]{0,39}$", _NAME))]
