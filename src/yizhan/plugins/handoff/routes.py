"""Saved answers and feedback, on the Inbox, Knowledge and Quality pages."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.identity.audiences import audience_named
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, Owner, Problem, Staff
from yizhan.plugins.handoff import gap_routes, helpdesk_routes, sharing
from yizhan.plugins.handoff.saved_answers import remove, save
from yizhan.plugins.handoff.tables import feedback, saved_answers
from yizhan.plugins.handoff.tables.feedback import Rating
from yizhan.plugins.handoff.tables.saved_answers import SavedAnswer
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.quoting import quote_exchange
from yizhan.web.target_person import caller_in

router = APIRouter()
router.routes.extend(helpdesk_routes.router.routes)
router.routes.extend(gap_routes.router.routes)

Groups = Annotated[list[str], Field(max_length=100)]


class Sharing(BaseModel):
    audience: list[str] = Field(min_length=1, max_length=100, description="Groups, or `everyone` alone.")


class Confirmation(BaseModel):
    audience: Groups = Field(description="Groups, or `everyone` alone, or none for each one's asker.")


class Revision(BaseModel):
    answer: str | None = Field(None, max_length=20_000, pattern=r"\S")
    audience: Groups | None = Field(None, description="Groups, or `everyone` alone, or none for the asker only.")


@frozen
class ApprovedAnswer:
    id: int
    question: str
    answer: str
    author: str
    audience: list[str]
    at: float
    withheld: bool
    """An earlier version gave it to everyone unasked. It is given to nobody until its readers are set."""


@frozen
class QuotedOpinion:
    opinion: Rating
    question: str
    reply: str


@router.post("/api/inbox/{item}/share", tags=["inbox"], status_code=204)
async def share_earlier_answer(ctx: Staff, item: Number, choice: Sharing) -> None:
    """Answer a question with the earlier answer offered for it, which this audience is given from now on."""

    def write(db: Db) -> int:
        settings, person, handoff = ctx.space.settings(), caller_in(db, ctx), approvals.get(db, item)
        saved = (
            sharing.offered_to(db, person, handoff)
            if handoff and approval_service.may_decide(person, handoff)
            else None
        )
        if handoff is None or saved is None:
            raise HTTPException(404, "No earlier answer is on offer for that. Reload the list.")
        audience = audience_named(choice.audience, settings) or frozenset()
        if not sharing.admits(db, settings, audience, handoff):
            raise Problem("The asker is not among those readers.", next_step="Choose others, or write an answer.")
        sharing.share(db, settings, person, saved, audience, ctx.now, answering=handoff)
        return handoff.number

    number, groups = await ctx.space.store.write(write), ", ".join(choice.audience)
    ctx.note(Phrase("handoff {number} for {groups}", context="audit log", number=number, groups=groups))


@router.get("/api/quality/feedback", tags=["quality"])
async def list_feedback(ctx: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedOpinion]:
    """From `/good` and `/bad`, the newest replies first."""

    def read(db: Db) -> list[QuotedOpinion]:
        found = feedback.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedOpinion(each, *quote_exchange(db, each.trace)) for each in found]

    return page_of(await ctx.space.store.read(read), limit, lambda each: each.opinion.trace)


@router.get("/api/knowledge/answers", tags=["knowledge"])
async def list_approved_answers(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[ApprovedAnswer]:
    """What staff answered, newest first."""
    found = await ctx.space.store.read(saved_answers.page, before=cursor or END, limit=limit + 1)
    listed = [
        ApprovedAnswer(a.handoff, a.question, a.answer, a.author_name, sorted(a.audience), a.at, a.withheld)
        for a in found
    ]
    return page_of(listed, limit, lambda answer: answer.id)


@router.get("/api/knowledge/answers/withheld", tags=["knowledge"])
async def count_withheld_answers(ctx: Owner) -> int:
    """How many saved answers wait for an owner to set their readers."""
    return len(await ctx.space.store.read(saved_answers.withheld))


@router.post("/api/knowledge/answers/withheld", tags=["knowledge"], status_code=204)
async def confirm_withheld_answers(ctx: Owner, change: Confirmation) -> None:
    """Set the readers of all the withheld answers at once."""
    settings = ctx.space.settings()
    readers = audience_named(change.audience, settings)
    count = await ctx.space.store.write(
        lambda db: sharing.release_withheld(db, settings, ctx.person(db), readers, ctx.now)
    )
    note = Phrase("{name}, readable by {groups}" if change.audience else "{name} for their askers", context="audit log")
    ctx.note(note.filled(name=count, groups=", ".join(change.audience)))


@router.patch("/api/knowledge/answers/{answer}", tags=["knowledge"], status_code=204)
async def revise_answer(ctx: Owner, answer: Number, change: Revision) -> None:
    """Change its words, its readers or both."""

    def revise(db: Db) -> None:
        saved, author = _saved(db, answer), ctx.person(db)
        if change.answer is not None:
            saved = replace(saved, answer=change.answer, author=author.identity, author_name=author.name, at=ctx.now)
        if change.audience is None:
            save(db, saved)
        else:
            settings = ctx.space.settings()
            readers = audience_named(change.audience, settings) or sharing.asker_alone(saved)
            sharing.share(db, settings, author, saved, readers, ctx.now)

    await ctx.space.store.write(revise)
    if change.audience is not None:
        note = Phrase("readable by {groups}" if change.audience else "for the asker", context="audit log")
        ctx.note(note.filled(groups=", ".join(change.audience)))


@router.delete("/api/knowledge/answers/{answer}", tags=["knowledge"], status_code=204)
async def remove_answer(ctx: Owner, answer: Number) -> None:
    """It is given to nobody again."""
    await ctx.space.store.write(lambda db: remove(db, _saved(db, answer).handoff))


def _saved(db: Db, answer: int) -> SavedAnswer:
    if saved := saved_answers.get(db, answer):
        return saved
    raise HTTPException(404, "That answer is no longer saved.")
