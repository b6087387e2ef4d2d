"""Workflows and their runs."""

import asyncio
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query
from pydantic import BaseModel, Field

from yizhan.core.json import Json
from yizhan.core.readers import OPERATOR
from yizhan.core.secrets import Secrets
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, Owner, Problem
from yizhan.plugins.workflows import service, tables, views
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Input, Node
from yizhan.plugins.workflows.tables import NodeRow, Run, RunState
from yizhan.plugins.workflows.values import scrubbed
from yizhan.web.idempotency import CreationKey
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of

router = APIRouter(prefix="/api/flows", tags=["flows"])


NodeId = Annotated[str, Field(max_length=500)]


class NewRun(BaseModel):
    flow: str = Field(max_length=255)
    inputs: dict[str, Any] = {}


class Resumption(BaseModel):
    reset: list[NodeId] = Field([], max_length=100, description="These, and all after them, run afresh.")


@dataclass(frozen=True)
class ListedFlow:
    name: str
    description: str = ""
    allow: tuple[str, ...] = ()
    inputs: tuple[Input, ...] = ()
    problem: str = ""
    """Why its file cannot be used."""


@dataclass(frozen=True)
class Arrow:
    target: str
    source_port: str
    target_port: str


@dataclass(frozen=True)
class DrawnNode:
    """Without its config, which may hold secrets."""

    id: str
    name: str
    type: str
    outgoing: list[Arrow]
    progress: NodeRow | None


@dataclass(frozen=True)
class DrawnFlow:
    flow: ListedFlow
    nodes: list[DrawnNode]


@dataclass(frozen=True)
class ListedRun:
    id: int
    flow: str
    starter: str
    state: RunState
    created: float
    ended: float | None
    error: str


@dataclass(frozen=True)
class DrawnRun:
    run: ListedRun
    nodes: list[DrawnNode]


@router.get("")
async def list_flows(ctx: Owner) -> list[ListedFlow]:
    """The files in the home's `flows` folder."""
    flows, secrets = FlowFolder(ctx.space), ctx.space.secrets
    return await asyncio.to_thread(lambda: [_read(flows, name, secrets).flow for name in flows.files()])


@router.get("/files/{name}")
async def draw_flow(ctx: Owner, name: Annotated[str, Path(max_length=255)]) -> DrawnFlow:
    """Its nodes and edges, or what is wrong with its file."""
    return await asyncio.to_thread(_read, FlowFolder(ctx.space), name, ctx.space.secrets)


@router.get("/runs")
async def list_runs(
    ctx: Owner, state: RunState | None = None, cursor: Cursor = None, limit: Limit = 25
) -> Page[ListedRun]:
    """Newest first."""
    found = await ctx.space.store.read(tables.page, state=state, before=cursor or END, limit=limit + 1)
    return page_of(list(map(_listed, found)), limit, lambda run: run.id)


@router.post("/runs", status_code=201)
async def start_run(ctx: Owner, new: NewRun, key: CreationKey) -> ListedRun:
    """It runs with the caller's permissions, and its messages go to their web chat."""
    graph, me = await asyncio.to_thread(FlowFolder(ctx.space).load, new.flow), ctx.caller.identity
    origin = service.Origin(key, me, me, "nothing")
    run = await ctx.space.store.write(service.start, graph, new.inputs, origin, ctx.now)
    ctx.note(f"{run.flow}, run {run.id}")
    return _listed(run)


@router.get("/runs/{run}")
async def draw_run(ctx: Owner, run: Number) -> DrawnRun:
    """The graph as it was when the run began, with each node's state."""
    view = await ctx.space.store.read(lambda db: views.view_of(db, service.find(db, run)))
    return DrawnRun(_listed(view.run), [_drawn(*each) for each in view.nodes])


@router.get("/runs/{run}/values")
async def read_run_values(ctx: Owner, run: Number, node: Annotated[NodeId, Query()] = tables.START) -> Json:
    """A node's outputs, or with no node the run's inputs."""

    def read(db: Db) -> Json:
        return views.values_of(db, service.find(db, run), node, OPERATOR, ctx.space.secrets) or {}

    return await ctx.space.store.read(read)


@router.post("/runs/{run}/cancel", status_code=204)
async def cancel_run(ctx: Owner, run: Number) -> None:
    """A tool's write that has begun is left to finish."""
    await ctx.space.store.write(lambda db: service.cancel(db, ctx.space.settings(), service.find(db, run), ctx.now))


@router.post("/runs/{run}/resume", status_code=204)
async def resume_run(ctx: Owner, run: Number, how: Resumption) -> None:
    """Tries failed and cancelled nodes again. Only nodes that are reset repeat their writes."""
    settings = ctx.space.settings()
    if how.reset:
        ctx.note(f"reset {', '.join(how.reset)}")
    await ctx.space.store.write(
        lambda db: service.resume(db, settings, service.find(db, run), ctx.now, reset=how.reset)
    )


def _read(flows: FlowFolder, name: str, secrets: Secrets) -> DrawnFlow:
    try:
        graph = flows.load(name)
    except Problem as problem:
        return DrawnFlow(ListedFlow(name, problem=secrets.scrub(str(problem))), [])
    inputs = tuple(Input(**scrubbed(vars(each), secrets)) for each in graph.inputs)
    return DrawnFlow(ListedFlow(name, graph.description, graph.allow, inputs), list(map(_drawn, graph.nodes)))


def _drawn(node: Node, row: NodeRow | None = None) -> DrawnNode:
    arrows = [Arrow(edge.target, edge.source_port, edge.target_port) for edge in node.outgoing]
    return DrawnNode(node.id, node.name or node.id, node.type, arrows, row)


def _listed(run: Run) -> ListedRun:
    return ListedRun(run.id, run.flow, run.starter, run.state, run.created, run.ended, run.error)
