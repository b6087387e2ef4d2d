"""What a type of channel declares, and what it is given."""

from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

import aiohttp

from yizhan.config.channels import ChannelSettings
from yizhan.core.channel import Channel, Inbox
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.secrets import Secrets

S = TypeVar("S", bound=ChannelSettings)


class Network(Protocol):
    """All that a platform's API client needs, so that a plugin can make one from its own context."""

    @property
    def http(self) -> aiohttp.ClientSession: ...

    @property
    def clock(self) -> Clock: ...

    @property
    def secrets(self) -> Secrets: ...


@frozen
class ChannelContext:
    inbox: Inbox
    http: aiohttp.ClientSession
    clock: Clock
    secrets: Secrets


@frozen
class ChannelType(Generic[S]):
    """A channel's package exports one of these as `CHANNEL`. Building a channel does no I/O."""

    settings: type[S]
    build: Callable[[S, ChannelContext], Channel]


AnyChannelType = ChannelType[Any]
