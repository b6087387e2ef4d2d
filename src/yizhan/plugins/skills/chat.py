"""`/skill`."""

import re
from collections.abc import Callable
from dataclasses import replace

from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.pipeline.tables import steps
from yizhan.pipeline.turn import command_failed, command_ran
from yizhan.plugin import Command, Db, Outcome, Phrase, Turn, escape
from yizhan.plugins.skills import authoring, tables
from yizhan.plugins.skills.authoring import Declined
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.format import parse
from yizhan.plugins.skills.tables import Skill

LISTED = 100
USAGE = Phrase(
    "Write a skill with /skill create NAME \\| when to use it \\| instructions. "
    "Then use /skill show, edit, publish, disable, enable or delete, with its name."
)
NONE = Phrase("There are no skills yet.")
NO_SUCH = Phrase("There is no skill called {name}. /skill lists them.")
EXISTS = Phrase("You already have {name}. /skill edit replaces it.")
PRIVATE, DISABLED = Phrase(" (private)"), Phrase(" (disabled)")
DONE = command_ran("skill")


@frozen
class SkillChat:
    store: Store
    settings: CurrentSettings
    folder: SkillFolder

    @property
    def command(self) -> Command:
        return Command("skill", Phrase("list, write or publish skills"), self._run)

    async def _run(self, turn: Turn, arguments: str) -> Outcome:
        action, rest = [*arguments.split(None, 1), "", ""][:2]
        action, name = action.lower(), rest.lower()
        await self.folder.refresh()
        if action in ("", "list"):
            return await self.store.read(listing, turn)
        if action == "show" and name:
            return await self.store.read(_show, turn, name)
        if action in ("create", "edit") and (written := _written(rest)):
            return await self._commit(turn, lambda db: _write(db, turn, written, creating=action == "create"))
        if action == "publish" and name:
            return await self._commit(turn, lambda db: authoring.publish(db, self.settings(), turn, name))
        if action in authoring.CHANGED and name:
            return await self._commit(turn, lambda db: authoring.change(db, turn, name, action))
        return Outcome(DONE, USAGE.say(turn.language))

    async def _commit(self, turn: Turn, change: Callable[[Db], str]) -> Outcome:
        """The reply depends on what the change finds, so it is journalled with it, for a turn that is run again."""

        def once(db: Db) -> str:
            if not (done := steps.of(db, turn.key).get("skill")):
                steps.put(db, turn.key, "skill", done := {"said": change(db)})
            return str(done["said"])

        try:
            return Outcome(DONE, await self.store.write(once), effects=(lambda db: steps.clear(db, turn.key),))
        except Declined as declined:
            return Outcome(command_failed("skill"), str(declined))


def listing(db: Db, turn: Turn) -> Outcome:
    """Those that this chat's readers may see, so that a group's list stays in the group."""
    found = tables.visible_to(db, turn.asker.identities)
    found = [skill for skill in found if turn.readers.may_see(skill.audience) and not skill.problem][:LISTED]
    private, disabled = PRIVATE.say(turn.language), DISABLED.say(turn.language)
    lines = [
        f"- **{s.name}**{private * (not s.published)}{disabled * (not s.enabled)}: {escape(s.description[:200])}"
        for s in found
    ]
    text = "\n".join(lines) or f"{NONE.say(turn.language)} {USAGE.say(turn.language)}"
    return Outcome(DONE, text, audiences=tuple({skill.audience for skill in found}))


def _show(db: Db, turn: Turn, name: str) -> Outcome:
    for skill in tables.visible_to(db, turn.asker.identities):
        if skill.name == name and not skill.problem:
            cut = replace(skill, instructions=skill.instructions[: authoring.LONGEST_INSTRUCTIONS])
            return Outcome(DONE, authoring.as_written(cut), audiences=(skill.audience,))
    return Outcome(DONE, NO_SUCH.say(turn.language, name=escape(name[:80])))


def _write(db: Db, turn: Turn, written: Skill, *, creating: bool) -> str:
    if creating and any(tables.get(db, identity, written.name) for identity in turn.asker.identities):
        raise Declined(EXISTS.say(turn.language, name=written.name))
    return authoring.save(db, turn, written)


def _written(text: str) -> Skill | None:
    """A whole SKILL.md, or three parts divided by bars or line breaks."""
    if text.startswith("---"):
        return parse(text)
    parts = [part.strip() for part in re.split(r"[|｜\n]\s*", text, maxsplit=2)]
    return Skill(parts[0].lower(), parts[1], parts[2]) if len(parts) == 3 else None
