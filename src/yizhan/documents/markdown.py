"""Markdown."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from yizhan.documents.decoding import decode_text
from yizhan.documents.lines import with_address
from yizhan.documents.outline import Outline
from yizhan.documents.plain import unwrap
from yizhan.documents.tables import add_numbered_table, cell

_FRONT_MATTER = re.compile(r"\A---\n(?=[\w-]+:)(.*?)\n---\n", re.DOTALL)
_TITLE = re.compile(r"""^title:\s*["']?(.+?)["']?\s*$""", re.MULTILINE)
_LINE_BREAK = re.compile(r"<br\s*/?>", re.IGNORECASE)
_KNOWN_TAG = re.compile(r"</\w+>|<(?:!--|img|br|hr|div|details|p\b)", re.IGNORECASE)
_FORMATTING = re.compile(r"<!--|</?(?:a|b|i|u|s|p|em|strong|span|font|code|kbd|mark|su[bp]|img|div|small|big)\b", re.I)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable(["table", "strikethrough"])


def read(data: bytes, outline: Outline) -> None:
    text = decode_text(data)
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
        if title := _TITLE.search(front[1]):
            outline.heading(0, title[1])
    for node in SyntaxTreeNode(_parser().parse(text)).children:
        _add(node, outline)


def _add(node: SyntaxTreeNode, outline: Outline) -> None:
    if node.type == "heading":
        outline.heading(int(node.tag[1]), _inline(node))
    elif node.type == "table":
        grid = [[cell(_inline(box)) for box in row.children] for part in node.children for row in part.children]
        add_numbered_table(outline, grid, marked_header=True)
    elif node.type == "html_block" and _KNOWN_TAG.search(node.content):
        from yizhan.documents.html import add_html

        add_html(node.content, outline)
    elif node.type == "blockquote" or any(
        inner.type in ("table", "html_block") for inner in node.walk(include_self=False)
    ):
        for child in node.children:
            _add(child, outline)
    else:
        outline.paragraph(_block(node), fallback=f"line {node.map[0] + 1}" if node.map else "")


def _block(node: SyntaxTreeNode) -> str:
    if node.type in ("fence", "code_block", "html_block"):
        return node.content.rstrip()
    if node.type == "inline":
        lines = [line for line in _inline(node).split("\n") if line.strip()]
        return "\n".join(text for _, text in unwrap(lines))
    if node.type == "ordered_list":
        first = int(node.attrs.get("start", 1))
        return "\n".join(f"{number}. {_block(item)}" for number, item in enumerate(node.children, first))
    return "\n".join(filter(None, map(_block, node.children)))


def _inline(node: SyntaxTreeNode) -> str:
    if node.type in ("softbreak", "hardbreak"):
        return "\n"
    if node.type == "html_inline":
        # What only looks like a tag, such as <your name>, is the author's text.
        return "\n" if _LINE_BREAK.match(node.content) else "" if _FORMATTING.match(node.content) else node.content
    if node.type in ("text", "code_inline"):
        return node.content
    text = "".join(map(_inline, node.children))
    if node.type == "link" and node.markup != "autolink":
        return with_address(text, str(node.attrs["href"]))
    # Without its line, struck text would read as still true.
    return "" if node.type == "s" else text
