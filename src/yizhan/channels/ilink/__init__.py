"""Personal WeChat, through Tencent's iLink bot API."""

from yizhan.channels.context import ChannelType
from yizhan.channels.ilink.api import ILinkSettings
from yizhan.channels.ilink.channel import ILink

CHANNEL = ChannelType(ILinkSettings, ILink)
