"""Handing a question to staff. A handoff is an approval in a series of its own, whose decision is the answer."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Final, Literal
from uuid import uuid4

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import describe_asker, notify_approvers, quotation
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.readers import Person, groups_audience
from yizhan.identity.directory import members_of
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import messages
from yizhan.plugin import Button, Db, JobSpec, Phrase
from yizhan.plugins.handoff.config import HandoffSettings, TicketSettings
from yizhan.plugins.handoff.hours import WorkingHours
from yizhan.plugins.knowledge.api import UnansweredQuestion, gaps

KIND: Final = "handoff"
MOST_OPEN = 10
"""For one asker in one chat."""
LONGEST_SHOWN = 2000

ASKS = Phrase("{who} asks:\n\n{words}")
CLAIM = Phrase("Claim")

TicketEvent = Literal[
    "opened", "message", "assigned", "passed", "escalated", "answered", "closed", "expired", "withdrawn"
]

log = logging.getLogger(__name__)


@frozen
class HandoffRequest:
    """A handoff's arguments."""

    purpose: Literal["question", "person", "review"]
    """A question to answer, a wish to talk to a person, or a saved answer to look at again."""
    question: str
    language: Language
    message: int | None = None
    earlier_answer: str = ""
    earlier_audience: tuple[str, ...] = ()
    since: int | None = None
    """An earlier message that is handed over with `message`."""
    offered: int | None = None
    """A saved answer that staff could share in reply, by the id of its own handoff."""
    shared_with: tuple[str, ...] = ()
    """The audience that staff chose as they answered."""
    reuses: bool = False
    """It was answered by sharing a saved answer, so there is nothing new to save."""
    team: str = ""
    """Empty, as it is opened, for the default team."""
    among_teams: bool = False
    """There are other teams, and the rest of its chat may be for them."""
    assignee: str = ""
    due: float | None = None


@frozen
class ConcludeHandoff(JobSpec):
    kind = "handoff"
    approval: int


@frozen
class OfferAnswer(JobSpec):
    kind = "offer-answer"
    approval: int


@frozen
class CheckTarget(JobSpec):
    """The reminder, or if `overdue` the escalation."""

    kind = "handoff-target"
    approval: int
    overdue: bool

    @property
    def key(self) -> str:
        return f"{self.approval}:{'overdue' if self.overdue else 'reminder'}"


@frozen
class SendTicketEvent(JobSpec):
    kind = "ticket-event"
    approval: int
    event: TicketEvent
    delivery: str
    at: float
    messages: Sequence[int] = ()

    @property
    def lane(self) -> str:
        return f"ticket:{self.approval}"


def request_of(handoff: Approval) -> HandoffRequest:
    return HandoffRequest(**handoff.arguments)


def amend(db: Db, handoff: Approval, request: HandoffRequest) -> None:
    approvals.set_arguments(db, handoff.id, vars(request))


def team_of(handoff: Approval) -> str:
    """One that an earlier version opened names its team only as its approvers."""
    return request_of(handoff).team or min(handoff.approvers, default="").partition(":")[2]


def is_staff(settings: Settings, person: Person) -> bool:
    """In a team, or among those that one escalates to."""
    handoffs = settings.section(HandoffSettings)
    above = (handoffs.level_of(team).escalate_to for team in handoffs.team_names)
    return person.owner or not person.groups.isdisjoint([*handoffs.team_names, *above])


def staffed_team(db: Db, settings: Settings, team: str) -> str:
    """The default team stands in for one that has nobody, or is a team no longer."""
    handoffs = settings.section(HandoffSettings)
    return team if team in handoffs.teams and members_of(db, settings, team) else handoffs.to or ""


def hours_of(settings: Settings, team: str) -> WorkingHours:
    return settings.section(HandoffSettings).level_of(team).working_hours(settings.timezone)


def due_time(settings: Settings, team: str, request: HandoffRequest, now: float) -> float | None:
    """Nobody waits for a review, so it has no target."""
    minutes = settings.section(HandoffSettings).level_of(team).target_minutes
    return hours_of(settings, team).after(now, minutes * 60) if minutes and request.purpose != "review" else None


def watch_target(db: Db, settings: Settings, handoff: Approval, now: float) -> None:
    """The reminder comes when half of its team's target has passed."""
    team, due = team_of(handoff), request_of(handoff).due
    if due is None:
        return
    minutes = settings.section(HandoffSettings).level_of(team).target_minutes
    halfway = hours_of(settings, team).after(handoff.created, minutes * 30) if minutes else now
    for work in (reminder := CheckTarget(handoff.id, overdue=False), escalation := CheckTarget(handoff.id, True)):
        jobs.cancel(db, work)
    if now < halfway < due:
        jobs.add(db, reminder, now, due=halfway)
    jobs.add(db, escalation, now, due=max(now, due))


