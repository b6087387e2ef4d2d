"""Starting, watching and steering runs."""

import asyncio
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import StoredText
from yizhan.core.readers import OPERATOR
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, Owner, Phrase, Problem
from yizhan.plugins.workflows import progress, service, tables, trials, views
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.reports import outputs_of
from yizhan.plugins.workflows.routes.drawing import DrawnNode, drawn
from yizhan.plugins.workflows.tables import NodeRow, Run, RunState
from yizhan.plugins.workflows.values import scrubbed
from yizhan.web.idempotency import CreationKey
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of

router = APIRouter(prefix="/api/flows", tags=["flows"])

RUN_NOTE = Phrase("{flow}, run {run}", context="audit log")
NodeId = Annotated[str, Field(max_length=500)]


class NewRun(BaseModel):
    flow: str = Field(max_length=255)
    inputs: dict[str, Any] = {}


class Resumption(BaseModel):
    reset: list[NodeId] = Field([], max_length=100, description="These, and all after them, run afresh.")


class TrialChoice(BaseModel):
    node: NodeId
    choice: Literal["real", "pretend", "reject"] = Field(description="`reject` pretends that an approval was refused.")


@frozen
class ListedRun:
    id: int
    flow: str
    starter: str
    state: RunState
    created: float
    ended: float | None
    error: StoredText
    trial: bool
    parent: int | None
    """The run that this one is part of."""
    item: int | None


@frozen
class Wait:
    run: ListedRun
    """This one, or one that is part of it."""
    node: DrawnNode
    given: Json
    """If a trial waits for a choice, what the node would act with."""


@frozen
class DrawnRun:
    run: ListedRun
    outputs: Json
    waits: list[Wait]
    nodes: list[DrawnNode]


@frozen
class NodeValues:
    inputs: Json
    outputs: Json
    runs: list[ListedRun]
    """Those that it started."""


@router.get("/runs")
async def list_runs(
    ctx: Owner, state: RunState | None = None, cursor: Cursor = None, limit: Limit = 25
) -> Page[ListedRun]:
    """Newest first, without those that are part of another."""
    found = await ctx.space.store.read(tables.page, state=state, before=cursor or END, limit=limit + 1)
    return page_of(list(map(listed, found)), limit, lambda run: run.id)


@router.post("/runs", status_code=201)
async def start_run(ctx: Owner, new: NewRun, key: CreationKey) -> ListedRun:
    """It runs with the caller's permissions, and its messages go to their web chat."""
    graph, me = await asyncio.to_thread(FlowFolder(ctx.space).load, new.flow), ctx.caller.identity
    origin = service.Origin(key, me, me, "nothing")
    run = await ctx.space.store.write(service.start, graph, new.inputs, origin, ctx.now)
    ctx.note(RUN_NOTE.filled(flow=run.flow, run=run.id))
    return listed(run)


@router.get("/runs/{run}")
async def draw_run(ctx: Owner, run: Number) -> DrawnRun:
    """Its outputs so far, what it waits for, and its graph as that was when it began, with each node's state."""

    def wait_of(db: Db, waiting: Run, row: NodeRow) -> Wait:
        node = progress.node_of(db, waiting, row.node)
        given = node.config | progress.inputs_of(db, waiting, node)[0] if row.choice == "asked" else {}
        return Wait(listed(waiting), drawn(node, _worded(row, ctx.language)), scrubbed(given, ctx.space.secrets))

    def read(db: Db) -> DrawnRun:
        found = service.find(db, run)
        waits = [wait_of(db, *each) for each in views.waits_of(db, found)]
        nodes = [drawn(node, _worded(row, ctx.language)) for node, row in views.view_of(db, found).nodes]
        return DrawnRun(listed(found), outputs_of(db, found)[0], waits, nodes)

    return await ctx.space.store.read(read)


@router.get("/runs/{run}/values")
async def read_run_values(ctx: Owner, run: Number, node: Annotated[NodeId, Query()] = tables.START) -> Json:
    """A node's outputs, or with no node the run's inputs."""

    def read(db: Db) -> Json:
        return views.values_of(db, service.find(db, run), node, OPERATOR, ctx.space.secrets) or {}

    return await ctx.space.store.read(read)


@router.get("/runs/{run}/node")
async def read_run_node(ctx: Owner, run: Number, node: Annotated[NodeId, Query()]) -> NodeValues:
    """What came to a node along its edges, what it gave, and the runs that it started."""

    def read(db: Db) -> NodeValues:
        found, secrets = service.find(db, run), ctx.space.secrets
        if (row := tables.node(db, run, node)) is None:
            raise Problem("There is no node {node!r}.", node=node)
        inputs = scrubbed(progress.inputs_of(db, found, progress.node_of(db, found, node))[0], secrets)
        outputs = views.values_of(db, found, node, OPERATOR, secrets) or {}
        return NodeValues(inputs, outputs, list(map(listed, tables.children(db, row))))

    return await ctx.space.store.read(read)


@router.post("/runs/{run}/choice", status_code=204)
async def choose_in_trial(ctx: Owner, run: Number, made: TrialChoice) -> None:
    """Tells a node of a trial whether to act for real."""
    settings = ctx.space.settings()
    ctx.note(f"{made.node}: {made.choice}")
    await ctx.space.store.write(
        lambda db: trials.choose(db, settings, service.find(db, run), made.node, made.choice, ctx.now)
    )


@router.post("/runs/{run}/cancel", status_code=204)
async def cancel_run(ctx: Owner, run: Number) -> None:
    """A tool's write that has begun is left to finish."""
    await ctx.space.store.write(lambda db: service.cancel(db, ctx.space.settings(), service.find(db, run), ctx.now))


@router.post("/runs/{run}/resume", status_code=204)
async def resume_run(ctx: Owner, run: Number, how: Resumption) -> None:
    """Tries failed and cancelled nodes again. Only nodes that are reset repeat their writes."""
    settings = ctx.space.settings()
    if how.reset:
        ctx.note(Phrase("reset {nodes}", context="audit log", nodes=", ".join(how.reset)))
    await ctx.space.store.write(
        lambda db: service.resume(db, settings, service.find(db, run), ctx.now, reset=how.reset)
    )


def listed(run: Run) -> ListedRun:
    place = bool(run.trial), run.parent, run.item
    return ListedRun(run.id, run.flow, run.starter, run.state, run.created, run.ended, run.error, *place)


def _worded(row: NodeRow, language: str) -> NodeRow:
    return replace(row, error=Phrase(row.error).say(language))
