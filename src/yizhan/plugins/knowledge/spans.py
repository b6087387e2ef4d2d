"""Cuts a passage into spans: the few lines that a reranker judges, and that a reply quotes."""

import re
from collections.abc import Iterator

from yizhan.documents.lines import starts_item
from yizhan.documents.outline import width
from yizhan.documents.sentences import sentence_spans

WHOLE = 600
"""In columns, where a Chinese character takes two. A passage up to this size is one span."""
LONGEST = 440
GAP = " … "

_CLAUSE = re.compile(r".{1,200}?(?:[，；]|[,;]\s|$)|.{200}", re.DOTALL)


def spans_of(text: str) -> list[str]:
    """In the document's own characters, and of about equal size. One that starts inside a list keeps its lead-in."""
    total = width(text)
    if total <= WHOLE:
        return [text]
    target = total / (total // LONGEST + 1)
    spans: list[str] = []
    start = end = 0
    lead_in = before = ""
    for first, last in _pieces(text):
        if end > start and (width(text[start:end]) >= target or width(text[start:last]) > LONGEST):
            spans.append(before + text[start:end].strip())
            start, before = first, f"{lead_in}{GAP}" if lead_in and starts_item(text[first:last]) else ""
        if text[first:last].endswith((":", "：")):
            lead_in = text[first:last]
        end = last
    return [*spans, before + text[start:end].strip()]


def _pieces(text: str) -> Iterator[tuple[int, int]]:
    """Sentences, and the clauses of any that is too long to quote."""
    for start, end in sentence_spans(text):
        if width(text[start:end]) <= LONGEST:
            yield start, end
        else:
            yield from (clause.span() for clause in _CLAUSE.finditer(text, start, end))
