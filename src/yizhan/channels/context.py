"""What a type of channel declares, and what it is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import aiohttp

from yizhan.config.channels import ChannelSettings
from yizhan.core.channel import Channel, Inbox
from yizhan.core.clock import Clock
from yizhan.core.secrets import Secrets

S = TypeVar("S", bound=ChannelSettings)


@dataclass(frozen=True)
class ChannelContext:
    inbox: Inbox
    http: aiohttp.ClientSession
    clock: Clock
    secrets: Secrets


@dataclass(frozen=True)
class ChannelType(Generic[S]):
    """A channel's package exports one of these as `CHANNEL`. Building a channel does no I/O."""

    settings: type[S]
    build: Callable[[S, ChannelContext], Channel]


AnyChannelType = ChannelType[Any]
