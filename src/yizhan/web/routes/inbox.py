"""What waits for a person: drafts, handoffs, risky tools and paused workflows; and work that failed for good."""

from typing import get_args

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.kinds import ApprovalDetails, ApprovalKind, Assignment, EarlierAnswer
from yizhan.approvals.tables import Approval, State
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase, StoredText
from yizhan.core.readers import Person
from yizhan.db.connection import Db
from yizhan.identity.audiences import audience_named
from yizhan.identity.tables import chats
from yizhan.jobs import work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.chat_view import WRITTEN_BY
from yizhan.pipeline.dead_letters import dead_letters
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import END
from yizhan.pipeline.turn import parse_command
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web.chat_lines import ChatLine, chat_access, line_of
from yizhan.web.markdown import to_html
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Owner, RequestContext, Staff
from yizhan.web.target_person import caller_in

LOOKED_AT, MOST_LATER = 30, 4
MOST_BATCHES = 20
"""Bounds the look for someone who may read few of the approvals."""

router = APIRouter(prefix="/api/inbox", tags=["inbox"])

PAGE = ConsolePage(
    "inbox",
    title=Phrase("Inbox"),
    role="staff",
    group="inbox",
    order=10,
    topics=(approval_service.CHANGED, *map(work.wake_topic, get_args(work.Queue))),
)


@frozen
class ListedDeadLetter:
    id: int
    kind: str
    chat: str
    failed_at: float
    error: StoredText
    text: str
    chat_name: str
    html: str
    """Of `text`."""


class Decision(BaseModel):
    approve: bool
    text: str = Field("", max_length=20_000, description="An answer, words to send in a draft's place, or a reason.")
    audience: list[str] = Field(
        [], max_length=100, description="Who else is given an answer: groups, or `everyone` alone. By default nobody."
    )


@frozen
class Conversation:
    name: str
    message: int | None
    """The one that the item is about."""
    later: list[ChatLine]
    """The last few that followed it, oldest first, as far as the caller may read them."""


@frozen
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
    assignment: Assignment | None
    """Who has a question, and when it is due."""
    conversation: Conversation | None
    """None if the caller may not open its chat."""


@router.get("")
async def list_waiting(ctx: Staff, cursor: Cursor = None, limit: Limit = 20) -> Page[InboxItem]:
    """What you may decide, newest first."""

    def read(db: Db) -> list[InboxItem]:
        person = caller_in(db, ctx)
        return [
            _item(db, ctx, person, each)
            for each in approval_service.inbox(db, person, before=cursor or END, limit=limit + 1)
        ]

    return page_of(await ctx.space.store.read(read), limit, lambda item: item.id)


@router.get("/closed")
async def list_closed(ctx: Staff, cursor: Cursor = None, limit: Limit = 20) -> Page[InboxItem]:
    """What no longer waits, newest first. A page may be short though more follow."""

    def read(db: Db) -> Page[InboxItem]:
        person, before = caller_in(db, ctx), cursor or END
        found: list[Approval] = []
        for _ in range(MOST_BATCHES):
            batch = approvals.page(db, None, before=before, limit=limit + 1)
            found += [each for each in batch if each.state != "pending" and approval_service.may_decide(person, each)]
            if len(found) > limit or len(batch) <= limit:
                return page_of([_item(db, ctx, person, each) for each in found], limit, lambda item: item.id)
            before = batch[-1].id
        return Page(items=[_item(db, ctx, person, each) for each in found], next=before)

    return await ctx.space.store.read(read)


@router.post("/{item}/decision", status_code=204)
async def decide(ctx: Staff, item: Number, decision: Decision) -> None:
    """Approve or reject. To approve a handoff is to answer it."""
    try:
        closed = await ctx.space.store.write(_decide, ctx, item, decision)
    except approval_service.ApprovalNotFound:
        raise HTTPException(404, "That is no longer waiting for you.") from None
    except approval_service.AlreadyClosed:
        raise HTTPException(409, _too_late(await ctx.space.store.read(approvals.get, item))) from None
    note = Phrase("approved {item:phrase}" if decision.approve else "rejected {item:phrase}", context="audit log")
    if decision.audience:
        note = Phrase("approved {item:phrase} for {groups}", context="audit log", groups=", ".join(decision.audience))
    what = Phrase("question {n}" if closed.series == "handoff" else "approval {n}", context="audit log")
    ctx.note(note.filled(item=what.filled(n=closed.number)))


