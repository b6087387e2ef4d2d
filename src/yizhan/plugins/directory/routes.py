"""Setting up directories, syncing now, and the people who have left."""

from collections.abc import Callable
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel, Field

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats, people
from yizhan.plugin import Db, Owner
from yizhan.plugins.directory import applying, service, tables
from yizhan.plugins.directory.config import CHANNEL_TYPES, KINDS, DirectorySettings, Kind
from yizhan.plugins.directory.tables import SyncState
from yizhan.web import config_edits
from yizhan.web.checks import REACHES_OUTSIDE, Checked
from yizhan.web.paging import Limit, Page, TextCursor, page_of
from yizhan.web.trimmed import ConfigKeys, Trimmed

router = APIRouter(prefix="/api/directory", tags=["directory"])


@frozen
class ListedDirectory:
    kind: Kind
    keys: Json | None
    """Without its password. Null if it is not set up."""
    channels: list[str]
    """Those whose credentials it could use."""
    state: SyncState


@frozen
class Directories:
    directories: list[ListedDirectory]


@frozen
class ListedLeaver:
    identity: str
    name: str


class NewDirectory(BaseModel):
    keys: ConfigKeys | None = Field(
        description="Null removes it. No `password` keeps the saved one. New groups are made."
    )


class SyncRequest(BaseModel):
    confirm: Kind | None = Field(default=None, description="The directory whose many leavers have really left.")


class Leaver(BaseModel):
    identity: Trimmed = Field(min_length=1, max_length=300)


@router.get("")
async def list_directories(ctx: Owner) -> Directories:
    """Each kind, with its last sync in this space."""
    settings = ctx.space.settings()
    configured = settings.section(DirectorySettings).configured

    def listed(db: Db, kind: Kind) -> ListedDirectory:
        keys = configured[kind].model_dump(mode="json", exclude={"password"}) if kind in configured else None
        channels = [each.id for each in settings.channels if each.type == CHANNEL_TYPES.get(kind)]
        return ListedDirectory(kind, keys, channels, tables.state(db, kind))

    return await ctx.space.store.read(lambda db: Directories([listed(db, each) for each in KINDS]))


@router.get("/leavers")
async def list_leavers(ctx: Owner, cursor: TextCursor = "", limit: Limit = 25) -> Page[ListedLeaver]:
    """The accounts that are shut out, by identity."""

    def read(db: Db) -> list[ListedLeaver]:
        settings, found = ctx.space.settings(), people.departed(db, after=cursor, most=limit + 1)
        return [ListedLeaver(each, person_of(db, settings, each, chats.get(db, each).name).name) for each in found]

    return page_of(await ctx.space.store.read(read), limit, lambda leaver: leaver.identity)


@router.post("/sync", status_code=204, openapi_extra=REACHES_OUTSIDE)
async def sync_directories(ctx: Owner, request: SyncRequest) -> None:
    """Returns when it is done. A failure is in the directory's state."""
    await service.sync(ctx.space, confirmed=request.confirm)


@router.post("/readmit", status_code=204)
async def readmit(ctx: Owner, leaver: Leaver) -> None:
    """Let somebody back in whom a directory no longer lists, with their linked accounts."""
    ctx.note(leaver.identity)
    await ctx.space.store.write(applying.let_back_in, leaver.identity)


@router.post("/{kind}/test", openapi_extra=REACHES_OUTSIDE)
async def try_directory(ctx: Owner, kind: Kind, new: NewDirectory) -> Checked:
    """Read a directory that is not saved. Nothing is changed."""
    settings = await config_edits.trial(ctx, _change(kind, new.keys), "keys")
    return Checked(service.summary(*await service.read(kind, settings, ctx.space)))


@router.put("/{kind}", status_code=204)
async def save_directory(ctx: Owner, kind: Kind, new: NewDirectory) -> None:
    """A sync follows."""
    await config_edits.edit(ctx, _change(kind, new.keys), "keys")


def _change(kind: Kind, keys: Json | None) -> Callable[[Any], None]:
    def change(document: Any) -> None:
        config_edits.put_section(document, f"directory.{kind}", keys, secret="password", sent_to="url")
        config_edits.add_groups(document, groups if isinstance(groups := (keys or {}).get("groups"), dict) else ())

    return change
