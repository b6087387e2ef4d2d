"""A Matrix account, through the client-server API."""

from yizhan.channels.context import ChannelType
from yizhan.channels.matrix.channel import Matrix
from yizhan.channels.matrix.settings import MatrixSettings

CHANNEL = ChannelType(MatrixSettings, Matrix)
