"""The keys of a `discord` channel."""

from pydantic import Field

from yizhan.config.channels import ChannelSettings, HeaderToken
from yizhan.config.section import Url


class DiscordSettings(ChannelSettings):
    token: HeaderToken = Field(json_schema_extra={"link": "https://discord.com/developers/applications"})
    streaming: bool = False
    base_url: Url = "https://discord.com/api/v10"
