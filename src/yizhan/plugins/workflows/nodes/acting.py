"""Nodes that act through the toolbox and the agent, as the run's starter and under the same rules as in a chat."""

import json
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from yizhan.agent.answering import is_unfinished
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.model import ToolCall
from yizhan.core.profile import Profile
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Provenance
from yizhan.db.tables import blobs
from yizhan.plugin import Call, Problem, ToolError
from yizhan.plugins.workflows.node import NodeContext, Text, Texts, node
from yizhan.plugins.workflows.progress import AGAIN
from yizhan.plugins.workflows.values import as_data, as_text
from yizhan.plugins.workspace.api import WORKSPACE
from yizhan.tools.output import LONGEST_KEPT
from yizhan.tools.tool import Result
from yizhan.tools.toolbox import UNKNOWN_OUTCOME

EMPTY_FILE = "It is empty."
"""What `read_file` says in place of no text."""


async def use_tool(step: NodeContext, name: str, arguments: Json, *, number: int = 0) -> Result:
    """Raises Problem if it fails, and Parked while it waits for approval. `number` tells equal calls apart."""
    turn = await step.turn()
    call = Call(f"{step.key}:{number}", turn, step.job, provenance=step.provenance, resume=step.resume)
    result = await step.context.toolbox.run(call, ToolCall("flow", name, json.dumps(arguments, ensure_ascii=False)))
    audience = turn.asker.audience if result.audience is None else result.audience
    if not turn.asker_readers.may_see(audience):
        raise Problem("{who} may not see the result of {tool}.", who=turn.asker.identity, tool=name)
    if result.failed and UNKNOWN_OUTCOME.text in result.text:
        raise Problem(
            "{tool} was cut off, and may or may not have taken effect.",
            next_step="Check, and reset this node if it did not.",
            tool=name,
        )
    if result.failed:
        raise Problem(result.text.removeprefix("Error: "))
    if len(result.text) >= LONGEST_KEPT:
        raise Problem(
            "{tool} gave more than {most:,} characters.", next_step="Ask it for less.", tool=name, most=LONGEST_KEPT
        )
    shown = tuple(entry for entry in result.entries if turn.asker_readers.may_see(entry.audience))
    audiences = {audience, *(entry.audience for entry in shown)} - {EVERYONE}
    step.read |= Provenance(frozenset(entry.id for entry in shown), frozenset(audiences))
    return replace(result, entries=shown)


def _tool_arguments(step: NodeContext, arguments: Json | None) -> Json:
    return (arguments or {}) | {name: v for name, v in step.inputs.items() if name != "arguments" and v is not None}


async def _does_more_than_read(step: NodeContext, given: Json) -> bool:
    wanted = ToolCall("flow", given["tool"], json.dumps(_tool_arguments(step, given.get("arguments"))))
    call = Call(f"{step.key}:0", await step.turn(), step.job, provenance=step.provenance)
    return await step.context.toolbox.runs_alone(call, wanted)


async def _has_tools(_: NodeContext, given: Json) -> bool:
    return given.get("tools") is None or bool(given["tools"])


@node(inputs=("arguments",), outputs=("result", "files"), more_inputs=lambda _: None, acts=_does_more_than_read)
async def tool_call(
    step: NodeContext, tool: Text, arguments: Annotated[Json | None, BeforeValidator(as_data)] = None
) -> Json:
    result = await use_tool(step, tool, _tool_arguments(step, arguments))
    passages = [f"{', '.join(filter(None, [each.title, each.where]))}:\n{each.text}" for each in result.entries]
    return {"result": "\n\n".join(filter(None, [result.text, *passages])), "files": await _keep(step, result.files)}


@node(inputs=("file_path",), outputs=("file_content",), acts=False)
async def text_file_reader(step: NodeContext, file_path: Text) -> Json:
    text = (await use_tool(step, "read_file", {"path": file_path})).text
    return {"file_content": "" if text == EMPTY_FILE else text.removeprefix("\ufeff")}


@node(inputs=("content", "file_path"), outputs=("absolute_path",))
async def file_writer(step: NodeContext, content: Text, file_path: Text) -> Json:
    await use_tool(step, "write_file", {"path": file_path, "text": content})
    return {"absolute_path": posixpath.normpath(posixpath.join(WORKSPACE, file_path))}


