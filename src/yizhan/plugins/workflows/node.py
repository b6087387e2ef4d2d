"""A node type is one function. Its parameters are its config keys, and an edge into one replaces the config's value.

An output that it leaves out is void. It may be cut off and run again, so whatever it writes must go by `step.key`.
"""

import inspect
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, get_type_hints

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.pipeline.turn import PendingWrite
from yizhan.plugin import Context, Db, Job, Problem, Turn
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.graph import Node
from yizhan.plugins.workflows.mistakes import field_of, plain_words
from yizhan.plugins.workflows.progress import RunNode, key_of
from yizhan.plugins.workflows.reports import starter_turn
from yizhan.plugins.workflows.tables import NodeRow, Run
from yizhan.plugins.workflows.templates import Templates
from yizhan.plugins.workflows.values import as_text
from yizhan.plugins.workspace.api import Workspaces
from yizhan.tools.outgoing import last_written, texts_in

STARTED_BY_AGENT = "tool:"
"""Begins the cause of a run whose inputs a model wrote."""
CALLED = "called workflow"
"""Where a node's ports are worked out, its config has the Graph of the workflow that it runs under this key."""


class Named(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str = Field(min_length=1)
    value: Any = None
    type: str = "any"
    required: bool = False
    description: str = ""
    default: Any = None


def _named(item: Any) -> Any:
    if not isinstance(item, dict):
        return {"name": item}
    # YAML reads True and False as truth values, and they are common names for a port.
    return {key: str(v) if key == "name" and isinstance(v, bool) else v for key, v in item.items() if v is not None}


def _texts(value: Any) -> Any:
    listed = value if isinstance(value, list) else as_text(value).splitlines()
    return [as_text(each.get("name") if isinstance(each, dict) else each).strip() for each in listed if each]


Text = Annotated[str, BeforeValidator(as_text)]
Texts = Annotated[Sequence[str], BeforeValidator(_texts)]
"""A list, or one to a line."""
Names = Sequence[Annotated[Named, BeforeValidator(_named)]]


class NodeWaiting(Exception):
    """Raised by a node: run it again at `due`, or once the approval is decided. Nothing stays in memory till then."""

    def __init__(self, *, due: float | None = None, approval: int | None = None) -> None:
        super().__init__()
        self.due, self.approval = due, approval


@dataclass
class NodeContext:
    """One go at one node."""

    context: Context
    workspaces: Workspaces
    templates: Templates
    job: Job[RunNode]
    run: Run
    row: NodeRow
    node: Node
    inputs: Json
    """By port. Void ones are left out."""
    read: Provenance
    """What the run read on the way here. A node adds whatever it reads itself."""
    effects: list[PendingWrite] = field(default_factory=list)
    """Run in the transaction that completes the node."""

    @property
    def key(self) -> str:
        """The same after a crash, a retry or a resume, and new after a reset."""
        return key_of(self.row)

    @property
    def provenance(self) -> Provenance:
        return self.run.provenance | self.read

    def resume(self, _approval: int) -> RunNode:
        return RunNode(self.run.id, self.row.node)

    async def turn(self, text: str = "") -> Turn:
        """The starter, with the permissions that they have now."""
        return await self.context.store.read(self._turn, text)

    def _turn(self, db: Db, text: str) -> Turn:
        run, context = self.run, self.context
        turn = starter_turn(db, context.settings(), run, self.key, text, context.clock.now())
        # What one run gives to another is not the starter's own words.
        top = (run.root and tables.get(db, run.root)) or run
        if by_agent := top.cause.startswith(STARTED_BY_AGENT):
            asked = last_written(db, top.chat, top.starter, top.created)
        else:
            asked = tuple(texts_in([each.value for each in tables.values_of(db, top.id, tables.START).values()]))
        # The operator wrote the node's config, and the starter chose to run it.
        written = texts_in(self.node.config)
        return replace(turn, own_words=(*asked, *written), from_chat=by_agent)


NodeFunction = Callable[..., Awaitable[Json]]
Ports = Callable[[Json], Collection[str]]
"""Given the node's checked config. Raises Problem if that makes no sense."""
Acts = bool | Callable[[NodeContext, Json], Awaitable[bool]]
"""Whether it sends, writes or waits, so that a trial asks first. A function is given the node's arguments."""


@frozen
class NodeType:
    function: NodeFunction
    inputs: tuple[str, ...]
    """The parameters that an edge may give."""
    outputs: Ports
    more_inputs: Callable[[Json], Collection[str] | None]
    """Ports that the config names, which the function finds in `step.inputs`. None admits any name."""
    needs: Ports
    """Those that must be connected, besides parameters that have no value."""
    acts: Acts

    @cached_property
    def parameters(self) -> dict[str, TypeAdapter[Any]]:
        hints = get_type_hints(self.function, include_extras=True)
        return {name: TypeAdapter(hints[name]) for name in list(inspect.signature(self.function).parameters)[1:]}

    @cached_property
    def required(self) -> list[str]:
        _, *parameters = inspect.signature(self.function).parameters.values()
        return [each.name for each in parameters if each.default is each.empty]

    def checked(self, name: str, value: Any) -> Any:
        """Raises Problem."""
        try:
            return self.parameters[name].validate_python(value)
        except ValidationError as invalid:
            raise Problem(plain_words(invalid.errors()[0]), field=name) from None

    def arguments(self, step: NodeContext, config: Json) -> Json:
        """Raises Problem."""
        values = config | {name: step.inputs[name] for name in self.inputs if step.inputs.get(name) is not None}
        if missing := [name for name in self.required if name not in values]:
            raise Problem(
                "Nothing came to its input {port}.",
                next_step="Give that a value in `config`, or connect `when` so that the node is skipped.",
                port=missing[0],
            )
        try:
            return {name: self.checked(name, value) for name, value in values.items() if name in self.parameters}
        except Problem as problem:
            raise Problem("Its input {port} is wrong. {why:phrase}", port=field_of(problem), why=problem) from None

    async def would_act(self, step: NodeContext) -> bool:
        arguments = self.arguments(step, step.node.config)
        return await self.acts(step, arguments) if callable(self.acts) else self.acts

    async def run(self, step: NodeContext, config: Json) -> Json:
        return await self.function(step, **self.arguments(step, config))


def node(
    *,
    inputs: tuple[str, ...] = (),
    outputs: tuple[str, ...] | Ports = (),
    more_inputs: Callable[[Json], Collection[str] | None] = lambda _: (),
    needs: Ports = lambda _: (),
    acts: Acts = True,
) -> Callable[[NodeFunction], NodeType]:
    ports = outputs if callable(outputs) else lambda _: outputs
    return lambda function: NodeType(function, inputs, ports, more_inputs, needs, acts)


def listed_in(key: str, *also: str) -> Ports:
    return lambda config: [*(each.name for each in config.get(key, ())), *also]
