"""A Slack app in Socket Mode."""

from yizhan.channels.context import ChannelType
from yizhan.channels.slack.channel import Slack
from yizhan.channels.slack.settings import SlackSettings

CHANNEL = ChannelType(SlackSettings, Slack)
