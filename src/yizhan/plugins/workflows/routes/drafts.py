"""The editor's work on a text that has not been saved. The browser holds the draft, so nothing is stored here."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from yizhan.agent.tasks import task_turn
from yizhan.config.loading import LARGEST_FILE
from yizhan.core.frozen import frozen
from yizhan.core.profile import Profile
from yizhan.plugin import Owner, Phrase, Problem
from yizhan.plugins.workflows import service, trials
from yizhan.plugins.workflows.comparing import combined, difference
from yizhan.plugins.workflows.edits import Edit, edited
from yizhan.plugins.workflows.folder import FlowFolder
from yizhan.plugins.workflows.graph import Graph, Input
from yizhan.plugins.workflows.node import NodeType
from yizhan.plugins.workflows.nodes import node_types
from yizhan.plugins.workflows.outline import Outline, outline_of
from yizhan.plugins.workflows.palette import FormField, OfferedType, offered_types, tool_fields
from yizhan.plugins.workflows.routes.runs import RUN_NOTE, ListedRun, listed
from yizhan.web.idempotency import CreationKey
from yizhan.web.request_context import unaudited

router = APIRouter(prefix="/api/flows", tags=["flows"])


class Draft(BaseModel):
    file: str = Field(min_length=1, max_length=260, description="Its name, with .yaml or .json.")
    text: str = Field(max_length=LARGEST_FILE)


class EditedDraft(Draft):
    edits: list[Edit] = Field([], max_length=2000)


class NewTrial(Draft):
    inputs: dict[str, Any] = {}
    acts: Literal["ask", "pretend"] = Field("ask", description="What a node does that would send, write or wait.")


class Texts(BaseModel):
    old: str = Field(max_length=LARGEST_FILE)
    new: str = Field(max_length=LARGEST_FILE)
    other: str | None = Field(None, max_length=LARGEST_FILE, description="Another text that was made from the old.")


@frozen
class TextComparison:
    lines: list[str]
    combined: str | None
    """The new and the other text in one, if their changes do not touch."""


@frozen
class OutlinedDraft:
    text: str
    outline: Outline


@frozen
class OfferedTool:
    name: str
    about: Phrase
    fields: list[FormField]


@frozen
class OfferedFlow:
    name: str
    inputs: tuple[Input, ...]


@frozen
class Palette:
    types: list[OfferedType]
    tools: list[OfferedTool]
    flows: list[OfferedFlow]


@router.get("/palette")
async def read_flow_palette(ctx: Owner) -> Palette:
    """The node types with their forms, and the tools and workflows that a node can name."""
    space, me = ctx.space, ctx.caller.identity
    turn = await space.store.read(task_turn, space.settings(), "console", me, me, "", ctx.now)
    tools = await space.toolbox.catalogue.usable(turn, Profile(), with_sources=False)
    tools += [tool for find in space.hooks.known_tools for tool in await find(turn)]

    def gather() -> Palette:
        folder, flows = FlowFolder(space), []
        for name in folder.files():
            flows.append(OfferedFlow(name, ()))
            with suppress(Problem):
                flows[-1] = OfferedFlow(name, folder.load(name).inputs)
        forms = [OfferedTool(t.name, t.about, tool_fields(t.definition["function"]["parameters"])) for t in tools]
        types = offered_types(node_types(space.hooks.provided(NodeType)))
        return Palette(types, sorted(forms, key=lambda tool: tool.name), flows)

    return await asyncio.to_thread(gather)


@router.post("/draft")
@unaudited
async def edit_flow_draft(ctx: Owner, draft: EditedDraft) -> OutlinedDraft:
    """The text after these edits, with its nodes, edges and mistakes. All else in it stays as it was written."""

    def edit() -> OutlinedDraft:
        text = edited(draft.text, draft.file, draft.edits) if draft.edits else draft.text
        return OutlinedDraft(text, outline_of(FlowFolder(ctx.space), text, draft.file))

    return await asyncio.to_thread(edit)


@router.post("/compare")
@unaudited
async def compare_flow_texts(ctx: Owner, texts: Texts) -> TextComparison:
    """How the new text differs from the old, as the lines of a unified diff."""

    def compare() -> TextComparison:
        both = None if texts.other is None else combined(texts.old, texts.new, texts.other)
        return TextComparison(difference(texts.old, texts.new), both)

    return await asyncio.to_thread(compare)


@router.post("/trials", status_code=201)
async def start_flow_trial(ctx: Owner, new: NewTrial, key: CreationKey) -> ListedRun:
    """Runs a draft with the caller's permissions. Models and tools that only read are used for real."""

    def read() -> Graph:
        graph = FlowFolder(ctx.space).inspect(new.text, new.file).graph(new.file)
        return replace(graph, timeout=min(graph.timeout or trials.LONGEST, trials.LONGEST))

    origin = service.Origin(key, ctx.caller.identity, ctx.caller.identity, "nothing", trial=new.acts)
    run = await ctx.space.store.write(service.start, await asyncio.to_thread(read), new.inputs, origin, ctx.now)
    ctx.note(RUN_NOTE.filled(flow=run.flow, run=run.id))
    return listed(run)
