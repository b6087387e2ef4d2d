"""Finds the message that an English text was made from.

Traces, dead letters and the like are stored in English, which logs, exports and older rows share. Matching that text
against the catalogue's keys gives the key and its slots back, so it can be shown in any language later.
"""

import ast
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from string import Formatter

CONTEXT = " ## "
"""In a key, what follows it tells two meanings of one English text apart."""
NESTED = "phrase"
"""`{reason:phrase}` marks a slot that holds another message. Any other slot is left as it is."""

_SENTENCE_END = re.compile(r"(?<=[.?!]) |\n")
_MOST_SENTENCES, _DEEPEST, _INDEXED = 10, 4, 3


class Written(str):
    """A slot's value as it was written out, which no format changes again."""

    def __format__(self, _: str) -> str:
        return str(self)


@dataclass(frozen=True)
class Found:
    key: str
    slots: Mapping[str, object]
    known: int
    """How many of the text's characters the catalogue accounts for."""


@dataclass(frozen=True)
class _Template:
    key: str
    words: tuple[str, ...]
    """What stands before, between and after the slots."""
    slots: tuple[tuple[str, str, str | None], ...]
    counts: Mapping[str, int]

    def values(self, text: str) -> list[str] | None:
        first, *middle, last = self.words
        if not (text.startswith(first) and text.endswith(last)):
            return None
        rest, values = text[len(first) : len(text) - len(last)], []
        for between in middle:
            value, found, rest = rest.partition(between)
            if not found:
                return None
            values.append(value)
        return [*values, rest]


def _templates(key: str) -> Iterator[_Template]:
    """One for each choice of plural forms."""
    parsed = list(Formatter().parse(key.partition(CONTEXT)[0]))
    counted = sorted({name for _, name, spec, _ in parsed if name and spec and "|" in spec})
    for choice in product((1, 2), repeat=len(counted)):
        counts, words, slots = dict(zip(counted, choice, strict=True)), [""], []
        for literal, name, spec, conversion in parsed:
            words[-1] += literal
            if name and spec and "|" in spec:
                words[-1] += spec.split("|")[counts[name] - 1]
            elif name:
                slots.append((name, spec or "", conversion))
                words.append("")
        # One that is nearly all slots would match anything.
        telling = sum(map(str.isalpha, "".join(words))) > _INDEXED or any(spec == NESTED for _, spec, _ in slots)
        if slots and telling and all(words[1:-1]):
            yield _Template(key, tuple(words), tuple(slots), counts)


class Finder:
    def __init__(self, keys: Mapping[str, str]) -> None:
        self._whole = {key.partition(CONTEXT)[0]: key for key in sorted(keys, reverse=True)}
        self._by_start: dict[str, list[_Template]] = {}
        for key in keys:
            try:
                for template in _templates(key) if "{" in key else ():
                    start = template.words[0][:_INDEXED]
                    self._by_start.setdefault(start if len(start) == _INDEXED else "", []).append(template)
            except ValueError:
                continue  # Its braces are not slots.

    def find(self, text: str, depth: int = 0) -> Found:
        """The reading that accounts for most of the text, which may be several messages in a row."""
        ends = [each.start() for each in _SENTENCE_END.finditer(text)][:_MOST_SENTENCES]
        best: dict[int, Found] = {}
        for start in reversed([0, *(end + 1 for end in ends)]):
            readings = [self._one(text[start:], depth)]
            for end in (end for end in ends if end >= start):
                first, second = self._one(text[start:end], depth), best[end + 1]
                key = "{first} {second}" if text[end] == " " else "{first}\n{second}"
                readings.append(Found(key, {"first": first, "second": second}, first.known + second.known))
            best[start] = max(readings, key=lambda each: each.known)
        return best[0]

    def _one(self, text: str, depth: int) -> Found:
        if text in self._whole:
            return Found(self._whole[text], {}, len(text))
        readings = [Found("{text}", {"text": text}, 0)]
        for template in (*self._by_start.get(text[:_INDEXED], ()), *self._by_start.get("", ())):
            if (values := template.values(text)) and (found := self._filled(template, values, depth)):
                readings.append(found)
        return max(readings, key=lambda each: each.known)

    def _filled(self, template: _Template, values: list[str], depth: int) -> Found | None:
        slots: dict[str, object] = dict(template.counts)
        known = sum(map(len, template.words))
        for (name, spec, conversion), value in zip(template.slots, values, strict=True):
            if spec == NESTED and depth < _DEEPEST:
                slots[name] = inner = (self._one if depth else self.find)(value, depth + 1)
                known += inner.known
            elif conversion == "r":
                try:
                    slots[name] = ast.literal_eval(value)
                except (ValueError, SyntaxError, TypeError):
                    return None
            else:
                slots[name] = Written(value)
        return Found(template.key, slots, known)
