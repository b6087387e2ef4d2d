"""What some servers leave inside an answer's text: the model's reasoning, and tool calls."""

import json
import re
from collections.abc import Collection

from yizhan.core.json import Json

_THINK = "think|thinking|thought"
_OPENS = rf"<({_THINK})(?![A-Za-z_-])>?"
_CLOSES = rf"</(?:{_THINK})>"
# With no opening tag, a closing one counts only where it ends a line or a sentence, not where one is talked about.
_CLOSES_ALONE = rf"(?m)(?:^|(?<=[A-Za-z0-9.!?。！？])){_CLOSES}|{_CLOSES}(?=\n)"
_CALL_MARKS = ("<tool_call>", "[TOOL_CALLS]")
_TAGS = (*(f"<{slash}{name}>" for name in _THINK.split("|") for slash in ("", "/")), *_CALL_MARKS)
_LONGEST_TAG = max(map(len, _TAGS))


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
    if '{"name"'.startswith("".join(text[:20].split())[:7]):
        return ""
    for mark in _CALL_MARKS:
        text = text.partition(mark)[0]
    for start in range(max(0, len(text) - _LONGEST_TAG), len(text)):
        if text[start] in "<[" and any(tag.startswith(text[start:]) for tag in _TAGS):
            return text[:start].rstrip()
    return text.rstrip()


def calls_in_text(text: str, offered: Collection[str]) -> tuple[str, list[Json]]:
    """Split off calls written as text. They must end the message and name offered tools, or they are only a quote."""
    start = min((text.find(mark) for mark in _CALL_MARKS if mark in text), default=0)
    rest = text[start:]
    if not offered or not rest.startswith(("{", "[", *_CALL_MARKS)):
        return text, []
    functions: list[Json] = []
    while rest := re.sub(r"^(?:\s|</?tool_call>|\[TOOL_CALLS\])+", "", rest):
        try:
            written, end = json.JSONDecoder().raw_decode(rest)
        except (ValueError, RecursionError):
            return text, []
        for call in written if isinstance(written, list) else [written]:
            arguments = call.get("arguments", call.get("parameters")) if isinstance(call, dict) else None
            if arguments is None or str(call.get("name")) not in offered:
                return text, []
            functions.append({"name": call["name"], "arguments": arguments})
        rest = rest[end:]
    return (text[:start].rstrip(), functions) if functions else (text, [])
