"""A rich message's tree of blocks, as text and as the blocks that hold files."""

from collections.abc import Iterator, Sequence
from typing import Any

from yizhan.core.json import Json


def text_of(blocks: Sequence[Json]) -> str:
    return "\n".join(filter(None, map(_block, blocks)))


def nodes(tree: Any) -> Iterator[Json]:
    """Every block and every span of text, in the order of reading."""
    if isinstance(tree, dict):
        yield tree
    for branch in tree.values() if isinstance(tree, dict) else tree if isinstance(tree, list) else ():
        yield from nodes(branch)


def _block(block: Json) -> str:
    inner = text_of(block.get("blocks") or block.get("items") or ())
    if "label" in block:
        box = ("[x]" if block.get("is_checked") else "[ ]") if block.get("has_checkbox") else block["label"]
        return f"{box} {inner}"
    rows = (" | ".join(map(_span, row)) for row in block.get("cells") or ())
    lines = [_span(block.get("summary")), _span(block), inner, *rows, _span(block.get("caption"))]
    return "\n".join(filter(None, lines))


def _span(span: Any) -> str:
    if isinstance(span, list):
        return "".join(map(_span, span))
    if not isinstance(span, dict):
        return span or ""
    text = _span(span.get("text") or span.get("alternative_text") or span.get("expression"))
    return f"{text} ({span['url']})" if span.get("url", text) != text else text
