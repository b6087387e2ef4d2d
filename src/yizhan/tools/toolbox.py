"""Which tools a turn is offered, and the one place where a tool is run."""

import logging
from collections.abc import Callable, Sequence

from yizhan.conversation.turn import Turn
from yizhan.core.errors import Problem, describe
from yizhan.core.model import ToolCall
from yizhan.core.readers import EVERYONE
from yizhan.core.secrets import Secrets
from yizhan.jobs.job import Superseded
from yizhan.tools.tool import Call, Result, Tool

log = logging.getLogger(__name__)


class Toolbox:
    def __init__(self, tools: Callable[[], Sequence[Tool]], secrets: Secrets) -> None:
        self._tools, self._secrets = tools, secrets

    def offered(self, turn: Turn) -> Sequence[Tool]:
        return self._tools()

    def find(self, turn: Turn, name: str) -> Tool | None:
        return next((tool for tool in self.offered(turn) if tool.name == name), None)

    async def run(self, call: Call, wanted: ToolCall) -> Result:
        """A failure is a result: the model is told, and the turn goes on."""
        tool = self.find(call.turn, wanted.name)
        if tool is None:
            return Result(f"Error: there is no tool named {wanted.name!r}.", audience=EVERYONE)
        try:
            return await tool.run(call, wanted.arguments)
        except Superseded:
            raise
        except Exception as error:
            if not isinstance(error, Problem):
                log.exception("The tool %s failed.", tool.name)
            return Result(f"Error: {self._secrets.scrub(describe(error))}")
