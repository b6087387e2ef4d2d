"""The tools, and the log of their calls."""

import asyncio
import json
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path
from pydantic import BaseModel

from yizhan.agent.tasks import task_turn
from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.config.editing import set_keys
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase, StoredText
from yizhan.db.connection import Db
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables.messages import END
from yizhan.pipeline.turn import Turn
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.tools.access import matches
from yizhan.tools.tables import tool_calls
from yizhan.tools.tables.tool_calls import State
from yizhan.tools.tool import Effect, Tool, Who
from yizhan.web.config_edits import edit
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.request_context import Owner, RequestContext
from yizhan.web.target_person import caller_in

router = APIRouter(prefix="/api/tools", tags=["tools"])

PAGE = ConsolePage(
    "tools",
    title=Phrase("Tools"),
    role="owner",
    group="automation",
    order=20,
    topics=(POSTED, approval_service.CHANGED),
)

Name = Annotated[str, Path(max_length=200)]


class Switch(BaseModel):
    enabled: bool


@frozen
class ListedTool:
    name: str
    description: Phrase
    effect: Effect
    who: Who | None
    """None if it is for particular people."""
    needs_approval: bool
    available: bool
    """False while what it needs is not configured."""
    why_unavailable: Phrase | None
    enabled: bool


@frozen
class CallDecision:
    state: approvals.State
    by: str
    """A name. Empty if it expired, or if they have been erased."""
    at: float | None


@frozen
class LoggedCall:
    id: int
    at: float
    chat: str
    person: str
    tool: str
    arguments: str
    state: State
    error: StoredText
    seconds: float
    decision: CallDecision | None
    """None if it needed no approval."""


@frozen
class WaitingCall:
    number: int
    """Of its approval."""
    at: float
    chat: str
    person: str
    tool: str
    arguments: str
    mine: bool
    """The caller may decide it, in the Inbox."""


@router.get("")
async def list_tools(ctx: Owner) -> list[ListedTool]:
    """The built-in ones, by name."""
    every = sorted(ctx.space.hooks.tools, key=lambda each: each.name)
    return await asyncio.to_thread(lambda: [listed_tool(ctx, each) for each in every])


@router.put("/named/{name}", status_code=204)
async def switch_tool(ctx: Owner, name: Name, switch: Switch) -> None:
    """Adds it to `tools.disabled`, or takes it out."""
    known = [tool for find in ctx.space.hooks.known_tools for tool in await find(await console_turn(ctx))]
    if name not in [each.name for each in (*ctx.space.hooks.tools, *known)]:
        raise HTTPException(404, "There is no such tool. Reload the list.")
    patterns = [each for each in ctx.space.settings().tools.disabled if each != name and matches(name, [each])]
    if switch.enabled and patterns:
        raise Problem(
            "`tools.disabled` has {patterns!r}, which covers it.",
            next_step="Change that in Settings.",
            patterns=patterns[0],
        )

    def change(document: Any) -> None:
        others = [each for each in (document.get("tools") or {}).get("disabled") or () if each != name]
        set_keys(document, {"tools.disabled": (others or None) if switch.enabled else [*others, name]})

    ctx.note(Phrase("on" if switch.enabled else "off", context="audit log"))
    await edit(ctx, change)


@router.get("/calls")
async def list_tool_calls(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[LoggedCall]:
    """Newest first, for the last 30 days."""
    scrub = ctx.space.secrets.scrub

    def logged(db: Db, call: tool_calls.LoggedToolCall) -> LoggedCall:
        asked = approvals.get(db, call.approval) if call.approval else None
        decision = (
            CallDecision(asked.state, asked.decided_name or asked.decided_by, asked.decided_at) if asked else None
        )
        about = (call.id, call.at, call.chat, call.person, call.tool)
        return LoggedCall(*about, scrub(call.arguments), call.state, scrub(call.error), call.seconds, decision)

    def read(db: Db) -> list[LoggedCall]:
        return [logged(db, each) for each in tool_calls.page(db, before=cursor or END, limit=limit + 1)]

    return page_of(await ctx.space.store.read(read), limit, lambda call: call.id)


@router.get("/calls/waiting")
async def list_waiting_calls(ctx: Owner, limit: Limit = 50) -> list[WaitingCall]:
    """Those that wait for approval, newest first. Each joins the log once it is decided."""

    def read(db: Db) -> list[WaitingCall]:
        person, found = caller_in(db, ctx), []
        for each in approvals.of_kind(db, "tool", "pending", limit):
            tool, mine = each.arguments.get("tool", ""), approval_service.may_decide(person, each)
            # Another's approval may be there to decide whether these very arguments are private.
            arguments = json.dumps(each.arguments.get("arguments", {}), ensure_ascii=False) if mine else ""
            shown = ctx.space.secrets.scrub(arguments)
            found.append(WaitingCall(each.number, each.created, each.chat, each.asker, tool, shown, mine))
        return found

    return await ctx.space.store.read(read)


def listed_tool(ctx: RequestContext, tool: Tool) -> ListedTool:
    who, asks = tool.who if isinstance(tool.who, Who) else None, ctx.space.toolbox.needs_approval(tool)
    enabled = not matches(tool.name, ctx.space.settings().tools.disabled)
    why = tool.why_unavailable() if tool.why_unavailable and not tool.available() else None
    return ListedTool(tool.name, tool.about, tool.effect, who, asks, tool.available(), why, enabled)


async def console_turn(ctx: RequestContext) -> Turn:
    me = ctx.caller.identity
    return await ctx.host.main.store.read(task_turn, ctx.space.settings(), "console", me, me, "", ctx.now)
