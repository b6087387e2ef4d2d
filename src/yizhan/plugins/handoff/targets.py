"""The response target: what the asker is told to expect, the reminder, and the escalation."""

from dataclasses import replace
from datetime import datetime
from zoneinfo import ZoneInfo

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import people_in
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.dates import date_and_time
from yizhan.core.language import Language, sentences
from yizhan.core.readers import groups_audience, person_audience
from yizhan.plugin import Db, Phrase, escape
from yizhan.plugins.handoff import assignment, repository
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.repository import CheckTarget, request_of, team_of

WITH_TEAM = Phrase("It is with the team {team}.")
AWAY = Phrase("They are away until {time}.")
EXPECT = Phrase("You can expect an answer by {time}.")
REMINDER = Phrase("This is still waiting, and is due by {time}.")
OVERDUE = Phrase("This was due by {time}, and {who} has not answered.")


def expectation(
    settings: Settings, team: str, due: float | None, now: float, zone: ZoneInfo, language: Language
) -> str:
    """For the asker, in their zone. It is empty where there is one team, no target, and somebody at work."""
    handoffs = settings.section(HandoffSettings)
    back = repository.hours_of(settings, team).after(now)
    said = [WITH_TEAM.filled(team=escape(team))] if len(handoffs.team_names) > 1 else []
    if back > now:
        said.append(AWAY.filled(time=_moment(back, zone)))
    if due and due > now:
        said.append(EXPECT.filled(time=_moment(due, zone)))
    return sentences(*said).say(language)


def check(db: Db, settings: Settings, work: CheckTarget, now: float) -> None:
    handoff = approvals.get(db, work.approval)
    if handoff is None or handoff.state != "pending" or (due := request_of(handoff).due) is None:
        return
    team, assignee = team_of(handoff), assignment.assignee_of(db, settings, handoff)
    time, cause = _moment(due, repository.hours_of(settings, team).zone), f"target:{work.key}:{team}"
    responsible = assignee.audience if assignee else groups_audience([team])
    if work.overdue:
        heading = OVERDUE.filled(time=time, who=escape(assignee.name if assignee else team))
        assignment.show(db, settings, handoff, responsible, heading, now, cause=cause)
        _escalate(db, settings, handoff, heading, now, cause)
    elif now < due:
        assignment.show(db, settings, handoff, responsible, REMINDER.filled(time=time), now, cause=cause)


def _escalate(db: Db, settings: Settings, handoff: Approval, heading: Phrase, now: float, cause: str) -> None:
    """The group that the operator named may read and answer it from now on. Owners always could."""
    group = settings.section(HandoffSettings).level_of(team_of(handoff)).escalate_to
    above = groups_audience(filter(None, [group]))
    if people_in(db, settings, above, owners=False):
        handoff = replace(handoff, approvers=handoff.approvers | above)
        approvals.set_approvers(db, handoff.id, handoff.approvers)
    else:
        owners = people_in(db, settings, frozenset(), owners=True)
        above = person_audience(*(each.identity for each in owners if each.owner))
    assignment.show(db, settings, handoff, above, heading, now, cause=cause)
    db.signal(approval_service.CHANGED, str(handoff.id))
    repository.announce(db, settings, handoff, "escalated", now)


def _moment(at: float, zone: ZoneInfo) -> Phrase:
    return date_and_time(datetime.fromtimestamp(at, zone))
