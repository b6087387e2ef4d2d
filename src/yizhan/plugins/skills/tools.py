"""The model's tools for skills, and skills' scripts as tools."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import EVERYONE
from yizhan.db.store import Store
from yizhan.plugin import Call, Db, Effect, Tool, ToolError, Turn, Who, tool
from yizhan.plugins.skills import authoring, tables
from yizhan.plugins.skills.chat import listing
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.format import INTERPRETERS, tool_name
from yizhan.plugins.skills.retrieval import entries_of, usable_by
from yizhan.plugins.skills.tables import INSTALLED, Skill
from yizhan.plugins.workspace.api import LONGEST_RUN, Sandbox, paths
from yizhan.tools.tool import PublicError, Result

MOUNT = "/skill"


@frozen
class SkillTools:
    store: Store
    folder: SkillFolder
    sandbox: Sandbox

    def reading(self) -> list[Tool]:
        @tool(effect=Effect.READS, listed=False)
        async def list_skills(call: Call) -> Result:
            """List the skills, which are saved instructions for kinds of task."""
            await self.folder.refresh()
            return Result((await self.store.read(listing, call.turn)).text, audience=call.turn.chat.audience)

        @tool(effect=Effect.READS, listed=False)
        async def read_skill(call: Call, name: str, file: str = "") -> Result:
            """Load a skill's instructions, or read one of its files, such as references/forms.md."""
            skill = next((s for s in await self.store.read(usable_by, call.turn.asker) if s.name == name), None)
            if skill is None:
                raise PublicError("There is no such skill, or it is disabled.", next_step="Call list_skills.")
            if not file or skill.author != INSTALLED:
                return Result("", tuple(await self.store.read(entries_of, call.turn, [skill])), EVERYONE)
            data = await asyncio.to_thread(paths.read, self.folder.path / name, file)
            return Result(data.decode(errors="replace") or "It is empty.", audience=EVERYONE)

        return [list_skills, read_skill]

    def writing(self) -> list[Tool]:
        writing_tool = partial(tool, effect=Effect.WRITES, listed=False, per_minute=10)

        @writing_tool()
        async def save_skill(
            call: Call, name: str, description: str, instructions: str, composable: bool = False
        ) -> Result:
            """Create or edit one of the asker's own skills. The name is like weekly-report, and the description says
            when to use it. A composable one, such as a style, may be used together with another."""
            written = Skill(name, " ".join(description.split()), instructions.strip(), composable=composable)
            return await _commit(call, lambda db: authoring.save(db, call.turn, written))

        @writing_tool()
        async def change_skill(call: Call, name: str, action: Literal["disable", "enable", "delete"]) -> Result:
            """Disable, enable or delete one of the asker's own skills. To publish, they send /skill publish NAME."""
            return await _commit(call, lambda db: authoring.change(db, call.turn, name, action))

        return [save_skill, change_skill]

    async def scripts(self, turn: Turn) -> list[Tool]:
        """With no sandbox there are none."""
        if not self.sandbox.available() or not await self.folder.refresh():
            return []
        installed = await self.store.read(tables.by_authors, [INSTALLED])
        return [self._script(skill, script) for skill in installed if skill.in_use for script in skill.scripts]

    def _script(self, skill: Skill, script: str) -> Tool:
        async def run(call: Call, given: Json) -> Result:
            command = [INTERPRETERS[Path(script).suffix], f"{MOUNT}/scripts/{script}", *given.get("arguments", ())]
            mounts, stdin = {MOUNT: self.folder.path / skill.name}, given.get("input", "").encode(errors="replace")
            ran = await self.sandbox.run(call.turn.asker.identity, command, mounts=mounts, stdin=stdin)
            return Result(ran.report, failed=ran.code != 0)

        properties = {"arguments": {"type": "array", "items": {"type": "string"}}, "input": {"type": "string"}}
        return Tool(
            run,
            Effect.WRITES,
            tool_name(skill, script),
            f"Run {script} in the sandbox, with `input` as standard input. Its skill: {skill.description[:300]}",
            {"type": "object", "properties": properties, "additionalProperties": False},
            who=Who.TRUSTED,
            seconds=LONGEST_RUN,
            per_minute=30,
            sends=lambda _db, call, given: self.sandbox.outgoing(
                call.turn.asker.identity, [*given.get("arguments", ()), *filter(None, [given.get("input")])]
            ),
        )


async def _commit(call: Call, change: Callable[[Db], str]) -> Result:
    try:
        return Result(await call.job.commit(change), audience=call.turn.chat.audience)
    except authoring.Declined as declined:
        raise ToolError(str(declined)) from None
