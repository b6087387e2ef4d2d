"""The keys of a `telegram` channel."""

import re

from pydantic import SecretStr, field_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class TelegramSettings(ChannelSettings):
    token: SecretStr
    """From @BotFather."""
    base_url: Url = "https://api.telegram.org"
    """The Bot API, or a relay in front of it."""
    webhook_url: Url | None = None
    """The public address of this channel's `/hooks/<id>`. Without it, the channel polls."""
    streaming: bool = False
    """In direct chats, show an answer as a draft while it is written."""

    @field_validator("token")
    @classmethod
    def _fits_in_an_address(cls, token: SecretStr) -> SecretStr:
        value = token.get_secret_value().strip()
        if not re.fullmatch(r"[\w:-]+", value, re.ASCII):
            raise ValueError(Phrase('copy the whole token from @BotFather, such as "123456:ABC-def"'))
        return SecretStr(value)
