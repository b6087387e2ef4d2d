"""JSON and JSON Lines, with a passage for each record."""

import json
import re
from collections.abc import Iterator
from typing import Any

from yizhan.documents.decoding import decode_text
from yizhan.documents.outline import Outline
from yizhan.documents.plain import add_text

_ESCAPE = re.compile(r"\\\\|\\u([0-9a-fA-F]{4})|\\\n *(?:\\(?= ))?")
_MOST_FIELDS = 20
_LONGEST_TITLE = 60


def read(data: bytes, outline: Outline) -> None:
    text = decode_text(data)
    try:
        values = [("", _parsed(text))]
    except ValueError:
        try:
            values = [(f"line {n}", _parsed(line)) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
        except ValueError:
            # YAML, and JSON with comments or a stray comma. Programs write both with escapes.
            add_text(_ESCAPE.sub(_unescaped, text), outline)
            return
    for where, value in values:
        _add(value, (where,) if where else (), (), outline)


def _parsed(text: str) -> Any:
    """Numbers keep their digits, and an object is a tuple of pairs so that a repeated key loses nothing."""
    return json.loads(text, parse_int=str, parse_float=str, parse_constant=str, object_pairs_hook=tuple, strict=False)


def _unescaped(match: re.Match[str]) -> str:
    return chr(int(match[1], 16)) if match[1] else match[0] if match[0] == "\\\\" else ""


def _add(value: Any, path: tuple[str, ...], titles: tuple[str, ...], outline: Outline) -> None:
    where = " > ".join(path) or "top"
    if isinstance(value, list) and (not path or not _is_simple(value)):
        for number, item in enumerate(value, 1):
            _add(item, (*path, f"item {number}"), titles, outline)
    elif not isinstance(value, tuple):
        outline.row(_text(value), where, titles)
    else:
        # An object that only names other objects is a list of them. Otherwise it is a record, and they are its parts.
        is_record = any(_is_simple(inner) for _, inner in value) and len(value) <= _MOST_FIELDS
        fields = list(_fields(value, "") if is_record else value)
        simple = [(name, _text(inner)) for name, inner in fields if _is_simple(inner)]
        if is_record:
            outline.row("; ".join(f"{name}: {text}" for name, text in simple if text), where, titles)
            titles += tuple(f"{name}: {text}" for name, text in simple[:2] if 0 < len(text) <= _LONGEST_TITLE)
        for name, inner in fields:
            if not _is_simple(inner):
                _add(inner, (*path, name), (*titles, name), outline)
            elif not is_record and _text(inner):
                outline.row(f"{name}: {_text(inner)}", " > ".join((*path, name[:_LONGEST_TITLE])), titles)


def _fields(record: tuple[tuple[str, Any], ...], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in record:
        if isinstance(value, tuple) and len(value) <= _MOST_FIELDS:
            yield from _fields(value, f"{prefix}{name} ")
        else:
            yield prefix + name, value


def _is_simple(value: Any) -> bool:
    return not any(isinstance(item, list | tuple) for item in (value if isinstance(value, list) else [value]))


def _text(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_text, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