@router.get("/groups")
async def list_audience_groups(ctx: Staff) -> list[str]:
    """The groups that an answer can be shared with."""
    return sorted(ctx.space.settings().people.groups)


@router.get("/dead")
async def list_dead_letters(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[ListedDeadLetter]:
    """Replies and other work that failed for good, newest first."""

    def read(db: Db) -> list[ListedDeadLetter]:
        return [
            ListedDeadLetter(**vars(each), chat_name=chats.get(db, each.chat).name, html=to_html(each.text))
            for each in dead_letters(db, before=cursor, limit=limit + 1)
        ]

    return page_of(await ctx.space.store.read(read), limit, lambda letter: letter.id)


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


def _too_late(closed: Approval | None) -> Phrase:
    if closed and closed.decided_name:
        late = Phrase("{name} has already dealt with number {n}, so nothing was sent.")
        return late.filled(name=closed.decided_name, n=closed.number)
    return Phrase("It has expired or been withdrawn, so nothing was sent.")


def _no_dead_letter(job: int) -> HTTPException:
    return HTTPException(404, Phrase("There is no dead letter {job}. Reload the list.", job=job))


def _decide(db: Db, ctx: RequestContext, item: int, decision: Decision) -> Approval:
    """Raising undoes the decision."""
    person = caller_in(db, ctx)
    closed = approval_service.resolve(db, item, person, ctx.now, approve=decision.approve, text=decision.text.strip())
    kind, audience = _kind_of(ctx, closed), audience_named(decision.audience, ctx.space.settings())
    if audience and not (decision.approve and kind and kind.describe(db, person, closed).shareable):
        raise Problem("Only the answer to a question can be shared.", next_step="Leave the audience out.")
    if decision.approve:
        if kind is None:
            raise Problem("The plugin that asked for this is not running.", next_step="Enable it, or reject this.")
        kind.on_approved(db, closed, audience, ctx.now)
    return closed


def _kind_of(ctx: RequestContext, approval: Approval) -> ApprovalKind | None:
    return next((kind for kind in ctx.space.hooks.approval_kinds if kind.name == approval.kind), None)


def _item(db: Db, ctx: RequestContext, person: Person, approval: Approval) -> InboxItem:
    kind = _kind_of(ctx, approval)
    # Only its plugin knows who else may read the text.
    details = kind.describe(db, person, approval) if kind else ApprovalDetails(readable=person.owner)
    return InboxItem(
        id=approval.id,
        kind=approval.kind,
        number=approval.number,
        chat=approval.chat,
        html=to_html(approval.shown_in(ctx.language)),
        proposed=details.proposed,
        created=approval.created,
        expires=approval.expires,
        state=approval.state,
        unsent=details.unsent,
        decided_by=approval.decided_name,
        decided_at=approval.decided_at,
        text=approval.text if details.readable else "",
        shareable=details.shareable,
        earlier=details.earlier,
        assignment=details.assignment,
        conversation=_conversation(db, ctx, person, approval, details.message),
    )


def _conversation(
    db: Db, ctx: RequestContext, person: Person, approval: Approval, about: int | None
) -> Conversation | None:
    view = chat_access(ctx).view(db, person, approval.chat, ctx.now) if approval.chat else None
    if view is None:
        return None
    recent = view.latest(LOOKED_AT) if approval.state == "pending" else []
    asked = messages.get(db, about) if about else None
    since = [each for each in recent if (each.id > asked.id if asked else each.at > approval.created)]
    # Commands, other people's talk and our own "I have passed it on" tell staff nothing.
    since = [each for each in since if each.role == "assistant" or not parse_command(each.text)]
    turns = {each.trace for each in since if each.sender == approval.asker} - {None, asked and asked.trace}
    theirs = (
        each
        for each in since
        if each.sender == approval.asker or each.trace in turns or each.role == "owner" or WRITTEN_BY in each.details
    )
    readable = [each for each in theirs if each.state != "recalled" and view.may_read(each)]
    return Conversation(view.chat.name, about, [line_of(ctx, view, each) for each in readable[-MOST_LATER:]])
