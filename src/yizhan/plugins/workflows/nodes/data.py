"""Nodes that take values in, reshape them, and hand them out."""

import json
from typing import Any, Literal

from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.workflows import tables
from yizhan.plugins.workflows.config import FlowSettings
from yizhan.plugins.workflows.node import Names, NodeContext, Text, listed_in, node
from yizhan.plugins.workflows.values import as_data, scrubbed

_ABSENT = object()


@node(outputs=listed_in("global_vars"), acts=False)
async def task_input(step: NodeContext, global_vars: Names = ()) -> Json:
    given = await step.context.store.read(tables.values_of, step.run.id, tables.START)
    return {each.name: given[each.name].value for each in global_vars}


@node(more_inputs=listed_in("target_vars"), needs=listed_in("target_vars"), acts=False)
async def task_output(step: NodeContext, target_vars: Names = ()) -> Json:
    filled = [each.name for each in target_vars if each.name in step.inputs]
    return {name: scrubbed(step.inputs[name], step.context.secrets) for name in filled}


@node(outputs=listed_in("exposed_keys"), acts=False)
async def env_loader(step: NodeContext, exposed_keys: Names) -> Json:
    listed = step.context.settings().section(FlowSettings).env
    if missing := [each.name for each in exposed_keys if each.name not in listed]:
        raise Problem("{key} is not listed under flows.env.", next_step="Add it there in config.yaml.", key=missing[0])
    return {each.name: listed[each.name].get_secret_value() for each in exposed_keys}


@node(inputs=("base_list", "append_list"), outputs=("merged_list",), acts=False)
async def appender(step: NodeContext, base_list: Any = None, append_list: Any = None) -> Json:
    return {"merged_list": [*_as_list(base_list), *_as_list(append_list)]}


@node(outputs=("json_string",), more_inputs=listed_in("kv_pairs"), acts=False)
async def json_builder(step: NodeContext, kv_pairs: Names = ()) -> Json:
    # A pair that has neither an edge nor a value is an empty text, as in PurrCat. A void edge leaves it null.
    connected = {edge.target_port for edge in step.node.incoming}
    usual = {pair.name: "" if pair.value is None and pair.name not in connected else pair.value for pair in kv_pairs}
    built = {name: step.inputs.get(name, value) for name, value in usual.items()}
    return {"json_string": json.dumps(built, ensure_ascii=False)}


@node(inputs=("data",), outputs=listed_in("extract_keys"), acts=False)
async def json_extractor(step: NodeContext, data: Any, extract_keys: Names) -> Json:
    if not isinstance(data := as_data(data), dict | list):
        raise Problem("Its data is not a JSON object or list.", next_step="Look at the output of the node before it.")
    return {key.name: found for key in extract_keys if (found := _at(data, key.name)) is not _ABSENT}


@node(inputs=("content", "role"), outputs=("message_list",), acts=False)
async def message_card_builder(
    step: NodeContext, content: Text, role: Literal["user", "system", "assistant"] = "user"
) -> Json:
    return {"message_list": [{"role": role, "content": content}]}


def _as_list(value: Any) -> list[Any]:
    if isinstance(listed := as_data(value), list):
        return listed
    return [] if value is None else [value]


def _at(data: Any, path: str) -> Any:
    if isinstance(data, dict) and path in data:
        return data[path]
    for part in path.split("."):
        by_name = {str(place): item for place, item in enumerate(data)} if isinstance(data, list) else data
        data = by_name.get(part, _ABSENT) if isinstance(by_name, dict) else _ABSENT
    return data
