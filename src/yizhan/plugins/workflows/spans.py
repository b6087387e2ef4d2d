"""Finds where each value stands in the text of a YAML or JSON file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from ruamel.yaml import YAML, events

_BEFORE_ENTRY = re.compile(r"(?:\s|#.*|[&!]\S*)*")
_JSON_GAP = re.compile(r"[\s,:]*")


@dataclass
class Span:
    kind: Literal["scalar", "mapping", "list"]
    start: int
    end: int
    block: bool = False
    """It is laid out by indenting: a collection without brackets, or a text that begins with `|` or `>`."""
    entries: list["Entry"] = field(default_factory=list)


@dataclass
class Entry:
    start: int
    """At its key or its dash, if it has one."""
    lead: int
    """Just after its colon or its dash."""
    value: Span
    key: str = ""
    key_end: int = 0

    @property
    def end(self) -> int:
        return max(self.lead, self.value.end)


def yaml_spans(text: str) -> Span:
    """The text must be valid."""
    stream = iter(YAML(typ="rt", pure=True).parse(text))
    return _from_events(text, next(each for each in stream if isinstance(each, events.NodeEvent)), stream)


def json_spans(text: str, at: int = 0) -> Span:
    """The text must be valid."""
    at = _past(_JSON_GAP, text, at)
    if text[at] not in "[{":
        return Span("scalar", at, json.JSONDecoder().raw_decode(text, at)[1])
    span = Span("mapping" if text[at] == "{" else "list", at, at + 1)
    while text[at := _past(_JSON_GAP, text, span.end)] not in "]}":
        key, key_end = json.JSONDecoder().raw_decode(text, at) if span.kind == "mapping" else ("", at)
        value = json_spans(text, key_end)
        span.entries.append(Entry(at, value.start, value, key, key_end))
        span.end = value.end
    span.end = at + 1
    return span


def _from_events(text: str, first: Any, stream: Iterator[Any]) -> Span:
    start, end = first.start_mark.index, first.end_mark.index
    if not isinstance(first, events.CollectionStartEvent):
        block = getattr(first, "style", None) in ("|", ">")
        return Span("scalar", start, start + len(text[start:end].rstrip()), block)
    span = Span(
        "mapping" if isinstance(first, events.MappingStartEvent) else "list", start, start, not first.flow_style
    )
    while not isinstance(event := next(stream), events.CollectionEndEvent):
        value = _from_events(text, event, stream)
        if span.kind == "mapping":
            colon = _past(_BEFORE_ENTRY, text, value.end)
            key, value = value, _from_events(text, next(stream), stream)
            entry = Entry(key.start, colon + 1, value, getattr(event, "value", ""), key.end)
        elif span.block:
            dash = _past(_BEFORE_ENTRY, text, span.end)
            entry = Entry(dash, dash + 1, value)
        else:
            entry = Entry(value.start, value.start, value)
        if value.start == value.end:  # The parser places a value that is left out at whatever comes next.
            value.start = value.end = entry.lead
        span.entries.append(entry)
        span.end = entry.end
    if not span.block:
        span.end = event.end_mark.index
    return span


def _past(pattern: re.Pattern[str], text: str, at: int) -> int:
    found = pattern.match(text, at)
    return found.end() if found else at
