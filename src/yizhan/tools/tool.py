"""A tool's signature is its schema, its docstring is its description, and its effect decides how it is run.

@tool(effect=Effect.RISKY, who=Who.OWNERS, outside=True, listed=False)
async def deploy(call: Call, version: str) -> str: ...

`Tool(function, effect, name, description, schema=...)` makes one whose schema is only known at run time.
"""

import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase
from yizhan.core.model import estimate_tokens
from yizhan.core.profile import Profile
from yizhan.core.readers import Audience, Person
from yizhan.core.sources import Entry, Provenance
from yizhan.db.connection import Db
from yizhan.db.locks import Locks
from yizhan.db.store import Store
from yizhan.jobs.work import JobSpec
from yizhan.pipeline.turn import Turn

P = ParamSpec("P")
T = TypeVar("T")

SECONDS = 30.0
PER_MINUTE = 120


class Effect(Enum):
    READS = "reads"
    """Safe to repeat, and to run beside other calls."""
    WRITES = "writes"
    """Never repeated, and never cut short by an interruption."""
    RISKY = "risky"
    """A write that a person must approve first."""


class Who(Enum):
    ANYONE = "anyone"
    TRUSTED = "trusted"
    """Owners, and those in `tools.trusted`."""
    OWNERS = "owners"


class ToolError(Problem):
    """Told to the model, which may try something else."""


class PublicError(ToolError):
    """One whose text anyone may read. Any other error is for the asker alone, and makes a group's reply private."""


