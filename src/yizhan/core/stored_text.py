"""Finds the message that an English text was made from.

Traces, dead letters and the like are stored in English, which logs, exports and older rows share. Matching that text
against the catalogue's keys gives the key and its slots back, so it can be shown in any language later.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import product
from string import Formatter

from yizhan.core.frozen import frozen

CONTEXT = " ## "
"""In a key, what follows it tells two meanings of one English text apart."""
NESTED = "phrase"
"""`{reason:phrase}` marks a slot that holds another message. Any other slot is left as it is."""

AS_IT_IS = "{text}"

_SENTENCE_END = re.compile(r"(?<=[.?!]) |\n")
_LONGEST = 3000
_MOST_SENTENCES = 10
_DEEPEST = 4
_INDEXED = 3
"""How many of a text's first characters choose the keys that it is compared with."""
_REMEMBERED = 256


class Written(str):
    """A slot's value as it was written out, which no format changes again."""

    def __format__(self, _: str) -> str:
        return str(self)


@frozen
class Found:
    key: str
    slots: Mapping[str, object]
    known: int
    """How many of the text's characters the catalogue accounts for."""


@frozen
class _Template:
    key: str
    words: tuple[str, ...]
    """What stands before, between and after the slots."""
    slots: tuple[tuple[str, str, str | None], ...]
    counts: Mapping[str, int]
    telling: bool
    """Otherwise it is nearly all slots and would match anything, so a message must be found in one of them."""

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
        telling = sum(map(str.isalpha, "".join(words))) > _INDEXED
        if slots and any(words) and all(words[1:-1]) and (telling or any(spec == NESTED for _, spec, _ in slots)):
            yield _Template(key, tuple(words), tuple(slots), counts, telling)


class Finder:
    def __init__(self, keys: Sequence[str]) -> None:
        self._whole = {key.partition(CONTEXT)[0]: key for key in keys}
        self._one = lru_cache(maxsize=_REMEMBERED)(self._read)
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
        if len(text) > _LONGEST:
            return Found(AS_IT_IS, {"text": text}, 0)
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

    def _read(self, text: str, depth: int) -> Found:
        if text in self._whole:
            return Found(self._whole[text], {}, len(text))
        readings = [Found(AS_IT_IS, {"text": text}, 0)]
        for template in (*self._by_start.get(text[:_INDEXED], ()), *self._by_start.get("", ())):
            if (values := template.values(text)) and (found := self._filled(template, values, depth)):
                readings.append(found)
        return max(readings, key=lambda each: each.known)

    def _filled(self, template: _Template, values: list[str], depth: int) -> Found | None:
        slots: dict[str, object] = dict(template.counts)
        known = own = sum(map(len, template.words))
        for (name, spec, conversion), value in zip(template.slots, values, strict=True):
            if spec == NESTED and depth < _DEEPEST:
                slots[name] = inner = self.find(value, depth + 1)
                known += inner.known
            elif conversion == "r":
                try:
                    slots[name] = ast.literal_eval(value)
                except (ValueError, SyntaxError, TypeError):
                    return None
            else:
                slots[name] = Written(value)
        return Found(template.key, slots, known) if template.telling or known > own else None
