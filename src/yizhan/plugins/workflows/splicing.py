"""Makes a YAML or JSON text say something else, and leaves every character that need not change.

A library's writer would lay out the whole file anew, so only the values that differ are written, in their places.
"""

import json
import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.plugins.workflows.spans import Entry, Span, json_spans, yaml_spans

Splice = tuple[int, int, str]
"""Where a stretch of the text starts and ends, and what takes its place."""
Item = tuple[str | None, Any]
"""A key, or None in a list, and its value."""

LONGEST_LINE = 80
_PLAIN = re.compile(r"[^\W\d](?:[\w ./()>-]|[^\x00-\xff])*(?<! )")
_KEYWORDS = frozenset({"true", "false", "null", "yes", "no", "on", "off", "y", "n"})


def spliced(text: str, old: Any, new: Any, *, is_json: bool, quoted: bool = False) -> str:
    """`old` is what the text says. Anchors can spoil the result, so read it back. `quoted` writes no `|` texts."""
    splicer = _Splicer(text, is_json, quoted)
    top = json_spans(text) if is_json else yaml_spans(text)
    pieces, at = [], 0
    for start, end, put in sorted(splicer.collection(top, old, new), key=lambda splice: splice[:2]):
        pieces += [text[at:start], put]
        at = max(at, end)
    return "".join([*pieces, text[at:]])


def same(one: Any, other: Any) -> bool:
    """Unlike `==`, it tells true from 1."""
    return json.dumps(one, sort_keys=True) == json.dumps(other, sort_keys=True)


@frozen
class _Splicer:
    text: str
    is_json: bool
    quoted: bool

    def collection(self, span: Span, old: Any, new: Any) -> Iterator[Splice]:
        pairs = list(_aligned(span, old, new))
        for entry, before, item in pairs:
            if entry and item:
                if item[0] is not None and item[0] != entry.key:
                    yield entry.start, entry.key_end, self._inline(item[0])
                yield from self._value(entry, before, item[1], in_block=span.block)
        changes = [(entry, item) for entry, _, item in pairs]
        yield from self._block_entries(span, changes) if span.block else self._flow_entries(span, changes)

    def _value(self, entry: Entry, old: Any, new: Any, *, in_block: bool) -> Iterator[Splice]:
        span = entry.value
        if same(old, new):
            return
        if span.entries and new and isinstance(new, dict if span.kind == "mapping" else list):
            yield from self.collection(span, old, new)
        elif not in_block:
            yield span.start, span.end, " " * (span.start == span.end) + self._flow(new, self._indent(entry.start))
        else:
            head, newline, body = self._block(new, self._column(entry.start), in_list=not entry.key_end).partition("\n")
            # A comment at the end of the first line stays there.
            first_line_end = self._line_end(entry.lead)
            if span.block and span.kind == "scalar":
                yield entry.lead, span.start + len(self.text[span.start : first_line_end].split()[0]), head
                yield first_line_end, max(first_line_end, span.end), newline + body
            elif span.block and span.entries[0].start > first_line_end:
                yield entry.lead, entry.lead, head
                yield first_line_end, first_line_end, newline + body
                yield from map(self._without_lines, span.entries)
            else:
                yield entry.lead, span.end, head
                yield self._line_end(span.end), self._line_end(span.end), newline + body

    def _block_entries(self, span: Span, changes: Sequence[tuple[Entry | None, Item | None]]) -> Iterator[Splice]:
        first, previous = span.entries[0], None
        column = self._column(first.start)
        for entry, item in changes:
            if entry and not item:
                yield self._without_lines(entry)
            elif item and not entry and previous:
                at = self._line_end(previous.end)
                yield at, at, "\n" + " " * column + self._block_entry(item, column)
            elif item and not entry:
                yield first.start, first.start, self._block_entry(item, column) + "\n" + " " * column
            previous = entry or previous

    def _flow_entries(self, span: Span, changes: Sequence[tuple[Entry | None, Item | None]]) -> Iterator[Splice]:
        first = span.entries[0]
        indent = self._indent(first.start)
        separator = f",\n{indent}" if "\n" in self.text[span.start : first.start] else ", "
        gaps = {id(after): (before.end, after.start) for before, after in pairwise(span.entries)}
        kept: Entry | None = None
        for entry, item in changes:
            if item and not entry:
                put = self._flow_entry(item, indent)
                yield (kept.end, kept.end, separator + put) if kept else (first.start, first.start, put + separator)
            elif entry:
                if not item:
                    yield entry.start, entry.end, ""
                if id(entry) in gaps and not (item and kept):
                    gap = self.text[slice(*gaps[id(entry)])]
                    yield *gaps[id(entry)], gap.replace(",", "", 1) if "#" in gap else ""
                kept = entry if item else kept

    def _without_lines(self, entry: Entry) -> Splice:
        """Comments above it stay."""
        line_start = entry.start - self._column(entry.start)
        alone = line_start > 0 and not self.text[line_start : entry.start].strip()
        return line_start - 1 if alone else entry.start, self._line_end(entry.end), ""

    def _block_entry(self, item: Item, column: int) -> str:
        key, value = item
        return ("-" if key is None else f"{self._inline(key)}:") + self._block(value, column, in_list=key is None)

    def _block(self, value: Any, column: int, *, in_list: bool) -> str:
        """What follows a colon or a dash, whose entry begins at this column."""
        below = "\n" + " " * (column + 2)
        if isinstance(value, str) and not self.quoted and _suits_a_block(value):
            lines = "".join(below + line if line else "\n" for line in value.removesuffix("\n").split("\n"))
            return (" |" if value.endswith("\n") else " |-") + lines
        if not isinstance(value, dict | list) or not value or _suits_one_line(value):
            return " " + self._inline(value)
        entries = below.join(self._block_entry(item, column + 2) for item in _items(value))
        return (" " if in_list else below) + entries

    def _flow_entry(self, item: Item, indent: str) -> str:
        key, value = item
        return ("" if key is None else f"{self._inline(key)}: ") + self._flow(value, indent)

    def _flow(self, value: Any, indent: str) -> str:
        step = re.search(r"\n([ \t]+)", self.text) if self.is_json else None
        if step is None:
            return self._inline(value)
        return json.dumps(value, ensure_ascii=False, indent=step[1]).replace("\n", "\n" + indent)

    def _inline(self, value: Any) -> str:
        if self.is_json:
            return json.dumps(value, ensure_ascii=False)
        if isinstance(value, dict):
            return "{" + ", ".join(self._flow_entry(item, "") for item in value.items()) + "}"
        if isinstance(value, list):
            return "[" + ", ".join(map(self._inline, value)) + "]"
        if (
            isinstance(value, str)
            and _PLAIN.fullmatch(value)
            and value.isprintable()
            and value.lower() not in _KEYWORDS
        ):
            return value
        written = json.dumps(value, ensure_ascii=False)
        return "".join(each if each.isprintable() else each.encode("unicode_escape").decode() for each in written)

    def _column(self, at: int) -> int:
        return at - self.text.rfind("\n", 0, at) - 1

    def _indent(self, at: int) -> str:
        before = self.text[at - self._column(at) : at]
        return before[: len(before) - len(before.lstrip())]

    def _line_end(self, at: int) -> int:
        return found if (found := self.text.find("\n", at)) >= 0 else len(self.text)


