"""config.yaml: the common keys as a form, and the whole file with its secrets hidden."""

import asyncio
import re
from functools import partial
from typing import Any

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.config.editing import rewrite_config, set_keys
from yizhan.config.live import LiveConfig
from yizhan.config.loading import LARGEST_FILE, ConfigError, read_text
from yizhan.config.redaction import mask, unmask
from yizhan.config.section import KnownLanguage
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase, verbatim
from yizhan.core.secrets import Secrets
from yizhan.plugin_system.manifest import Page
from yizhan.web import config_edits
from yizhan.web.errors import within_home
from yizhan.web.request_context import Owner, unaudited
from yizhan.web.trimmed import Trimmed

KEYS = {
    "timezone": "timezone",
    "language": "language",
    "merge_window": "chat.merge_window",
    "public_url": "web.public_url",
}

router = APIRouter(prefix="/api/settings", tags=["settings"])

PAGE = Page(
    "settings",
    title=Phrase("Settings"),
    role="owner",
    group="settings",
    order=10,
)


class GeneralSettings(BaseModel):
    timezone: Trimmed = Field(max_length=100)
    language: KnownLanguage
    merge_window: float = Field(allow_inf_nan=False)
    public_url: Trimmed | None = Field(max_length=2000)


class EditedGeneralSettings(GeneralSettings):
    seen: GeneralSettings | None = Field(None, description=config_edits.SEEN)


class EditedConfig(BaseModel):
    text: str = Field(max_length=LARGEST_FILE // 4)
    version: str = Field(max_length=100, description="Of the file that was edited.")


@frozen
class ConfigFile:
    text: str | None
    """None if the file is not YAML, as its secrets then cannot be found."""
    version: str
    problem: str
    """Why the file is not in force."""


@frozen
class SavedConfig:
    needs_restart: bool


@router.get("/general")
async def read_general_settings(ctx: Owner) -> GeneralSettings:
    """The keys that most owners change."""
    return _general(ctx.space.settings())


@router.put("/general", status_code=204)
async def change_general_settings(ctx: Owner, new: EditedGeneralSettings) -> None:
    """Writes only the keys that differ."""
    config = ctx.space.settings

    def change(document: Any) -> None:
        # From the file as it is now, which may be ahead of what is in force.
        stored = _general(config.parse(read_text(config.path)))
        edited = new.model_dump(exclude={"seen"})
        changes = config_edits.changed_fields(edited, dict(new.seen) if new.seen else None, dict(stored))
        set_keys(document, {KEYS[name]: value for name, value in changes.items()})
        ctx.note(", ".join(KEYS[name] for name in changes))

    await config_edits.edit(ctx, change)


@router.get("/file")
async def read_config_file(ctx: Owner) -> ConfigFile:
    """Each secret is replaced by a marker such as `<secret-1>`, which keeps its value when saved."""
    return await asyncio.to_thread(_shown, ctx.space.settings, ctx.space.secrets, ctx.language)


@router.post("/file/check", status_code=204)
@unaudited
async def check_config_file(ctx: Owner, edited: EditedConfig) -> None:
    """Refuses what saving would, with each mistake's line."""
    config, secrets = ctx.space.settings, ctx.space.secrets
    await asyncio.to_thread(lambda: _restored(config, secrets, ctx.language, edited, read_text(config.path)))


@router.put("/file")
async def save_config_file(ctx: Owner, edited: EditedConfig) -> SavedConfig:
    """Nothing is written unless it is valid, and the file is still the version that was edited."""
    config = ctx.space.settings
    before = config()
    await asyncio.to_thread(rewrite_config, config, partial(_restored, config, ctx.space.secrets, ctx.language, edited))
    await ctx.host.reload_config()
    after = config()
    ctx.note(", ".join(name for name, value in after if value != getattr(before, name)))
    return SavedConfig(needs_restart=after.fixed_at_start != before.fixed_at_start)


def _general(settings: Settings) -> GeneralSettings:
    return GeneralSettings(
        timezone=settings.timezone,
        language=settings.language,
        merge_window=settings.chat.merge_window,
        public_url=settings.web.public_url,
    )


def _version(config: LiveConfig) -> str:
    # Not a hash of the text, against which guesses at a secret could be tried.
    return "{0.st_mtime_ns}-{0.st_size}".format(config.path.stat()) if config.path.exists() else "none"


def _shown(config: LiveConfig, secrets: Secrets, language: Language) -> ConfigFile:
    version, text, problem = _version(config), read_text(config.path), ""
    try:
        config.parse(text)
    except ConfigError as error:
        problem = secrets.scrub(within_home(error.phrase.say(language), config.path.parent))
    try:
        masked = mask(text, secrets)
    except ConfigError:
        # The parser quotes what it stumbled on, such as a password that begins with `*`.
        return ConfigFile(None, version, re.sub(r"""['"“].{2,}['"”]""", "[secret]", problem))
    return ConfigFile(masked.text, version, masked.scrub(problem))


def _restored(config: LiveConfig, secrets: Secrets, language: Language, edited: EditedConfig, stored: str) -> str:
    if edited.version != _version(config):
        raise HTTPException(409, "config.yaml has changed since you opened it. Copy your edits, and load it again.")
    try:
        masked = mask(stored, secrets)
    except ConfigError:
        raise ConfigError("The stored config.yaml is not YAML.", next_step="Correct it on the server.") from None
    # A running server takes an empty file for one that is still being saved.
    text = unmask(edited.text, masked, secrets) or "\n"
    try:
        config.parse(text)
    except ConfigError as problem:
        raise ConfigError(verbatim(masked.scrub(problem.phrase.say(language)))) from None
    return text
