"""QQ's official bot API: direct chats and groups."""

from yizhan.channels.context import ChannelType
from yizhan.channels.qqbot.api import QQBotSettings
from yizhan.channels.qqbot.channel import QQBot

CHANNEL = ChannelType(QQBotSettings, QQBot)
