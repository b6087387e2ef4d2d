"""Markdown as each platform wants it: in its dialect, within its limits, and with nothing live in it."""

from yizhan.channels.markup.dialects import render
from yizhan.channels.markup.html import render_html
from yizhan.channels.markup.inert import escape_mentions
from yizhan.channels.markup.splitting import length, split

__all__ = ["escape_mentions", "length", "render", "render_html", "split"]
