"""Bytes to text, when nothing says which encoding they are in."""

import re

import chardet

from yizhan.core.errors import Problem

_TERMINAL_COLOUR = re.compile(rb"\x1b\[[\d;]+m")


def decode_text(data: bytes) -> str:
    """With `\\n` for every line end, and without a log's colour codes. Raises Problem if it is not text."""
    data = _TERMINAL_COLOUR.sub(b"", data)
    text = data.decode(encoding_of(data), "replace")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")


def encoding_of(data: bytes) -> str:
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise Problem("The file holds binary data, not text.", next_step="Check its extension, or save it as UTF-8.")
    return encoding
