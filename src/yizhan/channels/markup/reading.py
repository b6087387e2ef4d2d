"""Reads Markdown into blocks."""

import re

from yizhan.channels.markup.document import Block, paragraphs

_MARKUP = re.compile(
    r"[\\`*\r\0]|~~|\]\(|<[^\s<>]+>|&#?\w+;|(?<![^\W_])_|^(?:[#>+=|:-]|[^\S\n]|\d+[.)])|[^\S\n]$", re.MULTILINE
)


def read(markdown: str) -> list[Block]:
    if not _MARKUP.search(markdown):
        return paragraphs(markdown)
    # Most replies have no markup, and need neither the parser's import nor its time.
    from yizhan.channels.markup.parsing import parse

    return parse(markdown)
