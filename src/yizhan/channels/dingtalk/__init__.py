"""A DingTalk robot in Stream mode."""

from yizhan.channels.context import ChannelType
from yizhan.channels.dingtalk.channel import DingTalk
from yizhan.channels.dingtalk.settings import DingTalkSettings

CHANNEL = ChannelType(DingTalkSettings, DingTalk)
