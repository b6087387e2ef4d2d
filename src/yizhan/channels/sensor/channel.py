"""A sensor as a channel. Restarting it with growing pauses is the shared supervision's work."""

from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import render
from yizhan.channels.sensor import launching
from yizhan.channels.sensor.link import SensorConnection, Throttles
from yizhan.channels.sensor.settings import SensorSettings
from yizhan.core.channel import Limits, SendLater, Undeliverable
from yizhan.core.events import Reply


class Sensor:
    limits = Limits(32_000)

    def __init__(self, settings: SensorSettings, context: ChannelContext) -> None:
        self._settings, self._inbox = settings, context.inbox
        self._throttles = Throttles()
        self._link: SensorConnection | None = None

    async def listen(self) -> None:
        command = await launching.command_for(self._settings)
        async with launching.started(command, launching.environment(self._settings)) as process:
            self._link = SensorConnection(self._settings.id, process, self._inbox, self._throttles)
            try:
                await self._link.serve()
            finally:
                self._link = None

    async def send(self, reply: Reply) -> None:
        if not self._settings.express:
            raise Undeliverable("This sensor only observes.", next_step="Set `express: true` if it can take replies.")
        if self._link is None:
            raise SendLater("The sensor is not running.")
        await self._link.express(reply, render(reply.text, "plain"), confirmed=self._settings.express is True)

    async def check(self) -> str:
        return (await launching.command_for(self._settings))[-1 if isinstance(self._settings.run, str) else 0]
