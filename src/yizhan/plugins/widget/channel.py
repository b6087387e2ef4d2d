"""A visitor's page reads replies from the database, so there is nothing to connect to and nothing to send."""

import asyncio

from yizhan.channels.context import ChannelContext, ChannelType
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.channel import Limits
from yizhan.core.events import Reply
from yizhan.core.language import Phrase
from yizhan.plugins.widget.config import WidgetSettings


class Widget:
    limits = Limits(1_000_000, dialect="markdown", idempotent=True, files=EVERY_KIND, buttons=True)

    def __init__(self, settings: WidgetSettings, context: ChannelContext) -> None:
        self._settings, self._inbox = settings, context.inbox

    async def listen(self) -> None:
        self._inbox.connected()
        await asyncio.Event().wait()

    async def send(self, reply: Reply) -> None:
        """The page shows it once it is marked as sent."""

    async def check(self) -> str:
        return Phrase(
            "a widget for {origins}",
            origins=", ".join(self._settings.origins) or "its link alone, as `origins` is empty",
        ).en


CHANNEL = ChannelType(WidgetSettings, Widget)
