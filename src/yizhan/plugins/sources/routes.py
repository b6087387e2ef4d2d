"""Setting up sources, syncing now, and what they left out."""

from collections.abc import Callable
from typing import Any, get_args

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field, SecretStr

from yizhan.config.section import Name
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language, Phrase, StoredText
from yizhan.plugin import Db, Owner, Problem
from yizhan.plugins.sources import service, tables
from yizhan.plugins.sources.config import Sources, SourceSettings, WrittenSource
from yizhan.plugins.sources.hooks import sync_now
from yizhan.plugins.sources.interface import SourceType
from yizhan.plugins.sources.tables import Counts
from yizhan.web import config_edits
from yizhan.web.checks import REACHES_OUTSIDE, Checked
from yizhan.web.labels import label_of
from yizhan.web.trimmed import ConfigKeys

MOST_LEFT_OUT = 200

router = APIRouter(prefix="/api/sources", tags=["sources"])


@frozen
class SourceKey:
    name: str
    label: Phrase
    required: bool
    example: str


@frozen
class ListedType:
    name: str
    title: str
    keys: list[SourceKey]
    has_permissions: bool


@frozen
class LeftOutDocument:
    title: str
    url: str
    withheld: bool
    why: StoredText


@frozen
class ListedSource:
    name: str
    keys: Json | None
    """Without its secret. Null for one that is not under `sources`, such as those of `office.sync`."""
    syncing: bool
    synced_at: float | None
    problem: StoredText
    counts: Counts
    left_out: list[LeftOutDocument]
    """The first 200."""


@frozen
class SourceList:
    types: list[ListedType]
    sources: list[ListedSource]
    groups: list[str]
    channels: dict[str, str]
    """Each one's type, by its id."""


class NewSource(BaseModel):
    keys: ConfigKeys = Field(description="No `secret` keeps the saved one. New groups in `groups` are made.")


@router.get("")
async def list_sources(ctx: Owner) -> SourceList:
    """The sources of this space, each with its last sync, and the types that can be added."""
    settings, types = ctx.space.settings(), service.source_types(ctx.space)
    written = {service.PREFIX + name: each for name, each in service.configured(ctx.space).items()}

    def listed(db: Db, top: str) -> ListedSource:
        state, source = tables.state(db, top), written.get(top)
        left_out = [
            LeftOutDocument(each.title, each.url, bool(each.withheld), each.withheld or each.problem)
            for each in tables.left_out(db, top)[:MOST_LEFT_OUT]
        ]
        keys = _shown(source, types.get(source.type)) if source else None
        name, counts = top.removeprefix(service.PREFIX), tables.counts(db, top)
        return ListedSource(name, keys, state.syncing, state.synced_at, state.problem, counts, left_out)

    def every(db: Db) -> list[ListedSource]:
        others = (top for top in tables.every_state(db) if not top.startswith(service.PREFIX))
        return [listed(db, top) for top in (*written, *others)]

    return SourceList(
        [_listed_type(each, ctx.language) for each in types.values()],
        await ctx.space.store.read(every),
        list(settings.people.groups),
        {each.id: each.type for each in settings.channels},
    )


@router.post("/{name}/test", openapi_extra=REACHES_OUTSIDE)
async def try_source(ctx: Owner, name: Name, new: NewSource) -> Checked:
    """List the first documents of a source that is not saved. Nothing is changed."""
    settings = await config_edits.trial(ctx, _change(ctx, name, new.keys), "keys")
    return Checked(await service.try_out(ctx.space, settings.section(Sources).root[name], settings))


@router.put("/{name}", status_code=204, openapi_extra=REACHES_OUTSIDE)
async def save_source(ctx: Owner, name: Name, new: NewSource) -> None:
    """A sync follows."""
    change = _change(ctx, name, new.keys)
    service.checked(ctx.space, (await config_edits.trial(ctx, change, "keys")).section(Sources).root[name])
    await config_edits.edit(ctx, change)


@router.delete("/{name}", status_code=204)
async def remove_source(ctx: Owner, name: Name) -> None:
    """Its documents go too."""
    _need(ctx, name)
    await config_edits.edit(ctx, lambda document: document["sources"].pop(name, None))


@router.post("/{name}/sync", status_code=202)
async def sync_source(ctx: Owner, name: Name) -> None:
    """Begin a sync, which also tries again what could not be read."""
    _need(ctx, name)
    await ctx.space.store.write(tables.read_again, service.PREFIX + name, only_failed=True)
    await ctx.space.store.write(sync_now, name, ctx.now)


def _need(ctx: Owner, name: str) -> None:
    if name not in service.configured(ctx.space):
        raise HTTPException(404, "There is no such source.")


def _change(ctx: Owner, name: str, keys: Json) -> Callable[[Any], None]:
    config_edits.check_literal([repr(keys)])
    if (old := ctx.space.settings().section(Sources).root.get(name)) is not None:
        if (old.type, old.space) != (keys.get("type"), ctx.space.name):
            raise Problem("Another source is called {name}.", next_step="Choose another name.", name=name)
    elif not keys.get("type"):
        raise Problem("The source has no type.", next_step="Give `type`.")

    def change(document: Any) -> None:
        section = keys | {"space": ctx.space.name}
        config_edits.put_section(document, f"sources.{name}", section, secret="secret", sent_to="url")
        config_edits.add_groups(document, groups if isinstance(groups := keys.get("groups"), dict) else ())

    return change


def _shown(source: WrittenSource, kind: SourceType | None) -> Json:
    """A key that its type does not know could be a password under the wrong name."""
    fields = (kind.settings if kind else SourceSettings).model_fields
    plain = {name for name, each in fields.items() if SecretStr not in (each.annotation, *get_args(each.annotation))}
    return source.model_dump(mode="json", include=plain, exclude_unset=True)


def _listed_type(kind: SourceType, language: Language) -> ListedType:
    """The secret is asked for only where the type declares it again."""
    common = SourceSettings.model_fields
    keys = [
        SourceKey(name, label_of(name), each.is_required(), str(each.examples[0]) if each.examples else "")
        for name, each in kind.settings.model_fields.items()
        if name not in common or (name == "secret" and (each.is_required() or each.examples))
    ]
    keys.sort(key=lambda key: {"user": 1, "secret": 2, "link": 3}.get(key.name, 0))
    return ListedType(kind.name, kind.title.say(language), keys, kind.has_permissions)
