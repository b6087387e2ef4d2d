"""A Telegram bot, by long polling or by webhook."""

from yizhan.channels.context import ChannelType
from yizhan.channels.telegram.channel import Telegram
from yizhan.channels.telegram.settings import TelegramSettings

CHANNEL = ChannelType(TelegramSettings, Telegram)
