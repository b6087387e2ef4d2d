"""Saying that an answer was wrong. It comes after the ledger and reminders, where "不对" begins a correction."""

from yizhan.app.space import Space
from yizhan.turns.commands.feedback import Disputes
from yizhan.turns.feature import Feature
from yizhan.turns.staff.handoff import Handing
from yizhan.turns.staff.personal_accounts import PersonalAccounts


def build(space: Space) -> Feature:
    handing = Handing(space.store, space.settings, PersonalAccounts(space.settings, space.links))
    disputes = Disputes(space.store, space.settings, handing)
    return Feature(responders=[disputes.respond], reviewers=[disputes.review])
