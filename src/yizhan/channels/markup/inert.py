"""Stops text from notifying people or becoming a platform's tag, without changing how it looks."""

import re

JOINER = "\u2060"
"""Invisible, and no platform reads `@` or `<` across it."""

_EVERYONE = r"@(?=(?i:_?all|everyone)(?![A-Za-z0-9-]|\.[A-Za-z])|所有人)"
_ALWAYS = re.compile(rf"{_EVERYONE}|<(?=@|!(?:here|channel|everyone|group|subteam)\b|/?(?i:at|person|think)\b)")
# Web and mail addresses must stay usable. The end of the text counts as live, since more may follow it.
_IN_PROSE = re.compile(r"(https?://[\w.~:/?#@%&=+-]+)|(?<![A-Za-z0-9])@(?![\s\u2060])|<(?![\s\d=\u2060])", re.ASCII)


def escape_mentions(text: str) -> str:
    """`render` does this for every dialect but `plain`. Call it where a platform reads mentions in plain text."""
    if "@" not in text and "<" not in text:
        return text
    return _IN_PROSE.sub(lambda found: found[1] or found[0] + JOINER, escape_code_mentions(text))


def escape_code_mentions(code: str) -> str:
    """Code gets copied, so only what is known to be live is touched."""
    return _ALWAYS.sub(rf"\g<0>{JOINER}", code)
