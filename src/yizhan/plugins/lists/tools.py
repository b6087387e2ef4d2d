"""Lists, for whatever the grammar does not catch."""

from typing import Literal

from yizhan.db.store import Store
from yizhan.plugin import Call, Db, Effect, Outcome, Tool, tool
from yizhan.plugins.lists.reading import name_of
from yizhan.plugins.lists.requests import Request
from yizhan.plugins.lists.service import ListService
from yizhan.tools.outcomes import run_as_tool
from yizhan.tools.tool import Result


def list_tools(store: Store) -> list[Tool]:
    @tool(effect=Effect.READS, listed=False, keywords=_KEYWORDS)
    async def show_list(call: Call, name: str = "") -> Result:
        """Show this chat's shopping list, to-do list or another by its name. With no name, all of them."""
        return await run_as_tool(store, call, lambda db: _carry_out(db, call, Request("show", name_of(name))))

    @tool(effect=Effect.WRITES, listed=False, keywords=_KEYWORDS)
    async def change_list(call: Call, name: str, action: Literal["add", "remove"], items: tuple[str, ...]) -> Result:
        """Add items to this chat's list named "shopping", "to-do" or otherwise, or cross them off."""
        request = Request(action, name_of(name), tuple(" ".join(item.split()) for item in items if item.strip()))
        return await run_as_tool(store, call, lambda db: _carry_out(db, call, request))

    return [show_list, change_list]


_KEYWORDS = "todo task checklist groceries buy packing tick done 清单 待办 购物"


def _carry_out(db: Db, call: Call, request: Request) -> Outcome | None:
    plan = ListService(db, call.turn, call.key).plan([request])
    return plan.outcome(call.turn) if plan else None
