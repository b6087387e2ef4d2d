"""Buttons are shortcuts for commands. A press becomes its command, so it meets every check that typing would."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace

from yizhan.core.events import Button, Event
from yizhan.core.markdown import escape


def press_key(message: str, sender: str, command: str) -> str:
    """The same for a second press and for a redelivery, which the inbox therefore drops."""
    return "press:" + hashlib.sha256(f"{message}\n{sender}\n{command}".encode(errors="replace")).hexdigest()[:32]


def as_typed(press: Event) -> Event:
    key = press_key(press.id, press.sender, press.text)
    return replace(press, kind="message", id=key, mentioned=press.group is not None)


def as_text(buttons: Sequence[Button], text: str) -> str:
    """The line that stands for buttons under this text, on a platform that has none."""
    return " · ".join(
        escape(f"{button.label}: {button.command}")
        for button in buttons
        if not button.optional and not re.search(rf"{re.escape(button.command)}(?![0-9A-Za-z])", text)
    )
