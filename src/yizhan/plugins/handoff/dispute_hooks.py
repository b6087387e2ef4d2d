"""Saying that an answer was wrong. It comes after the ledger and reminders, where "不对" begins a correction."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature
from yizhan.plugins.handoff.feedback import Disputes
from yizhan.plugins.handoff.personal_accounts import PersonalAccounts
from yizhan.plugins.handoff.service import HandoffService


def build(space: Space) -> Feature:
    handing = HandoffService(space.store, space.settings, PersonalAccounts(space.settings, space.links))
    disputes = Disputes(space.store, space.settings, handing)
    return Feature(responders=[disputes.respond], reviewers=[disputes.review])
