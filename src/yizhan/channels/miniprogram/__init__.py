"""A WeChat mini program of your own, which talks to Yizhan through a small chat API."""

from yizhan.channels.context import ChannelType
from yizhan.channels.miniprogram.channel import MiniProgram
from yizhan.channels.miniprogram.wechat import MiniProgramSettings

CHANNEL = ChannelType(MiniProgramSettings, MiniProgram)
