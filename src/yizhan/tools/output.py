"""Long output stays in the call log. The model is given its start, and a way to read on."""

from dataclasses import replace

from pydantic import NonNegativeInt

from yizhan.db.store import Store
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


def read_more_tool(store: Store) -> Tool:
    @tool(effect=Effect.READS)
    async def read_more(call: Call, output: int, offset: NonNegativeInt) -> Result:
        """Read on in a tool's output that was cut."""
        logged = await store.read(tool_calls.get, output) if 0 < output < 2**62 else None
        if logged and logged.result and logged.chat == call.turn.chat.id:
            whole = result_from(logged.result, {})
            mine = logged.person in call.turn.asker.identities
            if mine if whole.audience is None else call.turn.asker_readers.may_see(whole.audience):
                return Result(_part(whole.text, output, offset), audience=whole.audience)
        raise ToolError(f"There is no output {output} here.", next_step="Call the tool that made it again.")

    return read_more


def _part(text: str, output: int, offset: int) -> str:
    end = offset + PART
    if end >= len(text):
        return text[offset:] or "That is the end."
    more = f'call the tool {READ_MORE} with {{"output": {output}, "offset": {end}}}'
    return f"{text[offset:end]}\n[Cut at character {end} of {len(text)}. For the rest, {more}.]"
