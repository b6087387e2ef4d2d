"""Messages saved from Outlook."""

import struct
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from compressed_rtf import decompress

from yizhan.documents import html, rtf
from yizhan.documents.containers import ole_file
from yizhan.documents.decoding import decode_text
from yizhan.documents.mail import add_envelope
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.documents.omissions import LeftOut
from yizhan.documents.outline import Outline
from yizhan.documents.plain import add_text

_SUBJECT, _PLAIN_BODY, _RTF_BODY, _HTML_BODY = "0037", "1000", "1009", "1013"
_ENVELOPE = {"From": "0C1A", "To": "0E04", "Cc": "0E03"}
_CONTENT, _SHORT_NAME, _LONG_NAME = "3701", "3704", "3707"
_SENT_AT = 0x00390040


def read(data: bytes, outline: Outline) -> None:
    message = ole_file(data)
    envelope = {name: _text(message, key) for name, key in _ENVELOPE.items()} | {"Date": _sent_at(message)}
    add_envelope(outline, _text(message, _SUBJECT), envelope)
    if page := _bytes(message, _HTML_BODY).rstrip(b"\0"):
        html.read(page, outline)
    elif packed := _bytes(message, _RTF_BODY):
        rtf.read(decompress(packed), outline)
    else:
        add_text(_text(message, _PLAIN_BODY), outline)
    for name, content in _attached(message):
        if not content or _is_picture(name):
            outline.leave_out(LeftOut.PICTURES if content else LeftOut.OBJECTS, name)


def attachments(data: bytes) -> Iterator[tuple[str, bytes]]:
    return ((name, content) for name, content in _attached(ole_file(data)) if content and not _is_picture(name))


def _is_picture(name: str) -> bool:
    return FORMATS.get(suffix_of(name)) == "ocr"


def _attached(message: Any) -> Iterator[tuple[str, bytes]]:
    for folder in (f"{entry.name}/" for entry in message.root.kids if entry.name.startswith("__attach")):
        name = _text(message, _LONG_NAME, folder) or _text(message, _SHORT_NAME, folder) or "attachment"
        yield name, _bytes(message, _CONTENT, folder)


def _stream(message: Any, path: str) -> bytes:
    return bytes(message.openstream(path).read()) if message.exists(path) else b""


def _bytes(message: Any, key: str, folder: str = "") -> bytes:
    return _stream(message, f"{folder}__substg1.0_{key}0102")


def _text(message: Any, key: str, folder: str = "") -> str:
    if wide := _stream(message, f"{folder}__substg1.0_{key}001F"):
        return wide.decode("utf-16-le", "replace").replace("\r\n", "\n").rstrip("\0")
    return decode_text(_stream(message, f"{folder}__substg1.0_{key}001E").rstrip(b"\0"))


def _sent_at(message: Any) -> str:
    table = _stream(message, "__properties_version1.0")[32:]
    ticks = dict(struct.iter_unpack("<L4xQ", table[: len(table) // 16 * 16])).get(_SENT_AT)
    return f"{datetime(1601, 1, 1, tzinfo=UTC) + timedelta(microseconds=ticks // 10):%F %R} UTC" if ticks else ""
