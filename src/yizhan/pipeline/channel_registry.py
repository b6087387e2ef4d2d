"""The channels that are running in this process, as features reach them."""

from typing import Protocol

from yizhan.core.channel import Channel


class ChannelRegistry(Protocol):
    def get(self, channel: str, /) -> Channel | None: ...
