"""The first run, and trying, adding and removing models and channels."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path
from pydantic import BaseModel, ConfigDict, Field

from yizhan.channels.registry import BUILT_IN
from yizhan.config.editing import set_keys
from yizhan.config.loading import ConfigError, read_text
from yizhan.config.settings import Settings
from yizhan.core.errors import Problem, describe
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.validation import refusal_of
from yizhan.db.tables import key_value
from yizhan.models import apis
from yizhan.models.api import ListedModel
from yizhan.models.pool import ModelPool
from yizhan.models.presets import PRESETS, preset_named
from yizhan.plugin_system.manifest import Page
from yizhan.search.tables import entries
from yizhan.web import config_edits
from yizhan.web.channel_forms import ChannelField, fields_of
from yizhan.web.checks import REACHES_OUTSIDE, Checked
from yizhan.web.request_context import Owner, RequestContext
from yizhan.web.trimmed import Trimmed, trimmed_keys

PROGRESS = ("web", "first run")
CHECK_SECONDS = 30

Text = Annotated[Trimmed, Field(max_length=2000)]
Name = Annotated[str, Path(max_length=200)]
Amount = Annotated[float, Field(ge=0)]
ListKey = Literal["models", "channels"]

router = APIRouter(prefix="/api/setup", tags=["setup"])

PAGE = Page(
    "setup",
    title=Phrase("Get started"),
    role="owner",
    group="home",
    order=0,
)


class SetupProgress(BaseModel):
    progress: Literal["begun", "done"]


class Prices(BaseModel):
    """For a million tokens."""

    model_config = ConfigDict(allow_inf_nan=False)

    input: Amount
    output: Amount
    cached_input: Amount | None = None
    cache_write: Amount | None = None


class NewPrices(BaseModel):
    price: Prices | None


class NewAllowList(BaseModel):
    allow: list[Text] = Field(max_length=1000)
    seen: list[Text] | None = Field(default=None, max_length=1000, description=config_edits.SEEN)


class NewModel(BaseModel):
    preset: Text | None = None
    name: Text = "main"
    base_url: Text
    model: Text
    api_key: Text = ""
    api: Text | None = None
    context_tokens: int | None = Field(default=None, description="If the provider's list gives it.")
    price: Prices | None = None

    def item(self) -> Json:
        keys = {"api_keys": [self.api_key]} if self.api_key else {}
        options = preset_named(self.preset).options if self.preset else {}
        chosen = self.model_dump(include={"api", "context_tokens", "price"}, exclude_none=True)
        return {"name": self.name, "base_url": self.base_url, "model": self.model, **keys, **options, **chosen}


class NewChannel(BaseModel):
    id: Text
    type: Text
    allow: list[Text] = Field(default=[], max_length=1000)
    keys: dict[Text, bool | int | float | Annotated[str, Field(max_length=2000)]] = Field(
        default={}, max_length=50, description="The type's own."
    )

    def item(self) -> Json:
        common = {"id": self.id, "type": self.type}
        return common | trimmed_keys(self.keys) | common | ({"allow": self.allow} if self.allow else {})


@frozen
class ModelPreset:
    name: str
    title: str
    base_url: str
    model: str
    key_variable: str | None


@frozen
class Configured:
    name: str
    kind: str
    """A channel's type, or a model's name at its provider."""
    price: Prices | None = None
    allow: Sequence[str] = ()


@frozen
class SetupState:
    progress: str | None
    passages: int
    models: list[Configured]
    channels: list[Configured]
    presets: list[ModelPreset]
    model_apis: list[str]
    channel_types: list[str]


@router.get("")
async def read_setup(ctx: Owner) -> SetupState:
    """What is set up, and what can be."""
    settings = ctx.space.settings()
    documents = (await ctx.space.store.read(entries.heads)).get("documents")
    return SetupState(
        progress=await ctx.host.main.store.read(key_value.get, *PROGRESS),
        passages=documents.size if documents else 0,
        models=[
            Configured(each.name, each.model, Prices(**dict(each.price)) if each.price else None)
            for each in settings.models
        ],
        channels=[Configured(each.id, each.type, allow=each.allow) for each in settings.channels],
        presets=[ModelPreset(p.name, p.title, p.base_url, p.model, p.key_variable) for p in PRESETS.values()],
        model_apis=[*apis.BUILT_IN, *ctx.space.model_apis],
        channel_types=[name for name in BUILT_IN if name != "sensor"],
    )


@router.put("", status_code=204)
async def mark_first_run(ctx: Owner, change: SetupProgress) -> None:
    """Once it is done, the console opens on the overview."""
    await ctx.host.main.store.write(key_value.put, *PROGRESS, change.progress)
    ctx.note(Phrase("done" if change.progress == "done" else "begun", context="audit log"))


@router.post("/models/test", openapi_extra=REACHES_OUTSIDE)
async def try_model(ctx: Owner, new: NewModel) -> Checked:
    """Have a model that is not saved make a tool call."""
    pool = await _pool_of(ctx, new)
    return Checked(ctx.space.secrets.scrub((await pool.check(new.name)).text))


@router.post("/models/offered", openapi_extra=REACHES_OUTSIDE)
async def list_offered_models(ctx: Owner, new: NewModel) -> list[ListedModel]:
    """The provider's own list of models. `model` is ignored."""
    return await (await _pool_of(ctx, new)).listed(new.name)


