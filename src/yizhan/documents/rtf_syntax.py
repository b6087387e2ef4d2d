"""RTF as a stream of braces, control words and text."""

import codecs
import re
from collections.abc import Iterator

from yizhan.core.language import Phrase
from yizhan.documents.containers import damaged

Token = tuple[str, int | None, bytes]
"""A control word or a brace with its number, or an empty word and the bytes of text."""

_TOKEN = re.compile(
    rb"\\([a-zA-Z]{1,32})(-?\d{1,10})? ?|((?:\\'[0-9a-fA-F]{2}|\\[\\{}]|[^\\{}]++)++)|\\(.)|([{}])", re.DOTALL
)
_ESCAPE = re.compile(rb"\\'(..)|\\(.)|[\r\n]")
_CODE_PAGES = {2: 28591, 77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258}
_CODE_PAGES |= {177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250}


def tokens(data: bytes) -> Iterator[Token]:
    position = depth = 0
    while match := _TOKEN.search(data, position):
        position = match.end()
        word, number, text, symbol, brace = match.groups()
        if word == b"bin":
            position += max(int(number or 0), 0)
        elif text:
            yield "", None, _ESCAPE.sub(_unescaped, text)
        else:
            yield (word or symbol or brace).decode("latin-1"), None if number is None else int(number), b""
            depth += (brace == b"{") - (brace == b"}")
            if not depth:
                return
    raise damaged(Phrase("it is cut short"))


def _unescaped(match: re.Match[bytes]) -> bytes:
    return bytes.fromhex(match[1].decode()) if match[1] else match[2] or b""


def encoding_of_code_page(number: int | None) -> str:
    name = {936: "gb18030", 10000: "mac_roman", 28591: "latin-1"}.get(number or 0, f"cp{number}")
    try:
        return codecs.lookup(name).name
    except LookupError:
        return "cp1252"


def encoding_of_character_set(number: int | None) -> str | None:
    return encoding_of_code_page(_CODE_PAGES[number]) if number in _CODE_PAGES else None
