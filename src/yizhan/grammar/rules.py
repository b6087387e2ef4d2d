"""The notation that the grammar is written in, and its matcher.

    a b        one after the other; Chinese needs no spaces    (a | b)     one of them
    [a | b]    one of them, or nothing                         {a | b}     any of them, up to six times
    <name>     a symbol, whose value the builder is given      <x:name>    the same, given as `x`
    <words>    free text within a clause, given as a Span      <text>      free text, marks and all

A rule advances a set of places, and keeps one way of reaching each. So it never backtracks, and its work grows in step
with the text.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import cached_property
from typing import Any, Generic, TypeVar

from yizhan.core.frozen import frozen
from yizhan.grammar.tokens import Span, Text, tokenize

T = TypeVar("T")
Keys = frozenset[str] | None
"""The tokens that something can begin with. None is any."""

MOST_REPEATS = 6
CLAUSE_MARKS = frozenset(",;:!?。\n")


@frozen
class Found(Generic[T]):
    span: Span
    value: T


class Symbol(Generic[T]):
    """Something that can be read at a place in a text."""

    first: Keys = None

    def _read(self, text: Text, at: int) -> Iterator[tuple[int, T]]:
        raise NotImplementedError

    def at(self, text: Text, at: int) -> Sequence[tuple[int, T]]:
        """Each place where it can end, with its value. The longest comes first."""
        if at >= len(text.tokens) or (self.first is not None and text.tokens[at].key not in self.first):
            return ()
        if (self, at) not in text.memo:
            ends: dict[int, T] = {}
            for end, value in self._read(text, at):
                ends.setdefault(end, value)
            text.memo[self, at] = sorted(ends.items(), key=lambda pair: -pair[0])
        found: list[tuple[int, T]] = text.memo[self, at]
        return found

    def opening(self, span: Span) -> Found[T] | None:
        """The longest that the span begins with."""
        ends = self.at(span.text, span.start)
        return next((Found(span.until(end), value) for end, value in ends if span.start < end <= span.end), None)

    def closing(self, span: Span, longest: int = 12) -> Found[T] | None:
        for start in range(max(span.start, span.end - longest), span.end):
            if (value := self.whole(span.since(start))) is not None:
                return Found(span.since(start), value)
        return None

    def whole(self, span: Span) -> T | None:
        return next((value for end, value in self.at(span.text, span.start) if end == span.end), None)

    def scan(self, span: Span) -> list[Found[T]]:
        """From left to right, the longest at each place."""
        found, at = [], span.start
        while at < span.end:
            if one := self.opening(span.since(at)):
                found.append(one)
            at = one.span.end if one else at + 1
        return found

    def after(self, span: Span) -> Span:
        """The span without any of these at its start."""
        while found := self.opening(span):
            span = span.since(found.span.end)
        return span

    def before(self, span: Span) -> Span:
        """The span without any of these at its end."""
        while found := self.closing(span):
            span = span.until(found.span.start)
        return span


class Terminal(Symbol[T]):
    """A symbol that is read by a function."""

    def __init__(self, read: Callable[[Text, int], Iterator[tuple[int, T]]], first: Keys = None) -> None:
        self._function, self.first = read, first

    def _read(self, text: Text, at: int) -> Iterator[tuple[int, T]]:
        return self._function(text, at)


class Match:
    """What a builder is given: each symbol's value by its name, and None for one that was left out."""

    def __init__(self, span: Span, values: Mapping[str, Any]) -> None:
        self.span, self._values = span, values

    def __getattr__(self, name: str) -> Any:
        return self._values.get(name)

    @property
    def today(self) -> date:
        return self.span.text.now.date()


Places = dict[int, dict[str, Any]]


@frozen
class _Slot:
    name: str
    symbol: Symbol[Any] | None
    """None for free text."""
    stops: frozenset[str] = frozenset()


@frozen
class _Choice:
    branches: tuple[tuple["_Node", ...], ...]
    optional: bool = False
    most: int = 1

    @cached_property
    def firsts(self) -> list[Keys]:
        return [None if _may_be_empty(branch) else _first(branch) for branch in self.branches]

    @cached_property
    def first(self) -> Keys:
        return _union(self.firsts)

    @cached_property
    def _by_key(self) -> dict[str | None, list[int]]:
        """Under None are the branches that can begin with anything."""
        numbers: dict[str | None, list[int]] = {}
        for number, first in enumerate(self.firsts):
            for key in (None,) if first is None else first:
                numbers.setdefault(key, []).append(number)
        return numbers

    def beginning_with(self, keys: set[str]) -> list[tuple["_Node", ...]]:
        """The branches that can, in their order."""
        numbers = {number for key in (None, *keys) for number in self._by_key.get(key, ())}
        return [self.branches[number] for number in sorted(numbers)]


_Node = str | _Slot | _Choice


