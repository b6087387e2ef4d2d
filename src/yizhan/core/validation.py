"""What a validator found, in plain words: no pattern, no name of a type, and never the input, which may be a secret."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from yizhan.core.errors import Problem
from yizhan.core.language import Phrase, sentences

Mistake = tuple[Sequence[str | int], Phrase]
"""Where it is, and a clause that says what is wrong."""

_REQUIRED = Phrase("this cannot be empty")
_NUMBER, _WHOLE = Phrase("write a number"), Phrase("write a whole number")
_BY_KIND = {
    "missing": _REQUIRED,
    "extra_forbidden": Phrase("there is no such key"),
    "string_too_short": Phrase("write at least {min_length} {min_length:character|characters}"),
    "string_too_long": Phrase("write at most {max_length:,} characters"),
    "too_short": Phrase("give at least {min_length}"),
    "too_long": Phrase("give at most {max_length:,}"),
    "greater_than": Phrase("this must be more than {gt}"),
    "greater_than_equal": Phrase("this must be at least {ge}"),
    "less_than": Phrase("this must be less than {lt}"),
    "less_than_equal": Phrase("this must be at most {le}"),
    "literal_error": Phrase("choose one of: {expected}"),
    "enum": Phrase("choose one of: {expected}"),
    "finite_number": _NUMBER,
    "json_invalid": Phrase("this is not JSON"),
}
_MAP, _LIST = Phrase("this must hold keys and their values"), Phrase("this must be a list")
_BY_TYPE = {
    "int": _WHOLE,
    "float": _NUMBER,
    "decimal": _NUMBER,
    "bool": Phrase("write true or false"),
    "string": Phrase("this must be text"),
    "date": Phrase("write a date, such as 2027-01-31"),
    "datetime": Phrase("write a date and a time, such as 2027-01-31 09:00"),
    "time": Phrase("write a time of day, such as 09:00"),
    "url": Phrase("write a full address, such as https://example.com"),
    **dict.fromkeys(("list", "tuple", "set", "frozen"), _LIST),
    **dict.fromkeys(("dict", "model", "dataclass", "mapping"), _MAP),
}
_BY_PATTERN = {r"\S": _REQUIRED}
_OTHER = Phrase("this is not written in a way that can be used")


def explained(pattern: str, advice: Phrase) -> str:
    """A field's pattern, with what to tell someone whose text does not match it."""
    _BY_PATTERN[pattern] = advice
    return pattern


def in_plain_words(error: Mapping[str, Any]) -> Phrase:
    """For one of the `errors()` of pydantic."""
    kind, details = error["type"], dict(error.get("ctx", {}))
    if kind in ("value_error", "assertion_error"):
        said = next(iter(details["error"].args), "") if isinstance(details.get("error"), Exception) else error["msg"]
        return said if isinstance(said, Phrase) else Phrase(str(said).removesuffix("."))
    if kind == "string_pattern_mismatch":
        return _BY_PATTERN.get(details["pattern"], _OTHER)
    if kind in ("string_too_short", "too_short") and details["min_length"] == 1:
        return _REQUIRED
    if "expected" in details:
        details["expected"] = str(details["expected"]).replace("' or ", "', ").replace("'", "")
    if kind in _BY_KIND:
        numbers = {name: f"{value:.15g}" for name, value in details.items() if isinstance(value, float)}
        return _BY_KIND[kind].filled(**details | numbers)
    return _BY_TYPE.get(kind.partition("_")[0], _OTHER)


def mistakes_in(errors: Iterable[Mapping[str, Any]]) -> list[Mistake]:
    """One for each input. Pydantic reports a value once for each type that it might have had, under the type's name."""
    found: dict[tuple[str | int, ...], Phrase] = {}
    for error in errors:
        found.setdefault(tuple(step for step in error["loc"] if not _names_a_type(step)), in_plain_words(error))
    return list(found.items())


def _names_a_type(step: str | int) -> bool:
    return isinstance(step, str) and (
        step in ("str", "int", "float", "bool") or "[" in step or step.startswith("constrained-")
    )


def dotted(place: Sequence[str | int]) -> str:
    return ".".join(map(str, place))


def refusal_of(mistakes: Sequence[Mistake], *, next_step: str | Phrase = "", within: Sequence[str] = ()) -> Problem:
    """Tells every mistake, and puts each by its field, in the part of the request that `within` names."""
    problem = Problem(sentences(*(as_sentence(*each) for each in mistakes)), next_step=next_step)
    problem.fields = {dotted([*within, *place]): as_sentence((), what) for place, what in mistakes if place}
    return problem


def as_sentence(place: Sequence[str | int], what: Phrase) -> Phrase:
    if place:
        return Phrase("{key}: {reason:phrase}.", key=dotted(place), reason=what)
    return Phrase("{reason:phrase}.", reason=what)
