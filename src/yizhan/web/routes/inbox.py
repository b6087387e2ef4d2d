"""What waits for a person: drafts, handoffs, risky tools and paused workflows; and work that failed for good."""

from dataclasses import dataclass, replace
from typing import get_args

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.approvals import service as desk
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval, State
from yizhan.channels.markup import render
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.jobs import work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.dead_letters import DeadLetter, dead_letters
from yizhan.pipeline.tables.messages import END
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.plugins.drafts import repository as drafts
from yizhan.plugins.drafts.personal_accounts import PersonalAccounts
from yizhan.plugins.handoff import repository as handoffs
from yizhan.plugins.handoff import sharing
from yizhan.plugins.handoff.config import HandoffSettings
from yizhan.plugins.handoff.service import HandoffService
from yizhan.plugins.handoff.tables import pauses
from yizhan.plugins.knowledge.service import audience_named
from yizhan.web.markdown import to_html
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Owner, RequestContext, Staff
from yizhan.web.target_person import caller_in

MOST_BATCHES = 20
"""Bounds the look for someone who may read few of the approvals."""

router = APIRouter(prefix="/api/inbox", tags=["inbox"])

PAGE = ConsolePage(
    "inbox",
    title=Phrase("Inbox", "收件箱"),
    role="staff",
    group="work",
    order=10,
    icon="M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
    topics=(desk.CHANGED, *map(work.wake_topic, get_args(work.Queue))),
)


class Decision(BaseModel):
    approve: bool
    text: str = Field("", max_length=20_000, description="An answer, words to send in a draft's place, or a reason.")
    audience: list[str] = Field(
        [], max_length=100, description="Who else is given an answer: groups, or `everyone` alone. By default nobody."
    )


class Sharing(BaseModel):
    audience: list[str] = Field(min_length=1, max_length=100, description="Groups, or `everyone` alone.")


@dataclass(frozen=True)
class EarlierAnswer:
    question: str
    answer: str


@dataclass(frozen=True)
class InboxItem:
    id: int
    kind: str
    """`draft`, `handoff`, `tool` or `flow`."""
    number: int
    """What `/approve` or `/answer` takes in chat."""
    chat: str
    html: str
    proposed: str
    """A draft's words, or a saved answer that is up for review."""
    created: float
    expires: float
    state: State
    unsent: bool
    """It is a draft that was approved, and then called off or not delivered."""
    decided_by: str
    decided_at: float | None
    text: str
    shareable: bool
    """Its answer will be saved, so it can be given an audience."""
    earlier: EarlierAnswer | None
    """A saved answer to a question like this one, which the caller may share."""


@router.get("")
async def list_waiting(ctx: Staff, cursor: Cursor = None, limit: Limit = 20) -> Page[InboxItem]:
    """What you may decide, newest first."""

    def read(db: Db) -> list[InboxItem]:
        person = caller_in(db, ctx)
        return [_item(db, person, each) for each in desk.inbox(db, person, before=cursor or END, limit=limit + 1)]

    return page_of(await ctx.space.store.read(read), limit, lambda item: item.id)


@router.get("/closed")
async def list_closed(ctx: Staff, cursor: Cursor = None, limit: Limit = 20) -> Page[InboxItem]:
    """What no longer waits, newest first. A page may be short though more follow."""

    def read(db: Db) -> Page[InboxItem]:
        person, before = caller_in(db, ctx), cursor or END
        found: list[Approval] = []
        for _ in range(MOST_BATCHES):
            batch = approvals.page(db, None, before=before, limit=limit + 1)
            found += [each for each in batch if each.state != "pending" and desk.may_decide(person, each)]
            if len(found) > limit or len(batch) <= limit:
                return page_of([_item(db, person, each) for each in found], limit, lambda item: item.id)
            before = batch[-1].id
        return Page(items=[_item(db, person, each) for each in found], next=before)

    return await ctx.space.store.read(read)


@router.post("/{item}/decision", status_code=204)
async def decide(ctx: Staff, item: Number, decision: Decision) -> None:
    """Approve or reject. To approve a handoff is to answer it."""
    try:
        closed = await ctx.space.store.write(_decide, ctx, item, decision)
    except desk.ApprovalNotFound as refusal:
        raise HTTPException(404, f"{refusal.what} Reload the list.") from None
    except desk.AlreadyClosed as refusal:
        raise HTTPException(409, f"{refusal.what} Nothing was changed.") from None
    shared = f" for {', '.join(decision.audience)}" if decision.audience else ""
    ctx.note(f"{closed.kind} {closed.number} {closed.state}{shared}")


