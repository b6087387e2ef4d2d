"""The config keys of a DingTalk robot."""

from pydantic import SecretStr

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url


class DingTalkSettings(ChannelSettings):
    client_id: str
    client_secret: SecretStr
    streaming: bool = False
    card_template: str = "382e4302-551d-4880-bf29-a30acfab2e71.schema"
    """An AI card's template. The default is the stock one that DingTalk's Python SDK uses."""
    card_variable: str = "msgContent"
    """The template's variable that holds the text."""
    base_url: Url = "https://api.dingtalk.com"
    upload_url: Url = "https://oapi.dingtalk.com"
