"""Handing a question to staff. A handoff is an approval in a series of its own, whose decision is the answer."""

import logging
from dataclasses import dataclass
from typing import Final, Literal

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import describe_asker, notify_approvers, people_in, quotation
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.language import Language
from yizhan.core.readers import Audience, Person, groups_audience
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, JobSpec, Phrase
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.knowledge.api import UnansweredQuestion, gaps

KIND: Final = "handoff"
MOST_OPEN = 10
"""For one asker in one chat."""
LONGEST_SHOWN = 2000

ASKS = Phrase("{who} asks:\n\n{words}", "{who} 问：\n\n{words}")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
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


@dataclass(frozen=True)
class ConcludeHandoff(JobSpec):
    kind = "handoff"
    approval: int


@dataclass(frozen=True)
class OfferAnswer(JobSpec):
    kind = "offer-answer"
    approval: int


def request_of(handoff: Approval) -> HandoffRequest:
    return HandoffRequest(**handoff.arguments)


def amend(db: Db, handoff: Approval, request: HandoffRequest) -> None:
    approvals.set_arguments(db, handoff.id, vars(request))


def staff(settings: Settings) -> Audience:
    return groups_audience(filter(None, [settings.section(HandoffSettings).to]))


def is_staff(settings: Settings, person: Person) -> bool:
    return person.owner or person.readers.may_see(staff(settings))


def is_staffed(db: Db, settings: Settings) -> bool:
    if people_in(db, settings, staff(settings), owners=False):
        return True
    if settings.section(HandoffSettings).to:
        log.warning(
            "handoff.to names the group %r, which has nobody: fill it in people.groups.",
            settings.section(HandoffSettings).to,
        )
    return False


def open_handoff(
    db: Db, settings: Settings, request: HandoffRequest, now: float, *, cause: str, chat: str, asker: str, shown: str
) -> Approval:
    approval = approval_service.ApprovalRequest(
        KIND,
        cause,
        chat,
        asker,
        shown,
        vars(request),
        staff(settings),
        seconds=settings.section(HandoffSettings).expiry,
        series=KIND,
    )
    handoff = approval_service.open_approval(db, settings, approval, ConcludeHandoff, now)
    notify_approvers(db, settings, handoff, now)
    return handoff


def accepts_follow_up(db: Db, settings: Settings, chat: str, asker: str) -> bool:
    theirs = sum(handoff.asker == asker for handoff in approvals.pending_in(db, chat, KIND))
    return theirs < MOST_OPEN and is_staffed(db, settings)


def hand_off(db: Db, settings: Settings, asking: UnansweredQuestion, language: Language, now: float) -> None:
    """Staff hear of an open question once. Whoever else asks it waits for the same answer."""
    gaps.add(db, asking)
    gaps.link(
        db, asking.message, gaps.open_handoff(db, asking.wording) or open_takeover(db, settings, asking, language, now)
    )


def open_takeover(
    db: Db, settings: Settings, asking: UnansweredQuestion, language: Language, now: float, offered: int | None = None
) -> int:
    """As a handoff of its own. Returns its id. Unless an earlier answer is `offered`, a job looks for one."""
    message = messages.get(db, asking.message)
    who = describe_asker(db, asking.chat, asking.asker, message.sender_name if message else "")
    handoff = open_handoff(
        db,
        settings,
        HandoffRequest("question", asking.question, language, asking.message, offered=offered),
        now,
        cause=f"handoff:{asking.message}:{gaps.handoff_of(db, asking.message)}",
        chat=asking.chat,
        asker=asking.asker,
        shown=ASKS.say(language, who=who, words=quotation(asking.question)),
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