@router.post("/models", status_code=204)
async def add_model(ctx: Owner, new: NewModel) -> None:
    """It goes last in the failover order."""
    await _add(ctx, "models", new.item())
    ctx.note(new.name)


@router.patch("/models/{name:path}", status_code=204)
async def change_model_prices(ctx: Owner, name: Name, new: NewPrices) -> None:
    """Calls that were made already keep their cost."""
    price = new.price and new.price.model_dump(exclude_none=True)
    await config_edits.edit(ctx, lambda file: set_keys(file, {f"models.{_index(ctx, 'models', name)}.price": price}))


@router.delete("/models/{name:path}", status_code=204)
async def remove_model(ctx: Owner, name: Name) -> None:
    """Take it out of config.yaml."""
    await _remove(ctx, "models", name)


@router.get("/channel-types/{name}")
async def describe_channel_type(ctx: Owner, name: Name) -> list[ChannelField]:
    """The keys that this type adds."""
    return await asyncio.to_thread(fields_of, name)


@router.post("/channels/test", openapi_extra=REACHES_OUTSIDE)
async def try_channel(ctx: Owner, new: NewChannel) -> Checked:
    """Try the credentials of a channel that is not saved. Nothing is sent."""
    settings = await _alone(ctx, "channels", new.item())
    return await _checked(ctx, lambda: ctx.host.channels.check(settings.channels[0]))


@router.post("/channels", status_code=204, openapi_extra=REACHES_OUTSIDE)
async def add_channel(ctx: Owner, new: NewChannel) -> None:
    """It connects at once."""
    await _add(ctx, "channels", new.item())
    ctx.note(f"{new.id} ({new.type})")


@router.patch("/channels/{name}", status_code=204)
async def change_allow_list(ctx: Owner, name: Name, new: NewAllowList) -> None:
    """Who may talk to a channel, besides the owners."""
    config_edits.check_literal(new.allow)

    def change(document: Any) -> None:
        index = _index(ctx, "channels", name)
        stored = {"allow": list(_stored(ctx).channels[index].allow)}
        if config_edits.changed_fields({"allow": new.allow}, None if new.seen is None else {"allow": new.seen}, stored):
            set_keys(document, {f"channels.{index}.allow": new.allow})

    await config_edits.edit(ctx, change)
    ctx.note(f"{name}: {', '.join(new.allow)}")


@router.delete("/channels/{name}", status_code=204)
async def remove_channel(ctx: Owner, name: Name) -> None:
    """Take it out of config.yaml. Its chats are kept."""
    await _remove(ctx, "channels", name)


async def _pool_of(ctx: RequestContext, new: NewModel) -> ModelPool:
    settings = await _alone(ctx, "models", new.item())
    return ModelPool(lambda: settings, ctx.space.http, ctx.space.clock, ctx.space.model_apis)


async def _alone(ctx: RequestContext, key: ListKey, item: Json) -> Settings:
    """A config of nothing but this item. Its mistakes name the form's fields, and no file or line."""
    try:
        return await asyncio.to_thread(ctx.space.settings.parse, json.dumps({key: [item]}, ensure_ascii=False))
    except ConfigError as problem:
        if not problem.mistakes:
            raise
        refusal = refusal_of([(place[2:], what) for place, what in problem.mistakes])
        refusal.fields = {_field(key, name): what for name, what in refusal.fields.items()}
        raise refusal from None


def _field(key: ListKey, name: str) -> str:
    """Where the form has what the config has under this name in an item."""
    if key == "models":
        return "api_key" if name.startswith("api_keys") else name
    return name if name.partition(".")[0] in NewChannel.model_fields else f"keys.{name}"


async def _checked(ctx: RequestContext, check: Callable[[], Awaitable[str]]) -> Checked:
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            return Checked(ctx.space.secrets.scrub(await check()))
    except TimeoutError:
        next_step = Phrase("Check the address, the network and any proxy.")
        raise Problem(
            Phrase("There was no answer in {check_seconds} seconds.", check_seconds=CHECK_SECONDS), next_step=next_step
        ) from None
    except Exception as error:  # noqa: BLE001 (a channel is supervised here)
        raise Problem(describe(error)) from None


async def _add(ctx: RequestContext, key: ListKey, item: Json) -> None:
    def append(document: Any) -> None:
        if not isinstance(document.get(key), list):
            document[key] = []
        document[key].append(item)

    await _alone(ctx, key, item)
    await config_edits.edit(ctx, append)


async def _remove(ctx: RequestContext, key: ListKey, name: str) -> None:
    def drop(document: Any) -> None:
        index = _index(ctx, key, name)
        del document[key][index]
        if not document[key]:
            del document[key]

    await config_edits.edit(ctx, drop)


def _stored(ctx: RequestContext) -> Settings:
    """The file as it is now, which may be ahead of what is in force."""
    config = ctx.space.settings
    return config.parse(read_text(config.path))


def _index(ctx: RequestContext, key: ListKey, name: str) -> int:
    stored = _stored(ctx)
    names = [each.name for each in stored.models] if key == "models" else [each.id for each in stored.channels]
    if name not in names:
        raise Problem("There is no {name!r} among the {key}.", next_step="Reload the page.", name=name, key=key)
    return names.index(name)
