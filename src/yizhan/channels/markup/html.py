"""Markdown as HTML, for platforms that show it as a browser would."""

from functools import cache
from typing import TYPE_CHECKING

from yizhan.channels.markup.dialects import render

if TYPE_CHECKING:
    from markdown_it import MarkdownIt


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"]).disable("image")


def render_html(markdown: str) -> str:
    """With nothing live in it, as for any dialect."""
    return str(_parser().render(render(markdown, "markdown"))).strip()
