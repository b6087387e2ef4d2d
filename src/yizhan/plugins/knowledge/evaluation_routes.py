"""The test set, on the Quality page."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, File, HTTPException, UploadFile
from pydantic import BaseModel, Field

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.jobs import work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.tables.messages import END
from yizhan.plugins.knowledge import evaluation
from yizhan.plugins.knowledge.evaluation import Added, AskedQuestion, Evaluate
from yizhan.plugins.knowledge.evaluation_sheet import read_cases
from yizhan.plugins.knowledge.tables import evaluations
from yizhan.plugins.knowledge.tables.evaluations import Case, Run
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Owner

LATEST_TURNS = 500

router = APIRouter(prefix="/api/quality", tags=["quality"])


class NewCase(BaseModel):
    """With neither `expected` nor `source`, the documents have no answer to it."""

    question: str
    expected: str = Field("", description="Words that the answer must have.")
    source: str = Field("", description="The document that it must cite.")
    trace: int | None = Field(None, ge=1, le=END, description="The turn that it is from, to be erased with its asker.")


@frozen
class Score:
    last: Run | None
    before: Run | None
    better: int
    worse: int
    running: bool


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
