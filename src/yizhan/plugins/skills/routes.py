"""Installed skills, and those that people wrote in chat."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, File, HTTPException, UploadFile
from pydantic import BaseModel

from yizhan.core.language import Phrase
from yizhan.plugin import Db, Owner
from yizhan.plugins.skills import installing, tables
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.format import keep
from yizhan.plugins.skills.tables import INSTALLED, Skill
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import RequestContext

router = APIRouter(prefix="/api/skills", tags=["skills"])


class SkillSwitch(BaseModel):
    enabled: bool


@router.get("")
async def list_skills(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[Skill]:
    """Everyone's, oldest first. An installed skill has no author."""
    found = await ctx.space.store.read(tables.page, after=cursor or 0, limit=limit + 1)
    return page_of(found, limit, lambda skill: skill.id)


@router.post("")
async def install_skills(ctx: Owner, file: Annotated[UploadFile, File()]) -> list[str]:
    """Install every skill in a zip, for everyone, and give their names. One with the same name is replaced."""
    folder = _folder(ctx)
    names = await asyncio.to_thread(_install, await file.read(), folder.path)
    ctx.note(", ".join(names))
    await folder.sync()
    return names


@router.post("/scan", status_code=204)
async def scan_skills(ctx: Owner) -> None:
    """Read the skills folder now, rather than at the next message."""
    await _folder(ctx).sync()


@router.put("/{skill}", status_code=204)
async def switch_skill(ctx: Owner, skill: Number, switch: SkillSwitch) -> None:
    """Switching off somebody else's skill also unpublishes it, or its author could undo that."""

    def change(db: Db) -> None:
        held = _skill(db, skill)
        overruled = not switch.enabled and held.author not in (INSTALLED, *ctx.person(db).identities)
        keep(db, replace(held, enabled=switch.enabled, published=held.published and not overruled), ctx.now)
        note = Phrase("{name} switched on" if switch.enabled else "{name} switched off", context="audit log")
        ctx.note(note.filled(name=held.name))

    await ctx.space.store.write(change)


@router.delete("/{skill}", status_code=204)
async def remove_skill(ctx: Owner, skill: Number) -> None:
    """An installed skill's folder is deleted."""
    held, folder = await ctx.space.store.read(_skill, skill), _folder(ctx)
    ctx.note(held.name)
    if held.author == INSTALLED:
        await asyncio.to_thread(installing.uninstall, held.name, folder.path)
    await ctx.space.store.write(tables.remove, held)


def _folder(ctx: RequestContext) -> SkillFolder:
    return SkillFolder(ctx.space)


def _install(archive: bytes, top: Path) -> list[str]:
    with tempfile.NamedTemporaryFile(prefix="yizhan-skill-", suffix=".zip") as file:
        file.write(archive)
        file.flush()
        return installing.install(file.name, top)


def _skill(db: Db, number: int) -> Skill:
    for skill in tables.page(db, after=number - 1, limit=1):
        if skill.id == number:
            return skill
    raise HTTPException(404, "That skill is no longer there. Reload the list.")
