"""A tool's signature is its schema, its docstring is its description, and its effect decides how it is run."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from yizhan.conversation.turn import Turn
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.readers import Audience
from yizhan.core.sources import Entry
from yizhan.jobs.job import Job


class Effect(Enum):
    READS = "reads"
    """Safe to repeat, and to run beside other calls."""
    WRITES = "writes"
    """Journalled, and never repeated."""


class ToolError(Problem):
    """Told to the model, which may try something else."""


@dataclass(frozen=True)
class Call:
    key: str
    """Unique, and the same if the run is resumed."""
    turn: Turn
    job: Job[Any]
    """Write through `job.commit`."""


@dataclass(frozen=True)
class Result:
    text: str = ""
    entries: tuple[Entry, ...] = ()
    """Shown as sources, each under its own audience."""
    audience: Audience | None = None
    """That of `text`. None is the asker alone."""
    files: tuple[Attachment, ...] = ()
    """Sent with the reply."""


ToolFunction = Callable[..., Awaitable[str | Result]]


@dataclass(frozen=True)
class Tool:
    function: ToolFunction
    effect: Effect

    @property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def definition(self) -> Json:
        """As a model is shown it."""
        parameters = _without_titles(self._arguments.model_json_schema())
        described = {"name": self.name, "description": inspect.getdoc(self.function), "parameters": parameters}
        return {"type": "function", "function": described}

    async def run(self, call: Call, arguments: str) -> Result:
        try:
            values = self._arguments.model_validate_json(arguments.strip() or "{}")
        except ValidationError as invalid:
            mistakes = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}".lstrip(": ") for e in invalid.errors())
            raise ToolError(f"Bad arguments: {mistakes}.", next_step="Correct them and call again.") from None
        result = await self.function(call, **dict(values))
        return Result(result) if isinstance(result, str) else result

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)


def tool(*, effect: Effect) -> Callable[[ToolFunction], Tool]:
    """For an async function whose first parameter is the Call."""
    return lambda function: Tool(function, effect)


def _without_titles(schema: Any) -> Any:
    """Titles only repeat the names, and every prompt would pay for them."""
    if isinstance(schema, dict):
        return {k: _without_titles(v) for k, v in schema.items() if k != "title" or not isinstance(v, str)}
    return [_without_titles(part) for part in schema] if isinstance(schema, list) else schema
