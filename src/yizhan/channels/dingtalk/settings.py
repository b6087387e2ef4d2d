"""The config keys of a DingTalk robot."""

from pydantic import SecretStr

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url


class DingTalkSettings(ChannelSettings):
    client_id: str
    client_secret: SecretStr
    streaming: bool = False
    base_url: Url = "https://api.dingtalk.com"
    upload_url: Url = "https://oapi.dingtalk.com"
