"""A Feishu or Lark bot, over the long connection or HTTP callbacks."""

from yizhan.channels.context import ChannelType
from yizhan.channels.feishu.channel import Feishu
from yizhan.channels.feishu.settings import FeishuSettings

CHANNEL = ChannelType(FeishuSettings, Feishu)
