"""The keys of a `slack` channel."""

from typing import Self

from pydantic import Field, model_validator

from yizhan.channels.slack.manifest import CREATE_APP
from yizhan.config.channels import ChannelSettings, HeaderToken
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class SlackSettings(ChannelSettings):
    bot_token: HeaderToken = Field(json_schema_extra={"link": CREATE_APP})
    app_token: HeaderToken
    streaming: bool = False
    ephemeral: bool = False
    """Show a restricted answer where it was asked, to its asker alone. Slack does not keep such a message."""
    base_url: Url = "https://slack.com/api"

    @model_validator(mode="after")
    def _tokens_are_of_the_right_kind(self) -> Self:
        if self.bot_token.get_secret_value().startswith(("xapp-", "xoxp-")):
            raise ValueError(Phrase('bot_token is the one that begins with "xoxb-", under OAuth & Permissions'))
        if self.app_token.get_secret_value().startswith("xox"):
            raise ValueError(Phrase('app_token is the one that begins with "xapp-", under Basic Information'))
        return self
