"""The config as it is now. A bad edit leaves the last good one in force."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from copy import copy
from pathlib import Path

from yizhan.config.loading import ChannelSchema, ConfigError, PluginSections, parse_settings, read_text, secrets_in
from yizhan.config.settings import Settings
from yizhan.config.zones import use_packaged_rules
from yizhan.core.catalogues import add_folder
from yizhan.core.secrets import Secrets

LOOK_EVERY = 1.0

log = logging.getLogger(__name__)


class LiveConfig:
    def __init__(self, path: Path, channel_schema: ChannelSchema, sections: PluginSections, secrets: Secrets) -> None:
        self.path = path
        self.problem: ConfigError | None = None
        """Why the file as it stands is not in force."""
        self._channel_schema, self._sections, self._secrets = channel_schema, sections, secrets
        self._default_zone: str | None = None
        use_packaged_rules()
        add_folder(path.parent)
        self._text = read_text(path)
        self._settings = self.parse(self._text)

    def __call__(self) -> Settings:
        return self._settings

    def parse(self, text: str, name: str = "") -> Settings:
        settings = parse_settings(text, self._channel_schema, self._sections, name=name or str(self.path))
        for secret in secrets_in(settings):
            self._secrets.add(secret)
        return self._with_default_zone(settings)

    def snapshot(self, text: str | None = None) -> "LiveConfig":
        """A copy that later edits do not reach. Given `text`, it holds that config instead."""
        other = copy(self)
        other._settings = self._settings if text is None else self.parse(text)
        return other

    def set_default_zone(self, zone: str) -> None:
        """It takes the place of the machine's zone, for as long as the file names none."""
        self._default_zone = zone
        self._settings = self._with_default_zone(self._settings)

    def _with_default_zone(self, settings: Settings) -> Settings:
        if self._default_zone is None or "timezone" in settings.model_fields_set:
            return settings
        return settings.model_copy(update={"timezone": self._default_zone})

    def reload(self, *, starting: bool = False) -> bool:
        """Whether new settings took effect."""
        try:
            text = read_text(self.path)
            # An editor empties or removes the file for a moment as it saves.
            if text == self._text or not text:
                return False
            self._text = text
            settings = self.parse(text)
        except ConfigError as problem:
            if str(problem) != str(self.problem):
                log.error("The edited config was not loaded, and the last good one stays in force.\n%s", problem)
            self.problem = problem
            return False
        before, self._settings, self.problem = self._settings, settings, None
        log.info("Reloaded the config.")
        if settings.fixed_at_start != before.fixed_at_start and not starting:
            log.warning("A change to `database`, `plugins`, `web.host` or `web.port` takes effect at the next start.")
        return True

    async def watch(self, on_change: Callable[[], Awaitable[None]]) -> None:
        while True:
            await asyncio.sleep(LOOK_EVERY)
            if await asyncio.to_thread(self.reload):
                await on_change()
