"""The config keys of a DingTalk robot."""

from pydantic import SecretStr

from yizhan.config.channels import ChannelSettings
from yizhan.config.section import Url


class DingTalkSettings(ChannelSettings):
    client_id: str
    """The app's Client ID, once called AppKey."""
    client_secret: SecretStr
    """Its Client Secret, once called AppSecret."""
    streaming: bool = False
    """In direct chats, show an answer in an AI card as it is written."""
    card_template: str = "382e4302-551d-4880-bf29-a30acfab2e71.schema"
    """An AI card's template. The default is the stock one that DingTalk's Python SDK uses."""
    card_variable: str = "msgContent"
    """The template's variable that holds the text."""
    base_url: Url = "https://api.dingtalk.com"
    """DingTalk's API."""
    upload_url: Url = "https://oapi.dingtalk.com"
    """The older host, which takes uploads."""
