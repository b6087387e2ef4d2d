"""The keys of a `discord` channel."""

from pydantic import Field

from yizhan.config.channels import ChannelSettings, HeaderToken
from yizhan.config.section import Url


class DiscordSettings(ChannelSettings):
    token: HeaderToken = Field(json_schema_extra={"link": "https://discord.com/developers/applications"})
    """From the application's Bot page."""
    streaming: bool = False
    """In direct chats, show an answer as it is written, by editing its message."""
    base_url: Url = "https://discord.com/api/v10"
    """Discord's HTTP API."""