@node(inputs=("prompt", "source_image"), outputs=("image_paths",), more_inputs=lambda _: ["api_key"])
async def image_generator(
    step: NodeContext,
    prompt: Text,
    source_image: Texts = (),
    size: Text = "auto",
    quality: Text = "auto",
    output_format: Text = "auto",
    background: Text = "auto",
    n: Annotated[int, Field(ge=1, le=4)] = 1,
) -> Json:
    """`source_image` may be another node's `image_paths`, and then the first is edited."""
    options = {"size": size, "quality": quality, "output_format": output_format, "background": background}
    arguments = {name: value for name, value in options.items() if value not in ("", "auto")} | {"prompt": prompt}
    if source_image:
        arguments["source"] = source_image[0]
    made = [await use_tool(step, "generate_image", arguments, number=number) for number in range(n)]
    return {"image_paths": await _keep(step, [file for result in made for file in result.files])}


@node(inputs=("messages", "target_files", "task_done_info"), outputs=("messages", "summary"), acts=_has_tools)
async def agent_loop(
    step: NodeContext,
    messages: Any,
    target_files: Texts = (),
    task_done_info: Text = "",
    prompt: Text = "",
    tools: Texts | None = None,
    model: str | None = None,
) -> Json:
    said = [_message(each) for each in (messages if isinstance(messages, list) else [messages])]
    system = [prompt, *(each["content"] for each in said if each["role"] == "system")]
    profile = Profile("workflow", "\n\n".join(filter(None, system)), None if tools is None else frozenset(tools), model)
    task = _task([each for each in said if each["role"] != "system"], target_files, task_done_info)
    summary = await _work(step, step.key, task, profile)
    if missing := await _missing(step, target_files):
        again = f"{task}\n\nYou answered: {summary}\n\nBut these files do not exist: {', '.join(missing)}. Make them."
        summary = await _work(step, step.key + AGAIN, again, profile)
        if missing := await _missing(step, target_files):
            raise Problem(
                "The agent did not make {files}.", next_step="Check that it may write files.", files=", ".join(missing)
            )
    return {"messages": [*said, {"role": "assistant", "content": summary}], "summary": summary}


def _message(given: Any) -> Json:
    if isinstance(given, dict) and "content" in given:
        return {"role": as_text(given.get("role", "user")), "content": as_text(given["content"])}
    return {"role": "user", "content": as_text(given)}


def _task(said: Sequence[Json], files: Sequence[str], done: str) -> str:
    parts = [f"You said earlier: {m['content']}" if m["role"] == "assistant" else m["content"] for m in said]
    if files:
        parts.append(f"These files must exist in the workspace when you finish: {', '.join(files)}")
    if done:
        parts.append(f"Your final answer must give: {done}")
    return "\n\n".join(parts)


async def _work(step: NodeContext, key: str, task: str, profile: Profile) -> str:
    agent = step.context.agent
    if not agent.loop.model.configured:
        raise Problem("It needs a model, and none is configured.", next_step="Add one under `models` in config.yaml.")
    turn = replace(await step.turn(task), key=key)
    outcome = await agent.work(turn, step.job, profile=profile, provenance=step.provenance, resume=step.resume)
    if is_unfinished(outcome):
        raise Problem(
            "The agent did not finish: {why:phrase}.", next_step="Give it a smaller task.", why=outcome.verdict.reason
        )
    step.read |= Provenance(outcome.provenance.entries, frozenset(outcome.needs) - {EVERYONE})
    step.effects.extend(outcome.effects)
    return outcome.text


async def _missing(step: NodeContext, paths: Sequence[str]) -> list[str]:
    missing = []
    for path in paths:
        try:
            await step.workspaces.read(Call(step.key, await step.turn(), step.job), path)
        except ToolError:
            missing.append(path)
    return missing


async def _keep(step: NodeContext, files: Sequence[Attachment]) -> list[str]:
    """Puts them in the starter's workspace, where later nodes can reach them by path."""
    paths = []
    for file in files:
        digest = file.ref.removeprefix(blobs.REF_PREFIX)[:8]
        paths.append(f"{WORKSPACE}/flows/{step.run.id}/{digest}-{posixpath.basename(file.name)}")
        data = await step.context.store.read(blobs.get, file.ref)
        await step.workspaces.write(Call(step.key, await step.turn(), step.job), paths[-1], data or b"")
    return paths
