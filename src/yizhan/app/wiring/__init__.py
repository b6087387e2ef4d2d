"""Each module here joins one feature to a space, with a function `build(space) -> Feature`."""

from importlib import import_module
from typing import TYPE_CHECKING

from yizhan.pipeline.hooks import Feature, combine

if TYPE_CHECKING:
    from yizhan.app.space import Space

ORDER = {
    "basics": "yizhan.app.wiring.pipeline",
    "rules": "yizhan.plugins.rules.hooks",
    "handoff": "yizhan.plugins.handoff.hooks",
    "approvals": "yizhan.app.wiring.approvals",
    "manners": "yizhan.plugins.groups.hooks",
    "membership": "yizhan.plugins.groups.membership_hooks",
    "people": "yizhan.plugins.accounts.hooks",
    "flows": "yizhan.plugins.workflows.hooks",
    "reminders": "yizhan.plugins.reminders.hooks",
    "ledger": "yizhan.plugins.ledger.hooks",
    "memory": "yizhan.plugins.memory.hooks",
    "social": "yizhan.app.wiring.small_talk",
    "disputes": "yizhan.plugins.handoff.dispute_hooks",
    "knowledge": "yizhan.plugins.knowledge.hooks",
    "tools": "yizhan.app.wiring.tools",
    "skills": "yizhan.plugins.skills.hooks",
    "office": "yizhan.plugins.office.hooks",
    "profiles": "yizhan.app.wiring.profiles",
    "voice": "yizhan.plugins.writing_style.hooks",
    "masking": "yizhan.plugins.masking.hooks",
    "digest": "yizhan.plugins.reports.digest_hooks",
    "money": "yizhan.app.wiring.budget",
    "drafts": "yizhan.plugins.handoff.draft_hooks",
    "sensors": "yizhan.plugins.sensors.hooks",
    "upkeep": "yizhan.app.wiring.maintenance",
    "web": "yizhan.app.wiring.web",
    "report": "yizhan.plugins.reports.hooks",
}
"""Screens, responders and reviewers are tried in this order."""


def build_each(space: "Space") -> dict[str, Feature]:
    return {name: import_module(ORDER[name]).build(space) for name in ORDER}


def build_all(space: "Space") -> Feature:
    return combine(build_each(space).values())