class Rules(Symbol[T]):
    """Pairs of notation and value. A value that is a function is called with the match, and may refuse with None."""

    def __init__(self, *rules: tuple[str, Callable[[Match], T | None] | T], **symbols: Symbol[Any]) -> None:
        self._rules, self._symbols = rules, symbols

    @cached_property
    def _parsed(self) -> list[_Choice]:
        pieces = (re.findall(r"<[\w:]+>|[][(){}|]|[^][(){}|<]+", notation) for notation, _ in self._rules)
        return [_Choice(_parse(iter(each), self._symbols)) for each in pieces]

    @cached_property
    def first(self) -> Keys:  # type: ignore[override]
        return _union([_first((rule,)) for rule in self._parsed])

    def _read(self, text: Text, at: int) -> Iterator[tuple[int, T]]:
        return self._matches(text.whole.since(at), to_the_end=False)

    def parse(self, span: Span) -> T | None:
        """By the first rule that covers the whole span. Rules with free text are used only through this."""
        return next((value for _, value in self._matches(span, to_the_end=True)), None) if span else None

    def _matches(self, span: Span, *, to_the_end: bool) -> Iterator[tuple[int, T]]:
        key = span.text[span.start].key
        for rule, (_, build) in zip(self._parsed, self._rules, strict=True):
            if rule.first is not None and key not in rule.first:
                continue
            for end, values in _choose(rule, span, {span.start: {}}).items():
                if end == span.end or not to_the_end:
                    value = build(Match(span.until(end), values)) if callable(build) else build
                    if value is not None:
                        yield end, value


def phrases(notation: str, **symbols: Symbol[Any]) -> Rules[bool]:
    """A class of words with no value of their own."""
    return Rules((notation, True), **symbols)


def _parse(pieces: Iterator[str], symbols: Mapping[str, Symbol[Any]]) -> tuple[tuple[_Node, ...], ...]:
    branches: list[list[_Node]] = [[]]
    for piece in pieces:
        if piece in (")", "]", "}"):
            break
        if piece == "|":
            branches.append([])
        elif piece in ("(", "[", "{"):
            branches[-1].append(_Choice(_parse(pieces, symbols), piece != "(", MOST_REPEATS if piece == "{" else 1))
        elif piece.startswith("<"):
            alias, _, name = piece[1:-1].rpartition(":")
            symbol = None if name in ("words", "text") else symbols[name]
            branches[-1].append(_Slot(alias or name, symbol, CLAUSE_MARKS if name == "words" else frozenset()))
        else:
            branches[-1] += [token.word for token in tokenize(piece.replace("\n", " "))]
    return tuple(map(tuple, branches))


def _union(sets: Sequence[Keys]) -> Keys:
    return None if None in sets else frozenset().union(*filter(None, sets))


def _may_be_empty(nodes: Sequence[_Node]) -> bool:
    return all(isinstance(n, _Choice) and (n.optional or any(map(_may_be_empty, n.branches))) for n in nodes)


def _first(nodes: Sequence[_Node]) -> Keys:
    sets: list[Keys] = []
    for node in nodes:
        if isinstance(node, str):
            sets.append(frozenset({tokenize(node)[0].key}))
        elif isinstance(node, _Slot):
            sets.append(node.symbol.first if node.symbol else None)
        else:
            sets += map(_first, node.branches)
        if not _may_be_empty([node]):
            break
    return _union(sets)


def _advance(nodes: Sequence[_Node], span: Span, places: Places) -> Places:
    for node in nodes:
        if isinstance(node, str):
            places = {at + 1: got for at, got in places.items() if at < span.end and span.text[at].word == node}
        elif isinstance(node, _Choice):
            places = _choose(node, span, places)
        else:
            places = _fill(node, node.symbol, span, places) if node.symbol else _free(node, span, places)
        if not places:
            break
    return places


def _choose(choice: _Choice, span: Span, places: Places) -> Places:
    """Of two ways to one place, the one that took more of this choice is kept."""
    reached = dict(places) if choice.optional else {}
    for _ in range(choice.most):
        keys = {span.text[at].key for at in places}
        if choice.first is not None and keys.isdisjoint(choice.first):
            break
        step: Places = {}
        for branch in choice.beginning_with(keys):
            step = _advance(branch, span, places) | step
        reached |= step
        if not (places := step):
            break
    return reached


def _fill(slot: _Slot, symbol: Symbol[Any], span: Span, places: Places) -> Places:
    reached: Places = {}
    for at in sorted(places):
        for end, value in symbol.at(span.text, at):
            if end <= span.end and end not in reached:
                reached[end] = places[at] | {slot.name: value}
    return reached


def _free(slot: _Slot, span: Span, places: Places) -> Places:
    """Free text begins as late as it can, so that it holds none of the words before it."""
    reached: Places = {}
    start = None
    for at in range(min(places), span.end):
        start = None if span.text[at].word in slot.stops else at if at in places else start
        if start is not None:
            reached[at + 1] = places[start] | {slot.name: Span(span.text, start, at + 1)}
    return reached
