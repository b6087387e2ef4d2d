"""The keys of a `slack` channel."""

from typing import Self

from pydantic import Field, model_validator

from yizhan.channels.slack.manifest import CREATE_APP
from yizhan.config.channels import ChannelSettings, HeaderToken
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class SlackSettings(ChannelSettings):
    bot_token: HeaderToken = Field(json_schema_extra={"link": CREATE_APP})
    """From OAuth & Permissions. It begins `xoxb-`."""
    app_token: HeaderToken
    """An app-level token with the scope `connections:write`. It begins `xapp-`."""
    streaming: bool = False
    """In direct chats, show an answer as it is written, by editing its message."""
    ephemeral: bool = False
    """Show a restricted answer where it was asked, to its asker alone. Slack does not keep such a message."""
    base_url: Url = "https://slack.com/api"
    """Slack's Web API."""

    @model_validator(mode="after")
    def _tokens_are_of_the_right_kind(self) -> Self:
        if self.bot_token.get_secret_value().startswith(("xapp-", "xoxp-")):
            raise ValueError(Phrase('bot_token is the one that begins with "xoxb-", under OAuth & Permissions'))
        if self.app_token.get_secret_value().startswith("xox"):
            raise ValueError(Phrase('app_token is the one that begins with "xapp-", under Basic Information'))
        return self
