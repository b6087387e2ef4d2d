"""Lets a tool use a feature that answers with an outcome and its effects."""

from collections.abc import Callable
from dataclasses import replace
from zoneinfo import ZoneInfo

from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.tables import people
from yizhan.pipeline.turn import Outcome
from yizhan.tools.tool import Call, Result, ToolError


async def run_as_tool(store: Store, call: Call, decide: Callable[[Db], Outcome | None]) -> Result:
    outcome = await store.read(decide)
    if outcome is None:
        raise ToolError("Nothing fits that.", next_step="List what there is first.")
    if outcome.effects:
        await call.job.commit(lambda db: [effect(db) for effect in outcome.effects])
    audience = None if outcome.audiences else call.turn.chat.audience
    return Result(outcome.text, audience=audience, files=outcome.files)


async def in_current_zone(store: Store, call: Call) -> Call:
    """An earlier call of the same run may have changed the asker's time zone."""
    asker = call.turn.asker
    zone = next((each.timezone for each in await store.read(people.linked, asker.identity) if each.timezone), None)
    moved = replace(asker, timezone=ZoneInfo(zone), timezone_known=True) if zone else asker
    return replace(call, turn=replace(call.turn, asker=moved))
