"""What Yizhan says without a model, and in which language."""

import gettext
import logging
import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import cache
from string import Formatter
from typing import Annotated, Any, TypeAlias

from yizhan.core.catalogues import ENGLISH, catalogue, finder
from yizhan.core.cldr import cldr
from yizhan.core.stored_text import AS_IT_IS, CONTEXT, NESTED, Found

log = logging.getLogger(__name__)

Language: TypeAlias = str
"""The name of a catalogue, such as `zh` or `pt-BR`."""

request_language: ContextVar[Language] = ContextVar("request_language", default=ENGLISH)
"""Of the HTTP request that is being answered."""

TOLD_APART = (ENGLISH, "zh")
"""The languages that are known by their script."""

_HAN = re.compile(r"[\u3400-\u9fff]")
_WORD = re.compile(r"[A-Za-z]{2,}")
_COMMAND = re.compile(r"^\s*/\w+")


def language_of(text: str, default: Language) -> Language:
    """Chinese borrows English terms far more often than the reverse, so a few characters outweigh a few words."""
    text = _COMMAND.sub("", text)
    han, words = len(_HAN.findall(text)), len(_WORD.findall(text))
    if han and han >= words - 1:
        return default if default.startswith(("zh", "ja")) else "zh"
    return "en" if words > 1 and default in TOLD_APART else default


def reply_language(text: str, last: Language | None, configured: Language) -> Language:
    """Where a third language is configured, it is what people write when they do not write Chinese."""
    found = language_of(text, last if last and last in TOLD_APART else configured)
    return configured if found == ENGLISH and configured not in TOLD_APART else found


class Phrase:
    """Something Yizhan says: English with `{name}` slots, which is also its key in the catalogues.

    A slot may hold another Phrase. `{count:day|days}` gives the plural form that suits `count`. `context` tells two
    meanings of one text apart. `Phrase(row.error)` finds a message again from the English that was stored.

    In chat it is Markdown, so pass people's text through `markdown.escape` first. In a route's response it becomes a
    string in the request's language.
    """

    __slots__ = ("context", "slots", "text")

    def __init__(self, text: str, /, *, context: str = "", **slots: object) -> None:
        self.text, self.context = text, context
        self.slots: Mapping[str, object] = slots

    @property
    def key(self) -> str:
        return f"{self.text}{CONTEXT}{self.context}" if self.context else self.text

    def say(self, language: Language, /, **slots: object) -> str:
        slots = {**self.slots, **slots}
        if language != ENGLISH and not slots and self.key not in catalogue(language):
            return _stored(self.text, self.context, language)
        return _said(self.key, self.text, slots, language)

    def filled(self, **slots: object) -> "Phrase":
        phrase = Phrase(self.text, context=self.context)
        phrase.slots = {**self.slots, **slots}
        return phrase

    @property
    def en(self) -> str:
        """As it is stored, logged and shown to a model."""
        return self.say(ENGLISH)

    def __str__(self) -> str:
        return self.en

    def __repr__(self) -> str:
        return f"Phrase({self.en!r})"

    def __bool__(self) -> bool:
        return bool(self.text)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Phrase) and (self.key, self.slots) == (other.key, other.slots)

    def __hash__(self) -> int:
        return hash(self.key)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from pydantic_core import core_schema as schema

        said = schema.plain_serializer_function_ser_schema(
            lambda phrase: phrase.say(request_language.get()), return_schema=schema.str_schema()
        )
        return schema.json_or_python_schema(schema.str_schema(), schema.is_instance_schema(cls), serialization=said)


class _InRequestLanguage:
    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from pydantic_core import core_schema as schema

        said = schema.plain_serializer_function_ser_schema(
            lambda text: Phrase(text).say(request_language.get()), return_schema=schema.str_schema()
        )
        return schema.str_schema(serialization=said)


StoredText: TypeAlias = Annotated[str, _InRequestLanguage]
"""A message that is kept or passed on in English. A route's response gives it in the request's language."""


def verbatim(text: str) -> Phrase:
    """The same in every language."""
    return Phrase(AS_IT_IS, text=text)


def lines(*phrases: Phrase) -> Phrase:
    slots = {f"line{n}": each for n, each in enumerate(phrases)}
    return Phrase("\n".join(f"{{{name}}}" for name in slots)).filled(**slots)


def sentences(*phrases: Phrase) -> Phrase:
    """One after another, with the space that the language puts between sentences."""
    first = Phrase("")
    for each in filter(None, phrases):
        first = Phrase("{first} {second}").filled(first=first, second=each) if first else each
    return first


def _said(key: str, english: str, slots: Mapping[str, object], language: Language) -> str:
    values = dict(slots)
    for name, slot in slots.items():
        if isinstance(slot, Found):
            values[name] = _said(slot.key, slot.key.partition(CONTEXT)[0], slot.slots, language)
        elif isinstance(slot, Phrase):
            values[name] = slot.say(language)
        elif f"{{{name}:{NESTED}}}" in key:
            values[name] = Phrase(str(slot)).say(language)
    if language != ENGLISH and (translated := catalogue(language).get(key)):
        try:
            return _Filler(language).fill(translated, values)
        except (LookupError, ValueError, TypeError, AttributeError) as error:
            log.warning("The %s translation of %r has a wrong slot: %r", language, key, error)
    return _Filler(ENGLISH).fill(english, values)


def _stored(text: str, context: str, language: Language) -> str:
    found = finder(language, context).find(text)
    return _said(found.key, found.key.partition(CONTEXT)[0], found.slots, language) if found.known else text


class _Filler(Formatter):
    def __init__(self, language: Language) -> None:
        self.language = language

    def fill(self, text: str, values: Mapping[str, object]) -> str:
        # Without slots, braces are somebody's own.
        return self.vformat(text, (), values) if values else text

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            count = value if isinstance(value, int | float) else float(re.sub(r"[^0-9.]", "", str(value)) or 0)
            return _plural(format_spec.split("|"), count, self.language)
        return format(value, "" if format_spec == NESTED else format_spec)


@cache
def _plural_rule(language: Language) -> Callable[[int], int]:
    """A language that Unicode has no data for follows English."""
    return gettext.c2py(cldr("plurals").get(language.partition("-")[0], "n != 1"))


def _plural(forms: list[str], count: float, language: Language) -> str:
    """`forms` has one for each of the language's plural categories, in Unicode's order."""
    if language == ENGLISH:
        return forms[count != 1]
    return forms[min(_plural_rule(language)(int(abs(count))), len(forms) - 1) if count % 1 == 0 else -1]
