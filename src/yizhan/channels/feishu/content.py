"""The text and files inside a Feishu message, whatever its type."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from yizhan.channels.checking import MALFORMED
from yizhan.core.events import Attachment, MediaKind, unreadable
from yizhan.core.frozen import frozen
from yizhan.core.json import Json

_MEDIA: dict[str, MediaKind] = {
    "image": "image",
    "img": "image",
    "sticker": "sticker",
    "audio": "voice",
    "media": "video",
    "file": "file",
}
_PLACEHOLDER = re.compile(r"(@_(?:user_\d+|all))( ?)")


@frozen
class Content:
    text: str = ""
    attachments: tuple[Attachment, ...] = ()


def read(message_id: str, message_type: str, content: str, names: Mapping[str, str]) -> Content:
    """`names` gives each mention's name, which is empty for us."""
    with suppress(*MALFORMED):
        if said := _read(message_id, message_type, json.loads(content), names):
            return said
    return Content(attachments=(unreadable(message_type),))


def _read(message_id: str, message_type: str, body: Json, names: Mapping[str, str]) -> Content | None:
    if message_type in _MEDIA:
        return Content(attachments=(_attachment(message_id, message_type, body),))
    if message_type == "text":
        return Content(_with_names(str(body.get("text", "")), names))
    if message_type == "location":
        return Content(f"{body.get('name', '')} ({body.get('latitude')}, {body.get('longitude')})".strip())
    if message_type == "post":
        inline = (_attachment(message_id, node["tag"], node) for node in _nodes(body) if node["tag"] in _MEDIA)
        attached = (_attachment(message_id, "file", file) for file in body.get("files") or ())
        return Content(_with_names(_words(body), names), (*inline, *attached))
    if message_type == "interactive" and (words := _with_names(_words(body), names)):
        return Content(words)  # The pictures in a card cannot be downloaded.
    return None


def _attachment(message_id: str, tag: str, node: Json) -> Attachment:
    kind = _MEDIA[tag]
    key = node.get("image_key" if kind == "image" else "file_key", "")
    return Attachment(kind, f"{message_id}/{key}", name=str(node.get("file_name") or ""))


def _with_names(text: str, names: Mapping[str, str]) -> str:
    def named(match: re.Match[str]) -> str:
        name = "all" if match[1] == "@_all" else names.get(match[1], match[1][1:])
        return f"@{name}{match[2]}" if name else ""

    return _PLACEHOLDER.sub(named, text).strip()


def _paragraphs(body: Json) -> list[list[Json]]:
    """Posts and older cards are rows of nodes. A card of schema 2.0 has one node to a row."""
    rows: Any = body.get("content") or body.get("elements") or body.get("body", {}).get("elements") or []
    listed = (row if isinstance(row, list) else [row] for row in rows)
    return [[node for node in row if isinstance(node, dict) and "tag" in node] for row in listed]


def _nodes(body: Json) -> Iterator[Json]:
    return (node for paragraph in _paragraphs(body) for node in paragraph)


def _words(body: Json) -> str:
    lines = [str(body.get("title") or ""), *("".join(map(_node_words, row)) for row in _paragraphs(body))]
    return "\n".join(filter(None, lines))


def _node_words(node: Json) -> str:
    text = node.get("text") or node.get("content") or ""
    if isinstance(text, dict):
        text = text.get("content", "")
    if node["tag"] == "at":
        return str(node.get("user_id", ""))
    if node["tag"] == "a" and node.get("href") not in (None, text):
        return f"{text} ({node['href']})"
    return str(text)
