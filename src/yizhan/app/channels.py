"""Starts, supervises and stops channels, so that each has exactly one live link and none disturbs another."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence

from aiohttp import ClientSession

from yizhan.app.relay import ChannelRelay, RemoteChannel, RemoteWebChannel
from yizhan.channels.checking import reject_malformed, storable
from yizhan.channels.context import ChannelContext
from yizhan.channels.local import LocalChannel
from yizhan.channels.registry import channel_type
from yizhan.config.channels import ChannelSettings
from yizhan.config.home import MAIN_SPACE
from yizhan.config.settings import WEB_CHANNEL, CurrentSettings
from yizhan.core.channel import Channel
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Event
from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets
from yizhan.db.tables import key_value
from yizhan.jobs.supervision import cancel_all, keep_running
from yizhan.pipeline.ingest import notes_owner
from yizhan.plugin_system.context import Context

HEALTH = "health"
READ_AT_EACH_USE = {"allow", "sends_per_second", "buttons"}
"""Changing only these keys does not drop the link."""

log = logging.getLogger(__name__)


class ChannelInbox:
    """Also keeps the channel's health where `doctor` can read it from another process."""

    def __init__(self, channel: str, space: Context) -> None:
        self._channel, self._space = channel, space
        self._error: str | None = None

    async def accept(self, events: Sequence[Event], *, notes: Mapping[str, str] | None = None) -> None:
        sound = [event for event in map(storable, events) if event]
        if len(sound) < len(events):
            log.warning("%s: skipped a message whose text or ids make no sense.", self._channel)
        await self._space.intake.accept(self._channel, sound, notes)

    async def note(self, name: str) -> str | None:
        return await self._space.store.read(key_value.get, notes_owner(self._channel), name)

    def connected(self) -> None:
        if self._error != "":
            log.info("The channel %s is connected.", self._channel)
            self.failed("")

    def failed(self, error: str) -> None:
        if error != self._error:
            self._error = error
            health = {"error": self._space.secrets.scrub(error), "since": self._space.clock.now()}
            self._space.store.write_behind(key_value.put, HEALTH, self._channel, json.dumps(health))


@frozen
class ChannelHealth:
    error: str
    """Empty while connected."""
    since: float


@frozen
class _Running:
    settings: ChannelSettings
    channel: Channel
    task: "asyncio.Task[None]"


class ChannelManager:
    def __init__(
        self,
        settings: CurrentSettings,
        space: Callable[[str], Awaitable[Context]],
        http: ClientSession,
        clock: Clock,
        secrets: Secrets,
    ) -> None:
        self._settings, self._space, self._http, self._clock, self._secrets = settings, space, http, clock, secrets
        self._running: dict[str, _Running] = {}
        self._attached: dict[str, Channel] = {}
        self._elsewhere: dict[str, RemoteChannel] = {}
        self._relay: ChannelRelay | None = None
        self._many_webs = False
        self._changing = asyncio.Lock()

    def get(self, channel: str, /) -> Channel | None:
        """The channel itself if this process holds it, else one that passes calls on to the process that does."""
        held = self._held(channel)
        # The page that waits for a preview may be open on any process with the role `web`.
        if held is None or (channel == WEB_CHANNEL and self._many_webs and getattr(held, "preview_interval", None)):
            return self._elsewhere.get(channel)
        return held

    def _held(self, channel: str) -> Channel | None:
        running = self._running.get(channel)
        return running.channel if running and not running.task.cancelling() else self._attached.get(channel)

    def attach(self, channel_id: str, channel: Channel) -> None:
        """For a channel that is not in the config, and whose owner looks after it."""
        self._attached[channel_id] = channel

    async def build(self, settings: ChannelSettings) -> tuple[Channel, ChannelInbox]:
        """Without starting it."""
        inbox = ChannelInbox(settings.id, await self._space(settings.space))
        context = ChannelContext(inbox, self._http, self._clock, self._secrets)
        return channel_type(settings.type).build(settings, context), inbox

    async def check(self, settings: ChannelSettings) -> str:
        """Tries its credentials, without starting it."""
        channel, _ = await self.build(settings)
        with reject_malformed():
            return await channel.check()

    async def health(self, settings: ChannelSettings) -> ChannelHealth | None:
        """As its link was last seen, by whichever process held it."""
        stored = await (await self._space(settings.space)).store.read(key_value.get, HEALTH, settings.id)
        return ChannelHealth(**json.loads(stored)) if stored else None

    async def apply_config(self, owns: Callable[[str], bool]) -> None:
        """Run the channels of the spaces that this process `owns`, and no others."""
        async with self._changing:
            relay = await self._open_relay()
            enabled = {settings.id: settings for settings in self._settings().channels if settings.enabled}
            for channel_id, running in list(self._running.items()):
                wanted = channel_id in enabled and owns(running.settings.space) and not running.task.cancelling()
                if not wanted or _link_keys(enabled[channel_id]) != _link_keys(running.settings):
                    await cancel_all([self._running.pop(channel_id).task])
            for channel_id in self._elsewhere.keys() - {WEB_CHANNEL, *enabled}:
                del self._elsewhere[channel_id]
            for settings in enabled.values():
                if settings.id not in self._running:
                    await self._start(settings, relay, owns)

    def release_all(self, space: str) -> None:
        """At once, as another process may own this space's channels by now."""
        for running in self._running.values():
            if running.settings.space == space:
                running.task.cancel()

    async def stop(self) -> None:
        await cancel_all(running.task for running in self._running.values())
        self._running.clear()
        if relay := self._relay:
            self._relay = None
            await relay.close()

    async def _open_relay(self) -> ChannelRelay:
        if self._relay is None:
            store = (await self._space(MAIN_SPACE)).store
            self._relay = ChannelRelay(store, self._clock, self._secrets, self._held)
            twin = LocalChannel(on_reply=lambda _: None, on_preview=lambda _: None)
            self._elsewhere[WEB_CHANNEL] = RemoteWebChannel(WEB_CHANNEL, twin, self._relay)
            self._many_webs = store.database.shared
        return self._relay

    async def _start(self, settings: ChannelSettings, relay: ChannelRelay, owns: Callable[[str], bool]) -> None:
        try:
            channel, inbox = await self.build(settings)
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.error("The channel %s could not be started: %s", settings.id, describe(error))
            return
        self._elsewhere[settings.id] = RemoteChannel(settings.id, channel, relay)
        if not owns(settings.space):
            return

        async def listen() -> None:
            with reject_malformed():
                await channel.listen()
            raise Problem("The link was closed.")

        task = asyncio.create_task(keep_running(f"The channel {settings.id}", listen, inbox.failed))
        self._running[settings.id] = _Running(settings, channel, task)


def _link_keys(settings: ChannelSettings) -> dict[str, object]:
    return {key: value for key, value in settings if key not in READ_AT_EACH_USE}
