"""Handoffs in the console's inbox."""

from collections.abc import Sequence
from dataclasses import replace

from yizhan.approvals import tables as approvals
from yizhan.approvals.kinds import ApprovalDetails, Assignment, EarlierAnswer
from yizhan.approvals.tables import Approval, State
from yizhan.core.readers import Audience, Person
from yizhan.pipeline.chat_view import WRITTEN_BY
from yizhan.pipeline.inbox import turn_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db, Problem
from yizhan.plugins.handoff import assignment, repository, sharing, unanswered
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import pauses
from yizhan.plugins.knowledge.api import gaps


def describe(service: HandoffService, db: Db, person: Person, handoff: Approval) -> ApprovalDetails:
    request, offered = repository.request_of(handoff), sharing.offered_to(db, person, handoff)
    settings = service.settings()
    holder = assignment.assignee_of(db, settings, handoff)
    return ApprovalDetails(
        proposed=request.earlier_answer,
        message=request.message,
        readable=sharing.may_read_answer(db, person, handoff),
        shareable=request.purpose != "person",
        shared_with=frozenset(request.shared_with) or None,
        earlier=EarlierAnswer(offered.question, offered.answer) if offered else None,
        assignment=Assignment(
            team=repository.team_of(handoff),
            assignee=holder.name if holder else "",
            mine=holder is not None and holder.identity in person.identities,
            due=request.due,
            other_teams=assignment.other_teams(settings, handoff),
        ),
    )


def holding(db: Db, asked: Sequence[Message]) -> State | None:
    last = asked[-1]
    if unanswered.OWED_TO in last.details:
        return "pending"
    # A question may wait on somebody else's handoff, in the same words.
    joined = approvals.get(db, gaps.handoff_of(db, last.id) or 0)
    causes = (f"person:{turn_key(asked[0].id)}", f"handoff:{last.id}:None")
    handoff = joined or next(filter(None, (approvals.by_cause(db, cause) for cause in causes)), None)
    if handoff and handoff.state == "pending" and repository.request_of(handoff).purpose == "person":
        # A reply in Conversations leaves the request open, though the person who was asked for has come.
        since = messages.following(db, last.chat, last.id, unanswered.LOOKED_AT)
        return "approved" if any(WRITTEN_BY in each.details for each in since) else "pending"
    return handoff.state if handoff else None


def on_answered(service: HandoffService, db: Db, handoff: Approval, audience: Audience | None, now: float) -> None:
    """As after `/answer`: a conversation with staff goes on, and a reply that we were writing is dropped."""
    request = repository.request_of(handoff)
    if not (handoff.text or request.earlier_answer):
        raise Problem("The answer is empty.", next_step="Write one, or close the question.")
    if audience:
        repository.amend(db, handoff, replace(request, shared_with=tuple(sorted(audience))))
    pause = pauses.in_force(db, handoff.chat, handoff.asker, now)
    if pause and pause.handoff:
        pauses.put(db, replace(pause, until=max(pause.until, now + service.settings().section(HandoffSettings).pause)))
    else:
        service.cancel_for_staff(db, handoff, now)
