"""Makes a tool of each action that a configured platform offers."""

import asyncio
import json
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from yizhan.channels.signed_in.clis import CliRefused, Dws, LarkCli, WecomCli
from yizhan.channels.signed_in.program import NotStarted
from yizhan.core.json import Json
from yizhan.core.readers import Person
from yizhan.plugin import Call, Effect, Problem, Tool, ToolError
from yizhan.plugins.office import agenda, approvals, documents, messages
from yizhan.plugins.office.action import Action
from yizhan.plugins.office.config import OfficeSettings, Platform
from yizhan.plugins.workspace.api import Workspaces
from yizhan.tools.access import named
from yizhan.tools.tool import sends_nothing

ACTIONS = (*messages.ACTIONS, *agenda.ACTIONS, *documents.ACTIONS, *approvals.ACTIONS)
SECONDS = 75.0
"""An action may run its program twice."""
READS_PER_MINUTE, WRITES_PER_MINUTE = 30, 10
UNSURE = "It may have taken effect all the same. Do not repeat it: tell the user so."
_OPENERS: Mapping[Platform, Callable[[str], object]] = {"dingtalk": Dws, "feishu": LarkCli, "wecom": WecomCli}


@dataclass(frozen=True)
class _ActionTool(Tool):
    action: type[Action] = Action

    def check(self, arguments: str) -> Json:
        """A schema cannot say that a time is well formed, and nobody should be asked to approve one that is not."""
        values = super().check(arguments)
        try:
            self.action.model_validate({name: value for name, value in values.items() if name != "platform"})
        except ValidationError as invalid:
            mistakes = "; ".join(f"{error['loc'][0]}: {error['msg']}" for error in invalid.errors())
            raise ToolError(f"Bad arguments: {mistakes}.", next_step="Correct them and call again.") from None
        return values


def office_tools(office: OfficeSettings, files: Workspaces) -> list[Tool]:
    users = named(office.users)

    def may_use(person: Person) -> bool:
        return person.owner or person.readers.may_see(users)

    offered = {kind: {name: path for name, path in office.programs.items() if hasattr(kind, name)} for kind in ACTIONS}
    return [
        _ActionTool(
            partial(_run, kind, programs, files),
            Effect.RISKY if kind.writes else Effect.READS,
            re.sub(r"(?<!^)(?=[A-Z])", "_", kind.__name__).lower(),
            f"{kind.__doc__} Office work, on {' or '.join(programs)}.",
            _schema(kind, list(programs)),
            who=may_use,
            outside=True,
            listed=False,
            seconds=SECONDS,
            per_minute=WRITES_PER_MINUTE if kind.writes else READS_PER_MINUTE,
            sends=sends_nothing,
            action=kind,
        )
        for kind, programs in offered.items()
        if programs
    ]


def _schema(kind: type[Action], platforms: list[Platform]) -> Json:
    """The platform must be named only where there is a choice."""
    schema = kind.model_json_schema()
    fields = {name: {k: v for k, v in each.items() if k != "title"} for name, each in schema["properties"].items()}
    return {
        "type": "object",
        "properties": {**fields, "platform": {"type": "string", "enum": platforms}},
        "required": schema.get("required", []) + ["platform"] * (len(platforms) > 1),
    }


async def _run(kind: type[Action], programs: Mapping[Platform, str], files: Workspaces, call: Call, given: Json) -> str:
    platform: Platform = given.pop("platform", next(iter(programs)))
    action, zone = kind.model_validate(given), call.turn.asker.timezone
    local = {name: at.replace(tzinfo=at.tzinfo or zone) for name, at in action if isinstance(at, datetime)}
    with tempfile.TemporaryDirectory(prefix="yizhan-office-") as scratch:
        action = action.model_copy(update=local).working_in(Path(scratch))
        if isinstance(action, documents.UploadImage):
            await asyncio.to_thread(Path(scratch, action.name).write_bytes, await files.read(call, action.path))
        try:
            result = await getattr(action, platform)(_OPENERS[platform](programs[platform]))
        except Problem as problem:
            if kind.writes and not isinstance(problem, CliRefused | NotStarted | ToolError):
                raise ToolError(problem.what, next_step=UNSURE) from None
            raise
    return "Done." if result is None else json.dumps(result, ensure_ascii=False, separators=(",", ":"))
