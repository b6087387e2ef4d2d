"""The headers and parts of a mail as text, however its sender encoded them."""

import itertools
import re
from collections.abc import Iterator
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from email.utils import collapse_rfc2231_value, getaddresses

from yizhan.core.errors import Problem
from yizhan.documents.decoding import decode_text

LONGEST_HEADER = 20_000
LONGEST_CONTENT_HEADER = 2000
"""The standard library reads these headers' parameters in quadratic time."""
MOST_PARTS = 300
# Mail programs declare the first and write the second, which holds more characters.
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "iso-8859-1": "cp1252", "ks_c_5601-1987": "cp949"}
_ENCODED_WORDS = re.compile(r"=\?[\w*:.-]+\?[bBqQ]\?[^?]*\?=(?:\s*=\?[\w*:.-]+\?[bBqQ]\?[^?]*\?=)*")


class _Bounded(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, value = super().header_source_parse(sourcelines)
        longest = LONGEST_CONTENT_HEADER if name.lower().startswith("content-") else LONGEST_HEADER
        return name, value[:longest].replace("\0", "")


def parse(data: bytes) -> Message:
    """Raises Problem for more parts than any person sends."""
    count = itertools.count()

    def new_part() -> Message:
        if next(count) > MOST_PARTS:
            raise Problem("The mail has more than {most_parts} parts.", most_parts=MOST_PARTS)
        return Message()

    return BytesParser(new_part, policy=_Bounded()).parsebytes(data)


def parse_header(data: bytes) -> Message:
    return BytesParser(policy=_Bounded()).parsebytes(re.split(rb"\r?\n\r?\n", data, maxsplit=1)[0], headersonly=True)


def raw_headers(part: Message, name: str) -> list[str]:
    """Unfolded, from the top down, with encoded words left as they are."""
    values = (str(value) for key, value in part.raw_items() if key.lower() == name.lower())
    return [" ".join(_decode(value.encode(errors="surrogateescape"), None).split()) for value in values]


def raw_header(part: Message, name: str) -> str:
    return next(iter(raw_headers(part, name)), "")


def decode_words(raw: str) -> str:
    def decode(words: re.Match[str]) -> str:
        try:
            pieces = decode_header(words[0])
        except HeaderParseError:
            return words[0]
        return "".join(_decode(data, charset) if isinstance(data, bytes) else data for data, charset in pieces)

    return " ".join(_ENCODED_WORDS.sub(decode, raw).split())


def addresses(mail: Message, *names: str) -> list[tuple[str, str]]:
    """Names and addresses. A name is decoded last, so that it cannot pass for an address."""
    found = getaddresses([value for name in names for value in raw_headers(mail, name)])
    return [(decode_words(name), address.lower()) for name, address in found if "@" in address]


def leaves(part: Message) -> Iterator[Message]:
    """An attached mail is one part."""
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        for child in part.get_payload():
            assert isinstance(child, Message)
            yield from leaves(child)
    else:
        yield part


def file_name(part: Message) -> str:
    decoded = Message()
    for name in ("Content-Disposition", "Content-Type"):
        decoded[name] = raw_header(part, name)
    given = decoded.get_param("filename", header="Content-Disposition") or decoded.get_param("name") or ""
    return decode_words(collapse_rfc2231_value(given))


def bytes_of(part: Message) -> bytes:
    data = part.get_payload(decode=True)
    return data if isinstance(data, bytes) else b""


def text_of(part: Message) -> str:
    text = _decode(bytes_of(part), part.get_content_charset()).replace("\r\n", "\n")
    if str(part.get_param("format", "")).lower() == "flowed":
        joint = "" if str(part.get_param("delsp", "")).lower() == "yes" else " "
        text = re.sub(r"(?m)^ ", "", re.sub(r"(?m)^(?!>|-- $)(.*) \n(?![>\n])", rf"\1{joint}", text))
    return text


def _decode(data: bytes, charset: str | None) -> str:
    declared = (charset or "ascii").partition("*")[0]
    try:
        return data.decode(_SUPERSETS.get(declared, declared))
    except (LookupError, ValueError):
        try:
            return decode_text(data)
        except Problem:
            return data.decode(errors="replace")
