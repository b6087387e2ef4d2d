"""Long output stays in the call log. The model is given its start, and a way to read on."""

import re
from dataclasses import replace

from pydantic import NonNegativeInt

from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.pipeline.tables import steps
from yizhan.search.tables import entries
from yizhan.tools.records import result_from
from yizhan.tools.tables import tool_calls
from yizhan.tools.tool import Call, Effect, Result, Tool, ToolError, tool

PART = 6000
LONGEST_SHOWN = PART + 500
"""Leaves room for the line that ends a part, so that a part is not cut again."""
LONGEST_KEPT = 1_000_000
READ_MORE = "read_more"


def first_part(result: Result) -> Result:
    return result if result.stored is None else replace(result, text=_part(result.text, result.stored, 0))


def step_output(round_: int, place: int) -> str:
    """The name under which a result can be read again from its run's journal, once it has left the prompt."""
    return f"step-{round_}-{place}"


def read_more_tool(store: Store) -> Tool:
    @tool(effect=Effect.READS)
    async def read_more(call: Call, output: int | str, offset: NonNegativeInt = 0) -> Result:
        """Read on in a tool's output that was cut, or read an earlier step's again."""
        if again := await store.read(_from_journal, call, str(output)):
            return again
        output = int(output) if re.fullmatch(r"[0-9]{1,18}", str(output)) else 0
        logged = await store.read(tool_calls.get, output)
        if logged and logged.result and logged.chat == call.turn.chat.id:
            whole = result_from(logged.result, {})
            mine = logged.person in call.turn.asker.identities
            if mine if whole.audience is None else call.turn.asker_readers.may_see(whole.audience):
                return Result(_part(whole.text, output, offset), audience=whole.audience)
        raise ToolError("There is no output by that name here.", next_step="Call the tool that made it again.")

    return read_more


def _from_journal(db: Db, call: Call, output: str) -> Result | None:
    """Only the caller's own run can be read. The loop applies the readers rule to this as to any result."""
    named = re.fullmatch(r"step-([0-9]+)-([0-9]+)", output)
    record = named and steps.of(db, call.key.rpartition(":")[0]).get(f"{named[1]}.{named[2]}")
    if not record:
        return None
    first = result_from(record, entries.get_many(db, record["entries"]))
    return Result(first.text, first.entries, first.audience)


def _part(text: str, output: int, offset: int) -> str:
    end = offset + PART
    if end >= len(text):
        return text[offset:] or "That is the end."
    more = f'call the tool {READ_MORE} with {{"output": {output}, "offset": {end}}}'
    return f"{text[offset:end]}\n[Cut at character {end} of {len(text)}. For the rest, {more}.]"
