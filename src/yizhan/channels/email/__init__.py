"""A mailbox, read by IMAP and answered by SMTP."""

from yizhan.channels.context import ChannelType
from yizhan.channels.email.channel import Email
from yizhan.channels.email.settings import EmailSettings

CHANNEL = ChannelType(EmailSettings, Email)
