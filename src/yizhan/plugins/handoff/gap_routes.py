"""Answering a gap: the answer becomes a document, and reaches those who asked."""

from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.notices import excerpt
from yizhan.approvals.tables import Approval
from yizhan.core.frozen import frozen
from yizhan.core.language import language_of
from yizhan.core.readers import EVERYONE, Audience
from yizhan.identity.audiences import audience_named
from yizhan.identity.directory import person_of
from yizhan.pipeline.channel_registry import speaks_as_person
from yizhan.pipeline.tables import messages
from yizhan.plugin import Db, Owner, Problem, escape
from yizhan.plugins.handoff import repository, sharing
from yizhan.plugins.handoff.jobs import ANSWER
from yizhan.plugins.handoff.staff_answer import StaffAnswer
from yizhan.plugins.knowledge.api import UnansweredQuestion, documents, gaps, open_library
from yizhan.web.request_context import RequestContext
from yizhan.web.trimmed import Trimmed

LONGEST_TITLE = 120

router = APIRouter()


class GapAnswer(BaseModel):
    messages: list[Annotated[int, Field(ge=0, le=2**62)]] = Field(
        max_length=500, description="Those that it answers, from a gap's `wordings`."
    )
    question: Trimmed = Field(min_length=1, max_length=2000)
    answer: Trimmed = Field(min_length=1, max_length=20_000)
    audience: list[str] = Field(min_length=1, max_length=100, description="Groups, or `everyone` alone.")


@frozen
class AnsweredGap:
    told: int
    not_readers: int
    """People who asked and may not read it. They still wait."""
    quarantined: bool
    """It repeats restricted text, and so keeps to that text's readers."""


@router.post("/api/knowledge/gaps/answer", tags=["knowledge"])
async def answer_gap(ctx: Owner, new: GapAnswer) -> AnsweredGap:
    """Save the answer as a document, send it to each asker who may read it, and settle their open handoffs."""
    audience = audience_named(new.audience, ctx.space.settings()) or EVERYONE
    if new.messages and not await ctx.space.store.write(gaps.unsettled, new.messages):
        raise HTTPException(404, "That question has been dealt with. Reload the list.")
    heading = " ".join(new.question.split())
    name = "".join(each if each.isprintable() and each not in "\\/" else " " for each in heading)
    name = f"{name[:LONGEST_TITLE].strip()}.md"
    async with open_library(ctx.space) as library:
        text = f"# {heading}\n\n{new.answer}\n"
        report = await library.put(f"upload:{name}", name, text, audience, if_exists="keep_both")
    if report.failures:
        raise Problem(report.failures[0].problem)

    def send(db: Db) -> AnsweredGap:
        # Other documents may have been quarantined for repeating this one, which does not narrow it.
        ours = [each.source for each in report.quarantined if each.source.startswith(f"upload:{name[:-3]}")]
        readers = documents.audience_for(db, ours[0]) if ours else audience
        return AnsweredGap(*_tell_askers(db, ctx, gaps.unsettled(db, new.messages), new.answer, readers), bool(ours))

    return await ctx.space.store.write(send)


def _tell_askers(
    db: Db, ctx: RequestContext, askings: list[UnansweredQuestion], answer: str, audience: Audience
) -> tuple[int, int]:
    """Returns how many people are told, and how many may not be."""
    settings, author = ctx.space.settings(), ctx.person(db)
    handoffs = {each.message: approvals.get(db, gaps.handoff_of(db, each.message) or 0) for each in askings}
    # Staff have already answered the rest.
    waiting = [each for each in askings if not _is_answered(handoffs[each.message])]
    barred = {each.asker for each in waiting if not person_of(db, settings, each.asker).readers.may_see(audience)}
    gaps.settle(db, (each.message for each in askings if each.asker not in barred))

    settled, told = set(), set()
    for handoff in {each.id: each for each in handoffs.values() if each}.values():
        request = repository.request_of(handoff)
        is_open = handoff.state == "pending" and ctx.now < handoff.expires and request.purpose == "question"
        if is_open and approval_service.may_decide(author, handoff) and sharing.admits(db, settings, audience, handoff):
            repository.amend(db, handoff, replace(request, shared_with=tuple(sorted(audience)), reuses=True))
            approval_service.resolve(db, handoff.id, author, ctx.now, approve=True, text=answer)
            settled.add(handoff.id)
            told |= {(each.chat, each.asker) for each in gaps.waiting_on(db, handoff.id) if each.asker not in barred}

    for asking in waiting:
        # What is said to a personal account is its owner's business.
        if asking.asker in barred or speaks_as_person(settings, ctx.space.channels, asking.chat):
            continue
        if (joined := handoffs[asking.message]) and joined.id not in settled and joined.asker != asking.asker:
            gaps.link(db, asking.message, None)
        if (asking.chat, asking.asker) not in told:
            told.add((asking.chat, asking.asker))
            asked, language = messages.get(db, asking.message), language_of(asking.question, settings.language)
            asker = person_of(db, settings, asking.asker, asked.sender_name if asked else "")
            text = ANSWER.say(
                language, name=escape(author.name), question=excerpt(asking.question), text=escape(answer)
            )
            reply = StaffAnswer(text, audience, language, f"gap:{asking.message}")
            reply.post(db, settings, asking.chat, asker, asked, ctx.now)
    return len({asker for _, asker in told}), len(barred)


def _is_answered(handoff: Approval | None) -> bool:
    return handoff is not None and handoff.state == "approved" and bool(handoff.text)
