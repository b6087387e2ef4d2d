"""Sleeping hours in groups, and waking when pressed."""

from dataclasses import replace
from datetime import time

from yizhan.core.verdict import Verdict
from yizhan.plugin import Phrase
from yizhan.plugins.groups.group_state import GroupState

ASLEEP = Verdict("ignored", "asleep", Phrase("it was said during sleeping hours"))
CALLS_TO_WAKE = 3
PATIENCE = 600.0
"""How long a call is remembered, and how long we stay up after the last one."""


def is_night(hours: tuple[time, time], clock: time) -> bool:
    start, end = hours
    return start <= clock < end if start <= end else clock >= start or clock < end


def sleeping(stream: GroupState, at: float, *, addressed: bool) -> Verdict | None:
    """For a message that comes at night. Being woken is for answering, and never for joining in."""
    woken = 0 < stream.awake_until - at <= PATIENCE or _calls(stream, at) + 1 >= CALLS_TO_WAKE
    return None if addressed and woken else ASLEEP


def after_call(stream: GroupState, at: float, *, woken: bool) -> GroupState:
    if woken:
        return replace(stream, calls=0, awake_until=at + PATIENCE)
    return replace(stream, calls=_calls(stream, at) + 1, called_at=at)


def _calls(stream: GroupState, at: float) -> int:
    return stream.calls if abs(at - stream.called_at) < PATIENCE else 0
