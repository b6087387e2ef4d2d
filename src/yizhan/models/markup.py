"""Keeps the model's reasoning, which some servers leave inside the text, and unfinished markup from being shown."""

import re

from yizhan.models.written_calls import markup_start

_THINK = "think|thinking|thought"
_OPENS = rf"<({_THINK})(?![A-Za-z_-])>?"
_CLOSES = rf"</(?:{_THINK})>"
# With no opening tag, a closing one counts only where it ends a line or a sentence, not where one is talked about.
_CLOSES_ALONE = rf"(?m)(?:^|(?<=[A-Za-z0-9.!?。！？])){_CLOSES}|{_CLOSES}(?=\n)"
_UNFINISHED_TAG = re.compile(r"(?:<\|start\|>.*|<\|channel\|>.*|<(?![\s\d=])[^<>\n]*|\[(?:T[A-Z_]*)?)\Z")
_LONGEST_TAG = 48


def without_thinking(text: str) -> str:
    """Only reasoning that comes first is removed: tags further on are part of the answer."""
    text = text.strip()
    if "<" not in text:
        return text
    if not re.match(_OPENS, text):
        alone = re.search(_CLOSES_ALONE, text)
        before = text[: alone.start()] if alone else ""
        quoted = re.search(_OPENS, before) or before.count("```") % 2
        return text[alone.end() :].lstrip() if alone and not quoted else text
    while re.match(_OPENS, text):
        closed = re.search(_CLOSES, text)
        text = text[closed.end() :].lstrip() if closed else ""
    return text


def shown_so_far(text: str) -> str:
    """An unfinished answer, less whatever may yet turn out to be reasoning or a call."""
    text = without_thinking(text)
    if '{"name"'.startswith("".join(text[:20].split()).removeprefix("[")[:7]):
        return ""
    text = text[: markup_start(text)]
    unfinished = _UNFINISHED_TAG.search(text, max(0, len(text) - _LONGEST_TAG))
    return text[: unfinished.start() if unfinished else None].rstrip()
