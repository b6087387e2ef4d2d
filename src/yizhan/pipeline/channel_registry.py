"""The channels that are running in this process, as features reach them."""

from functools import cache
from typing import Protocol

from yizhan.channels.registry import channel_type
from yizhan.config.settings import Settings
from yizhan.core.channel import Channel, Limits


class ChannelRegistry(Protocol):
    def get(self, channel: str, /) -> Channel | None: ...


def speaks_as_person(settings: Settings, channels: ChannelRegistry, chat: str) -> bool:
    """Whether this chat is on a personal account: what is said there is said to somebody else, in its owner's name."""
    channel_id = chat.partition(":")[0]
    # The type is asked first, because a worker on its own and a simulation have no link to the platform.
    configured = settings.channel(channel_id)
    limits = (configured and _declared_limits(configured.type)) or getattr(channels.get(channel_id), "limits", None)
    return limits is not None and limits.as_person and chat not in settings.people.owners


@cache
def _declared_limits(type_name: str) -> Limits | None:
    declared = getattr(channel_type(type_name).build, "limits", None)
    return declared if isinstance(declared, Limits) else None
