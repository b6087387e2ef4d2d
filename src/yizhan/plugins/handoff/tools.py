"""Handing a question to a person."""

from collections.abc import Awaitable, Callable

from yizhan.core.readers import EVERYONE
from yizhan.plugin import Call, Effect, Tool, tool
from yizhan.tools.tool import Result

HANDED = "Staff have the question, and their answer will be sent to the asker. Say so, and do not guess at it."
NOBODY = "Nobody can take it now. Say that you do not know."


def handoff_tool(pass_on: Callable[[Call], Awaitable[bool]], available: Callable[[], bool]) -> Tool:
    # It takes no text: staff are shown the asker's own words, and never what the model has read.
    @tool(effect=Effect.WRITES, available=available)
    async def hand_off(call: Call) -> Result:
        """Pass the newest message to a member of staff, when the sources do not answer it or it needs a person."""
        return Result(HANDED if await pass_on(call) else NOBODY, audience=EVERYONE)

    return hand_off
