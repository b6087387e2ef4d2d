"""Writes a document in a platform's dialect."""

from collections.abc import Sequence
from itertools import groupby

from yizhan.channels.markup.document import Block, Container, Span, text_of
from yizhan.channels.markup.reading import read
from yizhan.channels.markup.styles import InertPlain, Markdown, Plain, Style, TelegramHtml
from yizhan.core.channel import Dialect

STYLES: dict[Dialect, Style] = {
    "plain": Plain(),
    "inert": InertPlain(),
    "telegram": TelegramHtml(),
    "markdown": Markdown(line_break="  \n"),
    "dingtalk": Markdown(line_break="  \n  ", tables=False),
    "feishu": Markdown(),
    "wecom": Markdown(line_break="  \n"),
    "slack": Markdown(),
    "discord": Markdown(tables=False),
}


def render(markdown: str, dialect: Dialect) -> str:
    """Raw HTML stays text, an image becomes a link, and only web and mail addresses are linked."""
    return write(read(markdown), STYLES[dialect])


def write(blocks: Sequence[Block], style: Style, depth: int = 0) -> str:
    written: list[str] = []
    for container, run in groupby(blocks, lambda block: block.inside[depth] if depth < len(block.inside) else None):
        if container is None:
            for block in run:
                written += style.gap(block.blank_lines, before_item=False), _leaf(block, style)
        else:
            within = list(run)
            gap = style.gap(within[0].blank_lines, before_item=container.kind == "item")
            written += gap, _contained(container, within, style, depth)
    return "".join(written[1:])


def _contained(container: Container, blocks: Sequence[Block], style: Style, depth: int) -> str:
    if container.kind == "table":
        rows = [container.header, *(block.cells for block in blocks if block.cells)]
        return style.table([[_inline(cell, style) for cell in row] for row in rows])
    written = write(blocks, style, depth + 1)
    if container.kind == "item":
        return style.item(container.marker, written)
    return style.quote(written, nested=any(outer.kind == "quote" for outer in blocks[0].inside[:depth]))


def _leaf(block: Block, style: Style) -> str:
    if block.kind == "rule":
        return "———"
    if block.kind == "code":
        return style.code_block(block.label, block.text)
    written = _inline(block.spans, style)
    return style.heading(block.label, written) if block.kind == "heading" else style.paragraph(written)


def _inline(spans: Sequence[Span], style: Style, depth: int = 0) -> str:
    pieces = []
    for mark, run in groupby(spans, lambda span: span.marks[depth] if depth < len(span.marks) else None):
        within = list(run)
        text = text_of(within)
        if mark is None:
            pieces.append(style.text(text, in_link=any(outer.address for outer in within[0].marks)))
        elif mark.kind == "code":
            pieces.append(style.code(text))
        else:
            pieces.append(style.marked(mark, _inline(within, style, depth + 1), text))
    return style.join(pieces)
