"""Nodes that run another workflow, once or for each item of a list.

Each go is a run of its own, with the same starter and chat, so it is as durable as any and under the same rules.
"""

import asyncio
from collections.abc import Sequence
from typing import Annotated, Any, cast

from pydantic import BeforeValidator, Field

from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.plugin import Db, Problem
from yizhan.plugins.workflows import service, tables
from yizhan.plugins.workflows.graph import Graph
from yizhan.plugins.workflows.node import CALLED, NodeContext, NodeWaiting, Text, node
from yizhan.plugins.workflows.reports import outputs_of
from yizhan.plugins.workflows.values import as_data, as_text, checked_inputs

MOST_ITEMS = 1000
MOST_AT_ONCE = 10
MOST_RUNS = 5000
"""That one run may start, at every depth together."""
LARGEST_HANDED_ON = 20_000_000
"""Characters, for what a loop gives to all its runs besides their items."""


def _as_items(value: Any) -> Any:
    data = as_data(value)
    # Text that only begins like JSON is a list that went wrong, and its lines are not items.
    if isinstance(value, str) and not isinstance(data, list) and not value.lstrip().startswith(("[", "{", "`")):
        data = [line.strip() for line in value.splitlines() if line.strip()]
    if not isinstance(data, list):
        raise Problem("Its items are not a list.", next_step="Give a JSON list, or one item to a line.", field="items")
    if len(data) > MOST_ITEMS:
        raise Problem(
            "A loop takes {most:,} items at most.", next_step="Give it fewer.", field="items", most=MOST_ITEMS
        )
    return data


Arguments = Annotated[Json | None, BeforeValidator(as_data)]


def _input_names(config: Json) -> list[str]:
    names, given = [each.name for each in config[CALLED].inputs], config.get("arguments") or {}
    for field, name in (*(("arguments", name) for name in given), ("item_input", config.get("item_input"))):
        if name and name not in names:
            flow = config[CALLED].name
            raise Problem("The workflow {flow} has no input {name!r}.", field=field, flow=flow, name=name)
    return names


def _unset_inputs(config: Json) -> list[str]:
    required = [each.name for each in config[CALLED].inputs if each.required and each.default is None]
    return [name for name in required if name not in (config.get("arguments") or {})]


def _item_input(called: Graph, named: str) -> str | None:
    """None if each item is an object that holds the inputs."""
    names = [each.name for each in called.inputs]
    return named or ("item" if "item" in names else names[0] if len(names) == 1 else None)


def _shared_inputs(config: Json) -> list[str]:
    return [name for name in _input_names(config) if name != _item_input(config[CALLED], config.get("item_input", ""))]


def _unset_shared_inputs(config: Json) -> list[str]:
    takes_item = _item_input(config[CALLED], config.get("item_input", ""))
    return [name for name in _unset_inputs(config) if takes_item and name != takes_item]


@node(outputs=lambda config: config[CALLED].outputs, more_inputs=_input_names, needs=_unset_inputs, acts=False)
async def run_workflow(step: NodeContext, flow: Text, arguments: Arguments = None) -> Json:
    (outputs,) = await _run_each(step, [_given(step, arguments)], at_once=1)
    return outputs


@node(inputs=("items",), outputs=("results",), more_inputs=_shared_inputs, needs=_unset_shared_inputs, acts=False)
async def for_each(
    step: NodeContext,
    items: Annotated[Sequence[Any], BeforeValidator(_as_items)],
    flow: Text,
    item_input: Text = "",
    arguments: Arguments = None,
    at_once: Annotated[int, Field(ge=1, le=MOST_AT_ONCE)] = 1,
) -> Json:
    called = _called(step)
    shared = {name: value for name, value in _given(step, arguments).items() if name != "items"}
    if len(as_text(shared)) * len(items) > LARGEST_HANDED_ON:
        raise Problem(
            "Its other inputs are too large to give to every item.", next_step="Pass large things on as files."
        )
    if takes_item := _item_input(called, item_input):
        inputs = [shared | {takes_item: item} for item in items]
    elif not called.inputs:
        inputs = [{} for _ in items]
    elif all(isinstance(item, dict) for item in items):
        inputs = [shared | item for item in items]
    else:
        raise Problem(
            "The workflow {flow} has several inputs, and it is not said which one takes the item.",
            next_step="Set `item_input`, or make each item an object whose keys are the inputs.",
            flow=flow,
        )
    results = await _run_each(step, inputs, at_once)
    return {"results": [each.get(called.outputs[0]) for each in results] if len(called.outputs) == 1 else results}


def _called(step: NodeContext) -> Graph:
    return cast(Graph, step.node.calls)


def _given(step: NodeContext, arguments: Json | None) -> Json:
    return (arguments or {}) | {name: value for name, value in step.inputs.items() if value is not None}


async def _run_each(step: NodeContext, inputs: Sequence[Json], at_once: int) -> list[Json]:
    """The node is run again whenever one of its runs changes state, until all are done."""
    store = step.context.store
    if not await store.read(tables.count_children, step.row):
        await asyncio.to_thread(_check_all, step, inputs)
    if await step.job.commit(_start_more, step, inputs, at_once):
        raise NodeWaiting
    results, read = await store.read(_results, step)
    step.read |= read
    return results


def _check_all(step: NodeContext, inputs: Sequence[Json]) -> None:
    """Before any starts, so that a bad item does not leave the job half done."""
    for number, each in enumerate(inputs, 1):
        try:
            checked_inputs(_called(step), each)
        except Problem as problem:
            if step.node.type != "for_each":
                raise
            raise Problem("Item {number}: {why:phrase}", number=number, why=problem) from None


def _start_more(db: Db, step: NodeContext, inputs: Sequence[Json], at_once: int) -> bool:
    """Whether any is still going on. After a failure no more are started, and those that have begun may finish."""
    run, counts = step.run, tables.count_children(db, step.row)
    begun, live = sum(counts.values()), counts["running"] + counts["waiting"]
    if counts["error"] or counts["cancelled"]:
        if live:
            return True
        raise _failure(tables.children(db, step.row, "error", "cancelled")[0])
    more = range(begun, min(len(inputs), begun + at_once - live))
    if more and tables.count_under(db, run.top) + len(more) > MOST_RUNS:
        raise Problem(
            "One run may start {most:,} others at most.", next_step="Give its loops fewer items.", most=MOST_RUNS
        )
    for index in more:
        item = index + 1 if step.node.type == "for_each" else None
        parent = service.Parent(run, step.row.node, item, step.read)
        origin = service.Origin(f"{step.key}:{index}", run.starter, run.chat, "nothing", run.provenance, run.trial)
        service.start(db, _called(step), inputs[index], origin, step.context.clock.now(), parent=parent)
    return bool(live or more)


def _failure(child: tables.Run) -> Problem:
    if child.state == "cancelled":
        return Problem("Run {run} of {flow} was cancelled.", run=child.id, flow=child.flow)
    if child.item:
        return Problem("Item {item} failed, in run {run}. {why:phrase}", item=child.item, run=child.id, why=child.error)
    return Problem("Run {run} of {flow} failed. {why:phrase}", run=child.id, flow=child.flow, why=child.error)


def _results(db: Db, step: NodeContext) -> tuple[list[Json], Provenance]:
    """With all that the runs read, since even a missing output may tell which way a branch went."""
    children = tables.children(db, step.row)
    return [outputs_of(db, each)[0] for each in children], Provenance.of(
        tables.read_by(db, each.id) for each in children
    )
