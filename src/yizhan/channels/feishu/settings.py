"""The config keys of a Feishu or Lark bot."""

from typing import Literal, Self

from pydantic import SecretStr, model_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class FeishuSettings(ChannelSettings):
    app_id: str
    """From the app's Credentials & Basic Info."""
    app_secret: SecretStr
    """From the app's Credentials & Basic Info."""
    mode: Literal["socket", "webhook"] = "socket"
    """`socket` is the long connection, and `webhook` is HTTP callbacks."""
    encrypt_key: SecretStr = SecretStr("")
    """Required with `webhook`. From Events & Callbacks, under Encryption Strategy."""
    verification_token: SecretStr = SecretStr("")
    """Required with `webhook`. From Events & Callbacks, under Encryption Strategy."""
    streaming: bool = False
    """In direct chats, show an answer in its card as it is written."""
    base_url: Url = "https://open.feishu.cn"
    """For Lark, `https://open.larksuite.com`."""

    @model_validator(mode="after")
    def _callbacks_can_be_verified(self) -> Self:
        # Without an Encrypt Key, Feishu does not sign its callbacks.
        if self.mode == "webhook" and not (self.encrypt_key and self.verification_token):
            raise ValueError(
                Phrase("webhook mode needs encrypt_key and verification_token, from the app's Events & Callbacks page")
            )
        return self
