"""Bytes to text, when nothing says which encoding they are in."""

import re

import chardet

from yizhan.core.errors import Problem

_TERMINAL_CODE = r"\x1b\[[\d;?]*[A-Za-z]"


def decode_text(data: bytes) -> str:
    """With `\\n` for every line end, and without a log's terminal codes. Raises Problem if it is not text."""
    # The codes would make a log look binary. The same bytes can be Chinese in UTF-16, so they go only once decoded.
    encoding = encoding_of(re.sub(_TERMINAL_CODE.encode(), b"", data))
    text = re.sub(_TERMINAL_CODE, "", data.decode(encoding, "replace"))
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")


def encoding_of(data: bytes) -> str:
    era = chardet.EncodingEra.MODERN_WEB
    encoding = chardet.detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=True)["encoding"]
    if encoding is None:
        raise Problem("The file holds binary data, not text.", next_step="Check its extension, or save it as UTF-8.")
    return encoding
