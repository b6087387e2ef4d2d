"""Markdown as each platform wants it: in its dialect, within its limits, and with nothing live in it."""

from yizhan.channels.markup.dialects import render
from yizhan.channels.markup.inert import defuse
from yizhan.channels.markup.splitting import length, split

__all__ = ["defuse", "length", "render", "split"]
