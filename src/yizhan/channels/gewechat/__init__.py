"""A personal WeChat account through GeWeChat, an unofficial gateway that its author has discontinued."""

from yizhan.channels.context import ChannelType
from yizhan.channels.gewechat.channel import GeWeChat, GeWeChatSettings

CHANNEL = ChannelType(GeWeChatSettings, GeWeChat)