class Commits(Protocol):
    """A job, or `Direct`."""

    async def commit(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T: ...

    async def commit_in(
        self, locks: Locks, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T: ...


@frozen
class Direct:
    """Commits whatever becomes of any job."""

    store: Store

    async def commit(self, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self.store.write(change, *args, **kwargs)

    async def commit_in(
        self, locks: Locks, change: Callable[Concatenate[Db, P], T], /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await self.store.write_in(locks, change, *args, **kwargs)


@frozen
class Call:
    key: str
    """Unique, and the same if the run is resumed. A write with the same key and arguments is not made again."""
    turn: Turn
    """A task has no `messages`. Once a group's run has seen something private, a write gets the asker's own chat."""
    job: Commits
    """Write through `job.commit`."""
    profile: Profile = field(default_factory=Profile)
    provenance: Provenance = field(default_factory=Provenance)
    """All that the arguments may have been drawn from."""
    resume: Callable[[int], JobSpec] | None = None
    """Given an approval's id, the job that makes this call again once it is decided. Without it, risky calls fail."""


@frozen
class Result:
    text: str = ""
    entries: tuple[Entry, ...] = ()
    """Shown as sources, each under its own audience."""
    audience: Audience | None = None
    """That of `text`. None is the asker alone."""
    files: tuple[Attachment, ...] = ()
    """Sent with the reply."""
    pass_to: Profile | None = None
    """The run goes on with this profile's prompt, tools and model."""
    failed: bool = False
    stored: int | None = None
    """Set by the toolbox: the number under which a long text can be read in parts."""


@frozen
class Outgoing:
    """What a call would send beyond Yizhan."""

    texts: Sequence[str]
    anywhere: bool = False
    """The texts may choose the receiver. Otherwise it is one service that the operator chose."""
    verbatim: bool = False
    """They are addresses or commands, which are the asker's own only if quoted letter for letter."""
    with_files: bool = False
    """Files of the workspace may go too."""


Sends = Callable[[Db, Call, Json], Outgoing | None]
"""Given a call's checked arguments. It runs on a reading thread, so it may block."""


def sends_nothing(db: Db, call: Call, values: Json) -> None:
    """For a tool that works outside the process, but only on this machine or in the organisation's own systems."""


ToolFunction = Callable[..., Awaitable[str | Result]]


@dataclass(frozen=True)
class Tool:
    function: ToolFunction
    effect: Effect
    name: str
    description: str
    schema: Json | None = None
    """A JSON Schema to use instead of the signature. The function is then given the arguments as one dict."""
    who: Who | Callable[[Person], bool] = Who.ANYONE
    outside: bool = False
    """It reaches beyond the process and the space's folder, so a simulation does not run it."""
    listed: bool = True
    """In every prompt, while there is room. The others are found by search."""
    seconds: float = SECONDS
    per_minute: int = PER_MINUTE
    """For each person."""
    available: Callable[[], bool] = lambda: True
    """False while it is not configured. Asked on every turn."""
    sends: Sends | None = None
    """Without it, an `outside` tool is taken to send all its arguments, and any other tool nothing."""
    keywords: str = ""
    """Everyday words by which a search finds it. No prompt holds them."""
    why_unavailable: Callable[[], Phrase] | None = None
    """For the console's list of tools."""

    @property
    def about(self) -> Phrase:
        """Its description, for people to read in their own language."""
        return Phrase(self.description, context="tool")

    @cached_property
    def definition(self) -> Json:
        """As a model is shown it."""
        parameters = _without_titles(self._arguments.model_json_schema()) if self.schema is None else self.schema
        described = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": described}

    @cached_property
    def size(self) -> int:
        """Bytes that its definition adds to a prompt."""
        return len(json.dumps(self.definition, ensure_ascii=False).encode(errors="replace"))

    @cached_property
    def tokens(self) -> int:
        """About how many its definition adds to a prompt."""
        return estimate_tokens(encode(self.definition).decode())

    def check(self, arguments: str) -> Json:
        """The values for the function. Raises ToolError."""
        arguments = arguments.strip() or "{}"
        if self.schema is not None:
            return _checked_against(self.schema, arguments)
        try:
            return dict(self._arguments.model_validate_json(arguments))
        except ValidationError as invalid:
            raise _bad([(error["loc"], error["msg"]) for error in invalid.errors()]) from None

    async def run(self, call: Call, arguments: str) -> Result:
        """With none of the toolbox's checks."""
        values = self.check(arguments)
        result = await (self.function(call, **values) if self.schema is None else self.function(call, values))
        return Result(result) if isinstance(result, str) else result

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        hints = get_type_hints(self.function, include_extras=True)
        _, *parameters = inspect.signature(self.function).parameters.values()
        fields: dict[str, Any] = {
            p.name: (hints[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        return create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)


ToolSource = Callable[[Turn], Awaitable[Sequence[Tool]]]
"""Tools that come and go. They are never listed, and the source is asked only for a search or an unknown name."""


def tool(
    *,
    effect: Effect,
    who: Who | Callable[[Person], bool] = Who.ANYONE,
    outside: bool = False,
    listed: bool = True,
    seconds: float = SECONDS,
    per_minute: int = PER_MINUTE,
    available: Callable[[], bool] = lambda: True,
    sends: Sends | None = None,
    keywords: str = "",
) -> Callable[[ToolFunction], Tool]:
    """For an async function whose first parameter is the Call."""

    def declare(function: ToolFunction) -> Tool:
        name, description = function.__name__, " ".join((inspect.getdoc(function) or "").split())
        options = (who, outside, listed, seconds, per_minute, available, sends, keywords)
        return Tool(function, effect, name, description, None, *options)

    return declare


def _checked_against(schema: Json, arguments: str) -> Json:
    from jsonschema import Draft202012Validator, validators
    from referencing import Registry

    try:
        values = json.loads(arguments)
    except ValueError:
        values = None
    if not isinstance(values, dict):
        raise _bad([((), "they must be one JSON object")])
    # With an empty registry, a `$ref` in someone else's schema is never fetched.
    validator = validators.validator_for(schema, Draft202012Validator)(schema, registry=Registry())
    if mistakes := [(error.absolute_path, error.message[:200]) for error in validator.iter_errors(values)]:
        raise _bad(mistakes)
    return values


def _bad(mistakes: Sequence[tuple[Sequence[object], str]]) -> ToolError:
    told = "; ".join(f"{'.'.join(map(str, place))}: {what}".lstrip(": ") for place, what in mistakes[:10])
    return ToolError(f"Bad arguments: {told}.", next_step="Correct them and call again.")


def _without_titles(schema: Any) -> Any:
    """Titles only repeat the names, and every prompt would pay for them."""
    if isinstance(schema, dict):
        return {k: _without_titles(v) for k, v in schema.items() if k != "title" or not isinstance(v, str)}
    return [_without_titles(part) for part in schema] if isinstance(schema, list) else schema
