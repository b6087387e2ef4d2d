"""Splits a message into clauses. No time, amount or quotation is cut in two."""

import unicodedata
from collections.abc import Callable, Iterator, Sequence
from typing import Literal, TypeVar

from yizhan.core.frozen import frozen
from yizhan.grammar.amounts import AMOUNT
from yizhan.grammar.rules import Rules
from yizhan.grammar.times import WHEN
from yizhan.grammar.tokens import Span, Text
from yizhan.grammar.words import is_courtesy

T = TypeVar("T")
Joint = Literal["", "space", "and", "comma", "colon", "stop"]

LONGEST = 1100
"""Characters. A longer message is not read."""
LONGEST_RUN = 4

_JOINT = Rules[Joint](
    ("and [then | also] | then | & | 然后 | 并且 | 还有 | 以及", "and"),
    (", | 、", "comma"),
    (":", "colon"),
    ("; | 。 | ! | ? | . | … | 另外 | 顺便", "stop"),
)
_QUOTES = {"“": "”", "「": "」", "『": "』", '"': '"', "《": "》"}
_STRENGTH: tuple[Joint, ...] = ("", "space", "and", "comma", "stop", "colon")


@frozen
class Clause:
    number: int
    span: Span
    joint: Joint
    """What parts it from the one before."""


def split(text: Text) -> list[Clause]:
    """Clauses that are only a greeting or thanks are left out."""
    clauses: list[Clause] = []
    joint: Joint = ""
    for span, following in _pieces(text):
        span = _undecorated(span)
        if span and not (is_courtesy(span) and following != "colon"):
            clauses.append(Clause(len(clauses), span, joint if clauses else ""))
            joint = ""
        joint = max(joint, following, key=_STRENGTH.index)
    return clauses


def _pieces(text: Text) -> Iterator[tuple[Span, Joint]]:
    start = at = 0
    closers = {token.word: n for n, token in enumerate(text.tokens) if token.word in _QUOTES.values()}
    while at < len(text.tokens):
        token = text[at]
        whole = max((end for symbol in (WHEN, AMOUNT) for end, _ in symbol.at(text, at)[:1]), default=0)
        if at > start and not token.glued and _is_gap(text, at):
            yield Span(text, start, at), "space"
            start = at
        if closers.get(_QUOTES.get(token.word, ""), 0) > at:
            at = next(n for n in range(at + 1, len(text.tokens)) if text[n].word == _QUOTES[token.word]) + 1
        elif whole:
            at = whole
        elif found := _joint(text, at):
            yield Span(text, start, at), found[1]
            start = at = found[0]
        else:
            at += 1
    yield Span(text, start, at), ""


def _is_gap(text: Text, at: int) -> bool:
    """Chinese is typed with a space for a comma, but also with spaces around figures and Latin words."""
    before, token = text[at - 1], text[at]
    if token.is_han:
        return not before.is_latin
    return token.is_figure and not before.is_latin and (before.is_han or before.is_figure) and bool(WHEN.at(text, at))


def _joint(text: Text, at: int) -> tuple[int, Joint] | None:
    token, following = text[at], text[at + 1]
    if token.word == "\n":
        return at + 1, "stop"
    # The marks inside example.com, https://host and "Dr. Lee" end nothing.
    inside = token.word in ".:?&" and text.said[token.start].isascii() and following.glued and text[at - 1].is_latin
    if (inside and (following.is_latin or following.word == "/")) or (
        token.word == "." and text[at - 1].word in ("dr", "mr", "mrs", "ms", "st", "prof")
    ):
        return None
    if token.word in ("-", "—") and not token.glued and not following.glued and not following.is_figure:
        return at + 1, "comma"
    return next(iter(_JOINT.at(text, at)), None)


def _undecorated(span: Span) -> Span:
    def decorates(at: int) -> bool:
        word = span.text[at].word
        return word in ("~", "-", "•") or unicodedata.category(word[0]) in ("So", "Sk", "Mn", "Cf")

    start, end = span.start, span.end
    while start < end and decorates(start):
        start += 1
    while start < end and decorates(end - 1):
        end -= 1
    return Span(span.text, start, end)


def together(clauses: Sequence[Clause]) -> Span:
    return clauses[0].span.until(clauses[-1].span.end)


def longest_run(clauses: Sequence[Clause], at: int, read: Callable[[Span], T | None]) -> tuple[int, T] | None:
    """For a request that may hold commas, such as "no, 3:30": how many clauses from `at` it takes, and what it is."""
    for count in range(min(LONGEST_RUN, len(clauses) - at), 0, -1):
        run = clauses[at : at + count]
        if run[-1].number - run[0].number == count - 1 and (found := read(together(run))) is not None:
            return count, found
    return None
