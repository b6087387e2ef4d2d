"""What people thought of the replies, how the test set scores, and how well the router chose."""

import asyncio
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, File, HTTPException, UploadFile
from pydantic import BaseModel, Field

from yizhan.agent.tables import route_window, routes
from yizhan.agent.tables.routes import Quality, Route
from yizhan.channels.markup import render
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.jobs import work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import END
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.plugins.handoff.tables import feedback
from yizhan.plugins.handoff.tables.feedback import Rating
from yizhan.plugins.knowledge import evaluation
from yizhan.plugins.knowledge.evaluation import Added, AskedQuestion, Evaluate
from yizhan.plugins.knowledge.evaluation_sheet import read_cases
from yizhan.plugins.knowledge.tables import evaluations
from yizhan.plugins.knowledge.tables.evaluations import Case, Run
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Owner

LATEST_ROUTES = 1000
LATEST_TURNS = 500
LONGEST_QUOTE = 600

router = APIRouter(prefix="/api/quality", tags=["quality"])

PAGE = ConsolePage(
    "quality",
    title=Phrase("Quality", "回答质量"),
    role="owner",
    group="behave",
    order=40,
    icon="M4 11h4v9H4zM8 11l4-7c2 0 2.5 1.5 2 3l-.7 3H20l-1.5 10H8",
    topics=(POSTED, evaluations.TOPIC),
)


@dataclass(frozen=True)
class QuotedOpinion:
    opinion: Rating
    question: str
    reply: str


@dataclass(frozen=True)
class QuotedRoute:
    route: Route
    question: str


@dataclass(frozen=True)
class RoutingQuality:
    routing: bool
    """Whether `agent.mode` is `router`."""
    specialists: list[Quality]


class NewCase(BaseModel):
    """With neither `expected` nor `source`, the documents have no answer to it."""

    question: str
    expected: str = Field("", description="Words that the answer must have.")
    source: str = Field("", description="The document that it must cite.")
    trace: int | None = Field(None, ge=1, le=END, description="The turn that it is from, to be erased with its asker.")


@dataclass(frozen=True)
class Score:
    last: Run | None
    before: Run | None
    better: int
    worse: int
    running: bool


@router.get("/feedback")
async def list_feedback(ctx: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedOpinion]:
    """From `/good` and `/bad`, the newest replies first."""

    def read(db: Db) -> list[QuotedOpinion]:
        found = feedback.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedOpinion(each, *_exchange(db, each.trace)) for each in found]

    return page_of(await ctx.space.store.read(read), limit, lambda each: each.opinion.trace)


@router.get("/routing")
async def read_routing_quality(ctx: Owner) -> RoutingQuality:
    """For each specialist, over the latest 1,000 routed turns."""
    found = await ctx.space.store.read(lambda db: routes.quality(db, route_window.start_of_latest(db, LATEST_ROUTES)))
    return RoutingQuality(ctx.space.settings().agent.mode == "router", found)


@router.get("/routes")
async def list_routes(ctx: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedRoute]:
    """The router's choices, newest first."""

    def read(db: Db) -> list[QuotedRoute]:
        found = routes.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedRoute(each, _exchange(db, each.trace)[0]) for each in found]

    return page_of(await ctx.space.store.read(read), limit, lambda each: each.route.trace)


@router.get("/tests")
async def read_test_score(ctx: Owner) -> Score:
    """The test set's last two runs, and how many questions did better or worse."""

    def read(db: Db) -> Score:
        last, before, *_ = (*evaluations.latest_runs(db), None, None)
        changes = list(map(evaluation.change, evaluations.cases(db)))
        running = jobs.lane_has_work(db, Evaluate().lane)
        return Score(last, before, sum(each > 0 for each in changes), sum(each < 0 for each in changes), running)

    return await ctx.space.store.read(read)


@router.post("/tests/runs", status_code=202)
async def run_tests(ctx: Owner) -> None:
    """Begin to score the test set, with no model. Nothing is sent."""
    if not await ctx.space.store.read(evaluations.cases):
        raise Problem("The test set is empty.", next_step="Add a question first.")
    await ctx.space.store.write(work.add, Evaluate(), ctx.now)


@router.get("/tests/questions")
async def list_test_questions(ctx: Owner, misses: bool = False, cursor: Cursor = None, limit: Limit = 50) -> Page[Case]:
    """Oldest first. `misses` keeps those that were wrong, missed or only offered."""
    cases = await ctx.space.store.read(evaluations.cases)
    found = [case for case in cases if case.id > (cursor or 0) and (evaluation.is_miss(case) or not misses)]
    return page_of(found[: limit + 1], limit, lambda case: case.id)


@router.post("/tests/questions")
async def add_test_question(ctx: Owner, new: NewCase) -> Added:
    """A question that is there already takes the new expectation."""

    def add(db: Db) -> Added:
        asker = evaluation.from_turn(db, new.trace).asker if new.trace else ""
        return evaluation.add(db, [Case(new.question, new.expected, new.source, asker)])

    return await ctx.space.store.write(add)


@router.delete("/tests/questions/{case}", status_code=204)
async def remove_test_question(ctx: Owner, case: Number) -> None:
    """Take it out of the test set."""
    if not await ctx.space.store.write(evaluations.remove, case):
        raise HTTPException(404, "That question is no longer in the test set.")


@router.post("/tests/import")
async def import_test_questions(ctx: Owner, file: Annotated[UploadFile, File()]) -> Added:
    """From a spreadsheet with the columns question, and expected or source. One bad row refuses it all."""
    cases = await asyncio.to_thread(read_cases, file.filename or "", await file.read())
    return await ctx.space.store.write(evaluation.add, cases)


@router.get("/tests/recent")
async def list_recent_questions(ctx: Owner, cursor: Cursor = None, limit: Limit = 10) -> Page[AskedQuestion]:
    """What was asked in the latest 500 turns and is not in the test set, newest first."""
    asked = await ctx.space.store.read(evaluation.recently_asked, LATEST_TURNS)
    return page_of(
        [each for each in asked if each.trace < (cursor or END)][: limit + 1], limit, lambda each: each.trace
    )


def _exchange(db: Db, trace: int) -> tuple[str, str]:
    said = messages.of_trace(db, trace)
    question, reply = ("\n".join(each.text for each in said if each.role == role) for role in ("user", "assistant"))
    return _cut(question), _cut(render(reply, "plain"))


def _cut(text: str) -> str:
    return text[:LONGEST_QUOTE] + "…" * (len(text) > LONGEST_QUOTE)
