"""WeChat's servers for a mini program, and one person's phone."""

import base64
import json

from aiohttp import web

from tests.support.channels.contract import Platform, Sent
from yizhan.core.channel import Callback

APP = {"appid": "wx123", "secret": "app-secret-1"}


class Phone:
    """A client of the chat API."""

    def __init__(self, platform, user):
        self.platform, self.user, self.token, self.after = platform, user, "", 0

    async def request(self, method, path, body=None, **query):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        headers = {"authorization": f"Bearer {self.token}"} if self.token else {}
        query = {name: str(value) for name, value in query.items()}
        return await self.platform.around.hook(Callback(method, path, query, headers, data))

    async def log_in(self):
        response = await self.request("POST", "login", {"code": self.platform.code_for(self.user)})
        self.token = json.loads(response.body)["token"]
        return self

    async def replies(self, wait=0):
        """Fetching again acknowledges them."""
        response = await self.request("GET", "replies", after=self.after, wait=wait)
        replies = json.loads(response.body)["replies"]
        self.after = replies[-1]["number"] if replies else self.after
        return replies


class MiniProgram(Platform):
    name = "miniprogram"
    # Replies go to our own mailbox, which WeChat can neither limit nor refuse.
    lacks = frozenset(
        {"groups", "unaddressed", "acknowledgement", "rate_limit", "refusal", "link", "silence", "replay"}
    )
    wrong_credentials = {"app_secret": "wrong-secret"}  # noqa: RUF012
    media_in = ("image", "voice", "file")
    user = "oLi-1"

    def __init__(self, around):
        super().__init__(around)
        self.phone = Phone(self, self.user)
        self.codes, self.tokens, self.notices, self.count = {}, [], [], 0
        self.acceptances = 0
        self.errors = []
        """Codes that the next subscribe messages meet."""

    async def start(self):
        app = web.Application()
        app.router.add_get("/sns/jscode2session", self._session)
        app.router.add_get("/cgi-bin/token", self._token)
        app.router.add_post("/cgi-bin/message/subscribe/send", self._notice)
        notice = {"template": "tmpl1", "data": {"thing1": "{text}", "time2": "{time}"}}
        keys = {"app_id": APP["appid"], "app_secret": APP["secret"], "notice": notice}
        return {"type": "miniprogram", "base_url": await self.serve(app), **keys}

    def code_for(self, user):
        self.count += 1
        self.codes[f"code{self.count}"] = user
        return f"code{self.count}"

    async def say(self, text, *, group=False, mention=False):
        await self._post({"text": text})

    async def say_file(self, kind, data):
        await self._post({"file": {"kind": kind, "name": "a.png", "data": base64.b64encode(data).decode()}})

    async def redeliver(self):
        await self.phone.request("POST", "messages", self.latest)

    async def settle(self):
        """Fetch what waits, as an open mini program does."""
        for reply in await self.phone.replies() if self.phone.token else ():
            file = (await self.phone.request("GET", f"files/{reply['number']}")).body if "file" in reply else None
            self.sent.append(Sent(self.user, reply["text"], file))

    async def expire_token(self):
        self.tokens.clear()

    async def forge(self, text):
        honest = (await Phone(self, "oOther").log_in()).token
        _, expiry, signature = honest.split(".")
        forger, statuses = Phone(self, self.user), []
        for forger.token in ("", "x", f"{self.user}.{expiry}.{signature}", f"oOther.9{expiry}.{signature}", "密.密.密"):
            statuses.append((await forger.request("POST", "messages", {"id": "1", "text": text})).status)
        return [*statuses, (await forger.request("POST", "login", {"code": "guess"})).status]

    async def _post(self, message):
        if not self.phone.token:
            await self.phone.log_in()
        self.count += 1
        self.latest = {"id": f"m{self.count}", **message}
        assert (await self.phone.request("POST", "messages", self.latest)).status == 202

    def _is_app(self, request, grant):
        return {**APP, "grant_type": grant}.items() <= dict(request.query).items()

    async def _session(self, request):
        if not self._is_app(request, "authorization_code"):
            return _error(40125)
        user = self.codes.pop(request.query["js_code"], None)
        body = json.dumps({"openid": user, "session_key": "c2Vzc2lvbg=="})
        return web.Response(text=body) if user else _error(40029)

    async def _token(self, request):
        if not self._is_app(request, "client_credential"):
            return _error(40125)
        self.count += 1
        self.tokens = [f"access-token-{self.count}"]
        return web.json_response({"access_token": self.tokens[0], "expires_in": 7200})

    async def _notice(self, request):
        body = await request.json()
        if request.query["access_token"] not in self.tokens:
            return _error(40001)
        if self.errors or body["template_id"] != "tmpl1":
            return _error(self.errors.pop(0) if self.errors else 40037)
        thing = body["data"].get("thing1", {}).get("value", "")
        if body["data"].keys() != {"thing1", "time2"} or not 0 < len(thing.encode("utf-16-le")) <= 40 or "\n" in thing:
            return _error(47003)
        if not self.acceptances:
            return _error(43101)
        self.acceptances -= 1
        self.notices.append(body)
        return _error(0)


def _error(code):
    return web.json_response({"errcode": code, "errmsg": f"error {code}" if code else "ok"})


STAND_INS = [MiniProgram]
