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


def sleeping(state: GroupState, at: float, *, addressed: bool) -> Verdict | None:
    """For a message that comes at night. Being woken is for answering, and never for joining in."""
    woken = 0 < state.awake_until - at <= PATIENCE or _calls(state, at) + 1 >= CALLS_TO_WAKE
    return None if addressed and woken else ASLEEP


def after_call(state: GroupState, at: float, *, woken: bool) -> GroupState:
    if woken:
        return replace(state, calls=0, awake_until=at + PATIENCE)
    return replace(state, calls=_calls(state, at) + 1, called_at=at)


def _calls(state: GroupState, at: float) -> int:
    return state.calls if abs(at - state.called_at) < PATIENCE else 0
