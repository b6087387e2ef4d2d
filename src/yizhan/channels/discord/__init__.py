"""A Discord bot, over the gateway."""

from yizhan.channels.context import ChannelType
from yizhan.channels.discord.channel import Discord
from yizhan.channels.discord.settings import DiscordSettings

CHANNEL = ChannelType(DiscordSettings, Discord)
