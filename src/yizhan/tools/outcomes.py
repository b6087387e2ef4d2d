"""Lets a tool use a feature that answers with an outcome and its effects."""

from collections.abc import Callable

from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.turn import Outcome
from yizhan.tools.tool import Call, Result, ToolError


async def run_as_tool(store: Store, call: Call, decide: Callable[[Db], Outcome | None]) -> Result:
    outcome = await store.read(decide)
    if outcome is None:
        raise ToolError("Nothing fits that.", next_step="List what there is first.")
    if outcome.effects:
        await call.job.commit(lambda db: [effect(db) for effect in outcome.effects])
    return Result(outcome.text, audience=None if outcome.audiences else call.turn.chat.audience, files=outcome.files)
