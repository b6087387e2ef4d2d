"""Signing in with Feishu, DingTalk or WeCom, through the credentials of a channel's own app."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from yarl import URL

from yizhan.channels import wire
from yizhan.channels.context import Network
from yizhan.channels.dingtalk.api import Api as DingTalkApi
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.channels.feishu.api import Api as FeishuApi
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.channels.wecom.app_api import AppApi, AppSettings
from yizhan.core.channel import Undeliverable
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.plugins.sign_on.provider import Attempt, Provider, Refused, User

DINGTALK_LOGIN = "https://login.dingtalk.com/oauth2/auth"
WECOM_LOGIN = "https://login.work.weixin.qq.com/wwlogin/sso/login"


@dataclass(frozen=True)
class Feishu:
    """Only the company's own people can authorise its self-built app."""

    channel: FeishuSettings
    network: Network

    async def check(self) -> str:
        await FeishuApi(self.channel, self.network).call("GET", "/bot/v3/info")
        return Phrase("Feishu accepts the app's credentials").en

    async def address(self, attempt: Attempt) -> str:
        accounts = self.channel.base_url.replace("://open.", "://accounts.")
        page = f"{accounts}/open-apis/authen/v1/authorize"
        return _with_query(page, attempt, client_id=self.channel.app_id, response_type="code")

    async def user(self, attempt: Attempt, query: Mapping[str, str]) -> User:
        channel, base = self.channel, f"{self.channel.base_url}/open-apis/authen"
        grant = {"grant_type": "authorization_code", "code": query.get("code", ""), "redirect_uri": attempt.callback}
        client = {"client_id": channel.app_id, "client_secret": channel.app_secret.get_secret_value()}
        token = await _field("access_token", self.network, "POST", f"{base}/v2/oauth/token", json=grant | client)
        user = await _field(
            "data", self.network, "GET", f"{base}/v1/user_info", headers={"Authorization": f"Bearer {token}"}
        )
        identity = f"{channel.id}:{user['open_id']}"
        return User(
            f"feishu {channel.app_id}",
            user["open_id"],
            user.get("en_name", ""),
            user.get("name", ""),
            identity=identity,
        )


@frozen
class DingTalk:
    channel: DingTalkSettings
    network: Network

    async def check(self) -> str:
        await DingTalkApi(self.channel, self.network).tokens.get()
        return Phrase("DingTalk accepts the app's credentials").en

    async def address(self, attempt: Attempt) -> str:
        asked = {"response_type": "code", "scope": "openid", "prompt": "consent"}
        return _with_query(DINGTALK_LOGIN, attempt, client_id=self.channel.client_id, **asked)

    async def user(self, attempt: Attempt, query: Mapping[str, str]) -> User:
        channel, base = self.channel, f"{self.channel.base_url}/v1.0"
        grant = {"grantType": "authorization_code", "code": query.get("authCode", "")}
        client = {"clientId": channel.client_id, "clientSecret": channel.client_secret.get_secret_value()}
        token = await _field("accessToken", self.network, "POST", f"{base}/oauth2/userAccessToken", json=grant | client)
        headers = {"x-acs-dingtalk-access-token": token}
        union_id = await _field("unionId", self.network, "GET", f"{base}/contact/users/me", headers=headers)
        # Any DingTalk user can get this far, so the company's contacts have the last word.
        api = DingTalkApi(channel, self.network)
        try:
            found = (await api.call_old_host("/topapi/user/getbyunionid", {"unionid": union_id}))["result"]
        except Undeliverable as error:
            raise Refused("not_allowed", f"The user is not in the company's contacts: {error}") from None
        if found.get("contact_type") != 0:
            raise Refused("not_allowed", "The user is an outside contact.")
        name = (await api.call_old_host("/topapi/v2/user/get", {"userid": found["userid"]}))["result"].get("name", "")
        return User(f"dingtalk {channel.client_id}", union_id, name, name, identity=f"{channel.id}:{found['userid']}")


@frozen
class WeCom:
    channel: AppSettings
    network: Network

    async def check(self) -> str:
        await AppApi(self.channel, self.network).tokens.get()
        return Phrase("WeCom accepts the app's credentials").en

    async def address(self, attempt: Attempt) -> str:
        app = {"login_type": "CorpApp", "appid": self.channel.corp_id, "agentid": str(self.channel.agent_id)}
        return _with_query(WECOM_LOGIN, attempt, **app)

    async def user(self, attempt: Attempt, query: Mapping[str, str]) -> User:
        api = AppApi(self.channel, self.network)
        user_id = (await api.call("GET", "auth/getuserinfo", params={"code": query.get("code", "")})).get("userid", "")
        # Outsiders have no userid, and people of a connected company have one of the form corp/user.
        if not user_id or "/" in user_id:
            raise Refused("not_allowed", "The user is not a member of the company.")
        return User(f"wecom {self.channel.corp_id}", user_id, user_id, identity=f"{self.channel.id}:{user_id}")


PLATFORMS: dict[str, Callable[[Any, Network], Provider]] = {"feishu": Feishu, "dingtalk": DingTalk, "wecom-app": WeCom}


def _with_query(page: str, attempt: Attempt, **query: str) -> str:
    return str(URL(page).with_query(**query, redirect_uri=attempt.callback, state=attempt.state))


async def _field(
    name: str, network: Network, method: str, url: str, json: Json | None = None, headers: Json | None = None
) -> Any:
    body = (
        await wire.call_json(network.http, method, url, platform=Phrase("the platform").en, json=json, headers=headers)
    ).body
    if not body.get(name):
        said = (body.get(each) for each in ("code", "error_description", "msg", "message"))
        raise Refused("failed", f"The platform gave no {name}: {' '.join(str(each) for each in said if each)}")
    return body[name]