def claim_buttons(handoff: Approval, language: Language) -> list[Button]:
    """A single team with no target just answers."""
    request = request_of(handoff)
    wanted = (request.among_teams or request.due) and not request.assignee
    return [Button(CLAIM.say(language), f"/claim {handoff.number}")] if wanted else []


def is_sent_out(settings: Settings, handoff: Approval) -> bool:
    webhook = settings.section(TicketSettings).webhook
    return webhook is not None and team_of(handoff) in webhook.teams and request_of(handoff).purpose != "review"


def announce(
    db: Db, settings: Settings, handoff: Approval, event: TicketEvent, now: float, said: Sequence[int] = ()
) -> None:
    """To the outside ticket system, if it has this one's team. `said` are the ids of its asker's new messages."""
    if is_sent_out(settings, handoff):
        jobs.add(db, SendTicketEvent(handoff.id, event, uuid4().hex, now, said), now)


def announce_erased(db: Db, settings: Settings, handoff: int, now: float) -> None:
    """Its team is no longer known, and the event holds nothing but its id."""
    if settings.section(TicketSettings).webhook:
        jobs.add(db, SendTicketEvent(handoff, "withdrawn", uuid4().hex, now), now)


def is_staffed(db: Db, settings: Settings) -> bool:
    if members_of(db, settings, settings.section(HandoffSettings).to or ""):
        return True
    if settings.section(HandoffSettings).to:
        log.warning(
            "handoff.to names the group %r, which has nobody: fill it in people.groups.",
            settings.section(HandoffSettings).to,
        )
    return False


def open_handoff(
    db: Db,
    settings: Settings,
    request: HandoffRequest,
    now: float,
    *,
    cause: str,
    chat: str,
    asker: str,
    shown: Callable[[Language], str],
) -> Approval:
    handoffs, team = settings.section(HandoffSettings), staffed_team(db, settings, request.team)
    due = due_time(settings, team, request, now)
    request = replace(request, team=team, among_teams=len(handoffs.team_names) > 1, due=due)
    approval = approval_service.ApprovalRequest(
        KIND,
        cause,
        chat,
        asker,
        shown,
        vars(request),
        groups_audience(filter(None, [team])),
        # So that a long holiday does not close what nobody has yet been able to answer.
        seconds=(due or hours_of(settings, team).after(now)) - now + handoffs.expiry,
        series=KIND,
    )
    if earlier := approvals.by_cause(db, cause):
        return earlier
    handoff = approval_service.open_approval(db, settings, approval, ConcludeHandoff, now)
    notify_approvers(db, settings, handoff, now, partial(claim_buttons, handoff))
    watch_target(db, settings, handoff, now)
    announce(db, settings, handoff, "opened", now)
    return handoff


def accepts_follow_up(db: Db, settings: Settings, chat: str, asker: str) -> bool:
    theirs = sum(handoff.asker == asker for handoff in approvals.pending_in(db, chat, KIND))
    return theirs < MOST_OPEN and is_staffed(db, settings)


def hand_off(db: Db, settings: Settings, asking: UnansweredQuestion, language: Language, now: float, team: str) -> None:
    """Staff hear of an open question once. Whoever else asks it waits for the same answer."""
    gaps.add(db, asking)
    gaps.link(
        db,
        asking.message,
        gaps.open_handoff(db, asking.wording) or open_takeover(db, settings, asking, language, now, team=team),
    )


def open_takeover(
    db: Db,
    settings: Settings,
    asking: UnansweredQuestion,
    language: Language,
    now: float,
    offered: int | None = None,
    team: str = "",
) -> int:
    """As a handoff of its own. Returns its id. Unless an earlier answer is `offered`, a job looks for one."""
    message = messages.get(db, asking.message)
    who = describe_asker(db, asking.chat, asking.asker, message.sender_name if message else "")
    handoff = open_handoff(
        db,
        settings,
        HandoffRequest("question", asking.question, language, asking.message, offered=offered, team=team),
        now,
        cause=f"handoff:{asking.message}:{gaps.handoff_of(db, asking.message)}",
        chat=asking.chat,
        asker=asking.asker,
        shown=ASKS.filled(who=who, words=quotation(asking.question)).say,
    )
    if offered is None:
        jobs.add(db, OfferAnswer(handoff.id), now)
    return handoff.id


def retract_question(db: Db, message: int, now: float) -> None:
    """Its sender recalled it."""
    handoff = gaps.forget(db, message)
    found = approvals.get(db, handoff) if handoff else None
    if found and request_of(found).message == message:
        approval_service.withdraw(db, found.id, now)
