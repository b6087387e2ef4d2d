"""The config keys of a Feishu or Lark bot."""

from typing import Literal, Self

from pydantic import SecretStr, model_validator

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url
from yizhan.core.language import Phrase


class FeishuSettings(ChannelSettings):
    app_id: str
    app_secret: SecretStr
    mode: Literal["socket", "webhook"] = "socket"
    encrypt_key: SecretStr = SecretStr("")
    verification_token: SecretStr = SecretStr("")
    streaming: bool = False
    base_url: Url = "https://open.feishu.cn"

    @model_validator(mode="after")
    def _callbacks_can_be_verified(self) -> Self:
        # Without an Encrypt Key, Feishu does not sign its callbacks.
        if self.mode == "webhook" and not (self.encrypt_key and self.verification_token):
            raise ValueError(
                Phrase("webhook mode needs encrypt_key and verification_token, from the app's Events & Callbacks page")
            )
        return self
