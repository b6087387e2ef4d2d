"""Keeps the stored skills true to the skills folder. Turns do the looking, so an idle server does none."""

import asyncio
import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from math import inf
from pathlib import Path

from yizhan.core.sharing import SharedFolder
from yizhan.plugin import Context, Db, Problem, Turn
from yizhan.plugins.skills import tables
from yizhan.plugins.skills.config import SkillSettings
from yizhan.plugins.skills.format import INTERPRETERS, SKILL_FILE, keep, parse
from yizhan.plugins.skills.tables import INSTALLED, Skill
from yizhan.plugins.workspace.api import paths

LOOK_EVERY = 5.0
LARGEST_SKILL_FILE = 2**20

log = logging.getLogger(__name__)


class SkillFolder:
    def __init__(self, context: Context) -> None:
        self._store, self._settings, self._clock = context.store, context.settings, context.clock
        self._home, self._sharing = context.home.path, context.sharing
        self.shared = SharedFolder("skills", lambda: self.path)
        self._looked = -inf
        self._looking = asyncio.Lock()
        self.has_skills = False
        """Whether any skill was in use at the last `refresh`, installed or not."""

    @property
    def path(self) -> Path:
        return self._home / self._settings().section(SkillSettings).folder.expanduser()

    async def before_answering(self, turn: Turn) -> None:
        """Comes before the history is loaded, so that a changed skill's old text is already withdrawn from it."""
        if self._is_due() and self._settings().models and (self.has_skills or self.path.exists()):
            await self.refresh()

    async def refresh(self) -> bool:
        """Gives `has_skills`. With no skills it costs one indexed statement, and now and then one `stat`."""
        self.has_skills = await self._store.read_inline(tables.any_in_use)
        async with self._looking:
            if self._is_due():
                if self.has_skills or self.path.exists():
                    await self.sync()
                    self.has_skills = await self._store.read_inline(tables.any_in_use)
                self._looked = self._clock.now()
        return self.has_skills

    async def sync(self) -> None:
        """Only what has changed is parsed."""
        held = {skill.name: skill.fingerprint for skill in await self._store.read(tables.by_authors, [INSTALLED])}
        # Or a skill that another machine has just installed would look deleted.
        await asyncio.to_thread(self._sharing.sync, self.shared)
        present, changed = await asyncio.to_thread(_scan, self.path, held)
        if changed or held.keys() - present:
            await self._store.write(_apply, held.keys() - present, changed, self._clock.now())

    def _is_due(self) -> bool:
        return abs(self._clock.now() - self._looked) >= LOOK_EVERY


def read_skill_file(data: bytes) -> Skill:
    from yizhan.documents.decoding import decode_text

    if len(data) > LARGEST_SKILL_FILE:
        raise Problem(
            "{skill_file} is larger than 1 MiB.",
            next_step="Move the details to files beside it.",
            skill_file=SKILL_FILE,
        )
    return parse(decode_text(data))


def _scan(top: Path, held: Mapping[str, str]) -> tuple[set[str], list[Skill]]:
    present, changed = set(), []
    for folder in (top / name for name in _names_in(top)):
        try:
            facts = (folder / SKILL_FILE).lstat()
        except OSError:
            continue
        scripts = tuple(name for name in _names_in(folder / "scripts") if _is_script(name))
        fingerprint = repr(
            (_digest(folder, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns), scripts)
        )
        present.add(folder.name)
        if held.get(folder.name) != fingerprint:
            changed.append(replace(_read(folder), scripts=scripts, fingerprint=fingerprint, published=True))
    return present, changed


@lru_cache(maxsize=4096)
def _digest(folder: Path, *_changes_with: int) -> str:
    """Of the content, since every machine's copy has its own times."""
    with suppress(Problem):
        return hashlib.sha256(paths.read(folder, SKILL_FILE)).hexdigest()
    return ""


def _names_in(folder: Path) -> list[str]:
    try:
        return sorted(each.name for each in folder.iterdir() if each.name.isprintable() and each.name[0] != ".")
    except OSError:
        return []


def _is_script(name: str) -> bool:
    return Path(name).suffix in INTERPRETERS and not name.startswith("_")


def _read(folder: Path) -> Skill:
    try:
        skill = read_skill_file(paths.read(folder, SKILL_FILE))
        if skill.name != folder.name:
            raise Problem(
                "Its name is {name}, and its folder's is not.", next_step="Rename one of them.", name=skill.name
            )
    except Problem as problem:
        log.warning("The skill in %s is left out: %s", folder, problem)
        return Skill(folder.name, problem=str(problem))
    return skill


def _apply(db: Db, gone: set[str], changed: list[Skill], now: float) -> None:
    held = {skill.name: skill for skill in tables.by_authors(db, [INSTALLED])}
    for name in held.keys() & gone:
        tables.remove(db, held[name])
    for skill in changed:
        keep(db, replace(skill, enabled=held.get(skill.name, skill).enabled), now)
