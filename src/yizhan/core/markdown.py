"""Replies are Markdown until a channel renders them, so text from people and documents is escaped on its way in."""

import re
from urllib.parse import quote

_INLINE = re.compile(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_LINE_MARK = re.compile(r"^([ \t]*)([#>+=-])", re.MULTILINE)
_LINE_NUMBER = re.compile(r"^([ \t]*\d+)([.)])(?=\s|$)", re.MULTILINE)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)


def escape(text: str) -> str:
    """Markdown that shows as exactly this text, less any indentation."""
    text = _INLINE.sub(r"\\\g<0>", _INDENT.sub("", text))
    return _LINE_NUMBER.sub(r"\1\\\2", _LINE_MARK.sub(r"\1\\\2", text))


def linked(text: str, address: str) -> str:
    """The escaped text, as a link if there is an address."""
    return f"[{escape(text)}]({quote(address, safe='%/:?#=&+,;@')})" if address else escape(text)
