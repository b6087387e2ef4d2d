"""The to-do list that the agent keeps for itself."""

import json
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.db.store import Store
from yizhan.pipeline.turn import Turn
from yizhan.tools.tables import subtasks
from yizhan.tools.tool import Call, Effect, Result, Tool, tool

UPDATE_PLAN = "update_plan"


class Item(BaseModel):
    model_config = ConfigDict(defer_build=True)

    text: Annotated[str, Field(max_length=300)]
    state: Literal["todo", "doing", "done"]


def items_in(arguments: str) -> list[Item]:
    """Given the arguments of a call of `update_plan` that succeeded."""
    return [Item(**item) for item in json.loads(arguments)["items"]]


def plan_tools(store: Store) -> list[Tool]:
    @tool(effect=Effect.WRITES, listed=False)
    async def update_plan(call: Call, items: Annotated[list[Item], Field(max_length=40)]) -> Result:
        """Keep your own to-do list for a long task of many steps. Give the whole list each time."""
        given = [item.model_dump() for item in items]
        unfinished = any(item.state != "done" for item in items)
        await call.job.commit(subtasks.put_plan, call.turn.asker.identity, _scope(call.turn), given * unfinished)
        return Result(_written(given), audience=EVERYONE)

    @tool(effect=Effect.READS, listed=False)
    async def read_plan(call: Call) -> Result:
        """Read your own to-do list, to go on with a long task."""
        items = await store.read(subtasks.plan, call.turn.asker.identity, _scope(call.turn))
        return Result(_written(items), audience=call.turn.chat.audience)

    return [update_plan, read_plan]


def _scope(turn: Turn) -> str:
    return turn.chat.id if turn.messages else turn.key


def _written(items: list[Json]) -> str:
    return "\n".join(f"[{item['state']}] {item['text']}" for item in items) or "The list is empty."