def _aligned(span: Span, old: Any, new: Any) -> Iterator[tuple[Entry | None, Any, Item | None]]:
    """In order, each entry with its old value and what it becomes. One that is added has no entry."""
    if span.kind == "mapping":
        # Whatever a merge key brings in has no entry, and needs none until it changes.
        before = [(entry, old[entry.key]) for entry in span.entries if entry.key in old]
        keys = [entry.key for entry, _ in before]
        after = [item for item in new.items() if item[0] in keys or item[0] not in old or old[item[0]] != item[1]]
        marks = keys, [key for key, _ in after]
    else:
        before, after = list(zip(span.entries, old, strict=True)), _items(new)
        marks = list(map(_mark, old)), list(map(_mark, new))
    for _, start, end, first, last in SequenceMatcher(None, *marks, autojunk=False).get_opcodes():
        for was, item in zip_longest(before[start:end], after[first:last]):
            entry, value = was or (None, None)
            yield entry, value, item


def _mark(item: Any) -> str:
    """An item with an id is still itself after it has changed."""
    return json.dumps(item["id"] if isinstance(item, dict) and "id" in item else item, sort_keys=True)


def _items(value: Any) -> list[Item]:
    return list(value.items()) if isinstance(value, dict) else [(None, each) for each in value]


def _suits_one_line(value: Any) -> bool:
    """A short list of words or numbers."""
    words = isinstance(value, list) and all(not isinstance(v, dict | list) and " " not in str(v) for v in value)
    return words and len(str(value)) <= LONGEST_LINE


def _suits_a_block(text: str) -> bool:
    lines = text.removesuffix("\n").split("\n")
    tidy = all(line.isprintable() and line == line.rstrip() for line in lines)
    return tidy and len(lines) > 1 and bool(lines[0][:1].strip()) and bool(lines[-1])