@router.post("/{item}/share", status_code=204)
async def share_earlier_answer(ctx: Staff, item: Number, choice: Sharing) -> None:
    """Answer a question with the earlier answer offered for it, which this audience is given from now on."""

    def write(db: Db) -> int:
        settings, person, handoff = ctx.space.settings(), caller_in(db, ctx), approvals.get(db, item)
        lesson = sharing.offered_to(db, person, handoff) if handoff and desk.may_decide(person, handoff) else None
        if handoff is None or lesson is None:
            raise HTTPException(404, "No earlier answer is on offer for that. Reload the list.")
        audience = audience_named(choice.audience, settings) or frozenset()
        if not sharing.admits(db, settings, audience, handoff):
            raise Problem("The asker is not among those readers.", next_step="Choose others, or write an answer.")
        sharing.share(db, settings, person, lesson, audience, ctx.now, answering=handoff)
        return handoff.number

    ctx.note(f"handoff {await ctx.space.store.write(write)} for {', '.join(choice.audience)}")


@router.get("/groups")
async def list_audience_groups(ctx: Staff) -> list[str]:
    """The groups that an answer can be shared with."""
    return sorted(ctx.space.settings().people.groups)


@router.get("/dead")
async def list_dead_letters(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[DeadLetter]:
    """Replies and other work that failed for good, newest first."""
    found = await ctx.space.store.read(dead_letters, before=cursor, limit=limit + 1)
    return page_of(found, limit, lambda letter: letter.id)


@router.post("/dead/{job}/replay", status_code=204)
async def replay_dead_letter(ctx: Owner, job: Number) -> None:
    """Try it again now."""
    if not await ctx.space.store.write(work.replay, job, ctx.now):
        raise _no_dead_letter(job)


@router.delete("/dead/{job}", status_code=204)
async def discard_dead_letter(ctx: Owner, job: Number) -> None:
    """Give up on it for good."""
    if not await ctx.space.store.write(jobs.discard, job):
        raise _no_dead_letter(job)


def _no_dead_letter(job: int) -> HTTPException:
    return HTTPException(404, f"There is no dead letter {job}. Reload the list.")


def _decide(db: Db, ctx: RequestContext, item: int, decision: Decision) -> Approval:
    approve, text = decision.approve, decision.text.strip()
    closed = desk.resolve(db, item, caller_in(db, ctx), ctx.now, approve=approve, text=text)
    if audience := audience_named(decision.audience, ctx.space.settings()):
        if not (approve and _is_shareable(closed)):
            raise Problem("Only the answer to a question can be shared.", next_step="Leave the audience out.")
        handoffs.amend(db, closed, replace(handoffs.request_of(closed), shared_with=tuple(sorted(audience))))
    if approve and closed.kind == handoffs.KIND:
        if not (text or _proposed(closed)):
            # Raising undoes the decision.
            raise Problem("The answer is empty.", next_step="Write one, or close the question.")
        _keep_out_of_the_way(db, ctx, closed)
    return closed


def _keep_out_of_the_way(db: Db, ctx: RequestContext, handoff: Approval) -> None:
    """As after `/answer`: a conversation with staff goes on, and a reply that we were writing is dropped."""
    space, now = ctx.space, ctx.now
    pause = pauses.in_force(db, handoff.chat, handoff.asker, now)
    if pause and pause.handoff:
        pauses.put(db, replace(pause, until=max(pause.until, now + space.settings().section(HandoffSettings).pause)))
    else:
        HandoffService(
            space.store, space.settings, PersonalAccounts(space.settings, space.channels), space.hooks
        ).cancel_for_staff(db, handoff, now)


def _proposed(approval: Approval) -> str:
    if approval.kind == drafts.KIND:
        return render(drafts.ReplyDraft(**approval.arguments).text, "plain")
    return handoffs.request_of(approval).earlier_answer if approval.kind == handoffs.KIND else ""


def _is_shareable(approval: Approval) -> bool:
    return approval.kind == handoffs.KIND and handoffs.request_of(approval).purpose != "person"


def _item(db: Db, person: Person, approval: Approval) -> InboxItem:
    offered = sharing.offered_to(db, person, approval)
    readable = approval.kind != handoffs.KIND or sharing.may_read_answer(db, person, approval)
    return InboxItem(
        id=approval.id,
        kind=approval.kind,
        number=approval.number,
        chat=approval.chat,
        html=to_html(approval.shown),
        proposed=_proposed(approval),
        created=approval.created,
        expires=approval.expires,
        state=approval.state,
        unsent=drafts.mark_not_sent(db, approval),
        decided_by=approval.decided_name,
        decided_at=approval.decided_at,
        text=approval.text if readable else "",
        shareable=_is_shareable(approval),
        earlier=EarlierAnswer(offered.question, offered.answer) if offered else None,
    )
