"""Each module here joins one feature to a space, with a function `build(space) -> Feature`."""

from importlib import import_module
from typing import TYPE_CHECKING

from yizhan.turns.feature import Feature, combine

if TYPE_CHECKING:
    from yizhan.app.space import Space

ORDER = (
    "basics",
    "rules",
    "handoff",
    "approvals",
    "manners",
    "membership",
    "people",
    "flows",
    "reminders",
    "ledger",
    "memory",
    "social",
    "disputes",
    "knowledge",
    "tools",
    "skills",
    "office",
    "profiles",
    "voice",
    "masking",
    "digest",
    "money",
    "drafts",
    "sensors",
    "upkeep",
    "web",
    "report",
)
"""Screens, responders and reviewers are tried in this order."""


def build_each(space: "Space") -> dict[str, Feature]:
    return {name: import_module(f"{__name__}.{name}").build(space) for name in ORDER}


def build_all(space: "Space") -> Feature:
    return combine(build_each(space).values())
