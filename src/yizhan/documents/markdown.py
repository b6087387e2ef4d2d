"""Markdown, read as the page that it makes."""

import re
from collections.abc import Iterator
from functools import cache

from lxml.html.defs import tags
from markdown_it import MarkdownIt
from markdown_it.rules_core import StateCore
from markdown_it.token import Token

from yizhan.documents.decoding import decode_text
from yizhan.documents.html import add_html
from yizhan.documents.outline import Outline
from yizhan.documents.plain import unwrap

_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:)(.*?)\n---\n", re.DOTALL)
_TITLE = re.compile(r"""^title:\s*["']?(.+?)["']?\s*$""", re.MULTILINE)
_TAG = re.compile(r"</?(\w+|!--)")
_CLOSING_TAG = re.compile(r"</(\w+)>")
_NEEDS_NO_END = re.compile(r"<(?:!--|img|br|hr|div|p\b|input\s+\w+=)", re.IGNORECASE)
_MOST_LINES = 200
_BREAKS = ("softbreak", "hardbreak")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.core.ruler.at("inline", _parse_inline)
    return parser


def _parse_inline(state: StateCore) -> None:
    """The library copies the rest of a paragraph at each tag and entity, so a very long one is given in parts."""
    for token in state.tokens:
        if token.type == "inline":
            token.children = []
            for number, part in enumerate(_parts(token.content)):
                token.children += [Token("softbreak", "br", 0)] if number else []
                token.children += state.md.inline.parse(part, state.md, state.env, [])


def _parts(text: str) -> Iterator[str]:
    """Cut at the ends of lines, and never inside what is struck out."""
    lines: list[str] = []
    marks = 0
    for line in text.split("\n"):
        if len(lines) >= _MOST_LINES and not marks % 2:
            yield "\n".join(lines)
            lines = []
        lines.append(line)
        marks += line.count("~~")
    yield "\n".join(lines)


def read(data: bytes, outline: Outline) -> None:
    text = decode_text(data)
    outline.expect(len(text))
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
        if title := _TITLE.search(front[1]):
            outline.heading(0, title[1])
    parser = _parser()
    tokens = parser.parse(text)
    closed = {name.lower() for name in _CLOSING_TAG.findall(text)} & {*tags, "details", "summary", "mark", "mi"}
    for block in tokens:
        if block.map and block.nesting > 0 and not block.level:
            block.attrSet("data-source-line", block.map[0] + 1)
        for token in (block, *(block.children or ())):
            _prepare(token, closed)
        _keep_line_breaks(block.children or [])
    add_html(f"<body><main>{parser.renderer.render(tokens, parser.options, {})}</main></body>", outline)


def _prepare(token: Token, closed: set[str]) -> None:
    if token.type == "link_open" and token.markup == "autolink":
        token.attrs = {}
    elif token.type in ("html_inline", "html_block") and not _is_markup(token.content, closed):
        token.type = "text" if token.type == "html_inline" else "code_block"


def _is_markup(text: str, closed: set[str]) -> bool:
    """What only looks like a tag, such as <your name>, is the author's text."""
    return bool(_NEEDS_NO_END.search(text)) or not closed.isdisjoint(_TAG.findall(text.lower()))


def _keep_line_breaks(tokens: list[Token]) -> None:
    """People write one item to a line and expect it to stay so. Only wrapped lines are joined."""
    breaks = [token for token in tokens if token.type in _BREAKS]
    if breaks:
        for number, _ in unwrap(list(_lines(tokens)))[1:]:
            breaks[number - 1].type = "hardbreak"


def _lines(tokens: list[Token]) -> Iterator[str]:
    parts: list[str] = []
    for token in [*tokens, Token("softbreak", "", 0)]:
        if token.type in _BREAKS:
            yield "".join(parts).strip() or "-"
            parts = []
        elif token.type in ("text", "code_inline"):
            parts.append(token.content)
