"""QQ, through a OneBot v11 program such as NapCat."""

from yizhan.channels.context import ChannelType
from yizhan.channels.onebot.channel import OneBot
from yizhan.channels.onebot.settings import OneBotSettings

CHANNEL = ChannelType(OneBotSettings, OneBot)
