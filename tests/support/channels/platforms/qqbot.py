"""QQ's official bot API: the gateway with its sessions, signed callbacks, and the reply windows."""

import base64
import json
import re
from datetime import datetime, timedelta, timezone

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.pushing import TOKEN_SECONDS, Pushing
from yizhan.core.channel import Callback

APP_ID, SECRET, GROUP = "102000001", "qq-secret-of-the-bot", "6F1D0A"
WINDOWS = {"users": (3600, 4), "groups": (300, 5)}
"""For how many seconds a message can be answered, and how many times."""
CONTENT_TYPES = {"image": "image/png", "sticker": "image/gif", "voice": "voice", "video": "video/mp4", "file": "file"}


def refusal(code, status=400):
    return web.json_response({"code": code, "message": "refused"}, status=status)


class QQGateway(Pushing):
    name = "qq-bot"
    lacks = frozenset({"acknowledgement", "callbacks", "replay"})
    quick = {"yizhan.channels.qqbot.gateway.LONGEST_BEAT_SECONDS": 0.2}  # noqa: RUF012
    wrong_credentials = {"secret": "wrong"}  # noqa: RUF012
    media_in = tuple(CONTENT_TYPES)
    user, group = "A1B2C3", f"group:{GROUP}"

    def __init__(self, around):
        super().__init__(around)
        self.session, self.dispatches, self.heard, self.posts = None, [], [], []
        self.asked = {}
        """By message id: its chat, its time, and the numbers of its replies."""
        self.may_speak_first, self.takes_links = True, True
        self._identified = None

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_post("/app/getAppAccessToken", self._token)
        app.router.add_get("/websocket", self._connect)
        app.router.add_get("/files/{name}", self._file)
        app.router.add_get("/gateway", self._authorised(self._gateway))
        app.router.add_get("/users/@me", self._authorised(self._me))
        app.router.add_post("/v2/{scene:users|groups}/{openid}/messages", self._authorised(self._send))
        app.router.add_post("/v2/{scene:users|groups}/{openid}/files", self._authorised(self._upload))
        self.url = await self.serve(app)
        addresses = {"base_url": self.url, "token_url": f"{self.url}/app/getAppAccessToken"}
        return {"type": "qq-bot", "app_id": int(APP_ID), "secret": SECRET, **addresses}

    async def say(self, text, *, group=False, mention=False):
        await self.post(group=group, mention=mention, content=f" {text} " if mention else text)

    async def say_unknown(self):
        await self.post(content="", message_type=3)

    async def say_file(self, kind, data):
        file = {"content_type": CONTENT_TYPES[kind], "url": f"{self.url}/files/{self.keep(data)}"}
        if kind == "voice":
            file |= {"url": f"{self.url}/silk", "voice_wav_url": file["url"]}
        await self.post(content='<faceType=6,faceId="0",ext="e30=">' if kind == "sticker" else "", attachments=[file])

    async def post(self, **fields):
        self.latest = self.dispatch(**fields)
        await self.redeliver()

    def dispatch(self, *, group=False, mention=False, **fields):
        at = datetime.fromtimestamp(self.now(), timezone(timedelta(hours=8))).isoformat(timespec="seconds")
        author = {"id": self.user, "member_openid" if group else "user_openid": self.user}
        message = {"id": self.new_id("ROBOT1.0_.a!"), "timestamp": at, "author": author, **fields}
        self.asked[message["id"]] = (self.group if group else self.user, self.now(), set())
        kind = "GROUP_AT" if mention else "GROUP" if group else "C2C"
        place = {"group_id": GROUP, "group_openid": GROUP} if group else {}
        return {"op": 0, "t": f"{kind}_MESSAGE_CREATE", "id": self.new_id("event"), "d": message | place}

    async def redeliver(self):
        await until(lambda: self._identified in self.sockets and not self._identified.closed)
        await self._identified.send_json(self.numbered(self.latest))

    def numbered(self, dispatch):
        self.dispatches.append(dispatch | {"s": len(self.dispatches) + 1})
        return self.dispatches[-1]

    async def _connect(self, request):
        hello = {"op": 10, "d": {"heartbeat_interval": 41250}}
        return await self.hold(request, self._on_frame, hello)

    async def _on_frame(self, socket, text):
        self.heard.append(frame := json.loads(text))
        if frame["op"] == 1:
            return await socket.send_json({"op": 11})
        if not self.is_valid(frame["d"]["token"].removeprefix("QQBot ")):
            return await socket.close(code=4004)
        if frame["op"] == 2:
            self.require(frame["d"]["intents"] == 1 << 25, "intents that need a permission")
            self.session, self.dispatches = self.new_id("session"), []
            ready = {"version": 1, "session_id": self.session, "user": {"id": "1", "username": "Demo"}, "shard": [0, 1]}
            await socket.send_json(self.numbered({"op": 0, "t": "READY", "d": ready}))
        elif frame["d"]["session_id"] == self.session:
            self.numbered({"op": 0, "t": "RESUMED", "d": ""})
            for missed in self.dispatches[frame["d"]["seq"] :]:
                await socket.send_json(missed)
        else:
            return await socket.send_json({"op": 9, "d": False})
        self._identified = socket
        return None

    async def _token(self, request):
        if await request.json() != {"appId": APP_ID, "clientSecret": SECRET}:
            return refusal(100016, 200)
        return web.json_response({"access_token": self.issue_token(), "expires_in": str(TOKEN_SECONDS)})

    def _authorised(self, handler):
        async def checked(request):
            scheme, _, token = request.headers["Authorization"].partition(" ")
            self.require((scheme, request.headers["X-Union-Appid"]) == ("QQBot", APP_ID), "the wrong headers")
            return await handler(request) if self.is_valid(token) else refusal(11244, 500)

        return checked

    async def _gateway(self, request):
        return web.json_response({"url": f"{self.url.replace('http', 'ws')}/websocket"})

    async def _me(self, request):
        return web.json_response({"id": "1", "username": "Demo"})

    async def _file(self, request):
        return web.Response(body=self.media[request.match_info["name"]])

    async def _upload(self, request):
        body = await request.json()
        data = base64.b64decode(body["file_data"])
        self.require(body["srv_send_msg"] is False, "an upload that would count as speaking first")
        if not data.startswith({1: b"\x89PNG", 2: b"\0\0\0", 4: b""}[body["file_type"]]):
            return refusal(850019)
        return web.json_response({"file_uuid": "u", "file_info": self.keep(data), "ttl": 3600})

    async def _send(self, request):
        body, (scene, openid) = await request.json(), (request.match_info[name] for name in ("scene", "openid"))
        chat, text = openid if scene == "users" else f"group:{openid}", body.get("content", "")
        self.posts.append((request.path, body))
        self.require(not re.search(r"<@|<qqbot-|@everyone", text), f"live markup: {text}")
        if refused := self.next_refusal():
            return web.Response(status=429) if refused == "rate" else refusal(40034006)
        if not self.takes_links and re.search(r"\w\.[a-z]{2}", text):
            return refusal(40054010)
        if code := self._spend_reply(chat, scene, body) if "msg_id" in body else 40034105 * (not self.may_speak_first):
            return refusal(code)
        file = self.media[body["media"]["file_info"]] if body["msg_type"] == 7 else None
        self.sent.append(Sent(chat, text, file))
        return web.json_response({"id": self.new_id("sent"), "timestamp": "2026-03-02T10:00:00+08:00"})

    def _spend_reply(self, chat, scene, body):
        (asked_in, at, numbers), (seconds, most) = self.asked[body["msg_id"]], WINDOWS[scene]
        self.require(asked_in == chat, "a reply to another chat's message")
        if body["msg_seq"] in numbers:
            return 40054005
        if self.now() > at + seconds or len(numbers) == most:
            return 40034128
        return numbers.add(body["msg_seq"])


class QQWebhook(QQGateway):
    name = "qq-bot-webhook"
    lacks = frozenset({"link", "silence"})

    async def start(self):
        return await super().start() | {"mode": "webhook"}

    async def redeliver(self):
        async def push(dispatch):
            answer = await self.around.hook(self.request(dispatch))
            if answer.status == 200 and json.loads(answer.body)["op"] == 12:
                self.unacknowledged = 0

        self.unacknowledged = 1
        self.spawn(push(self.latest))

    def request(self, dispatch, *, secret=SECRET, age=0):
        body, timestamp = json.dumps(dispatch).encode(), str(int(self.now() - age))
        signature = Ed25519PrivateKey.from_private_bytes((secret * 32).encode()[:32]).sign(timestamp.encode() + body)
        headers = {"x-signature-ed25519": signature.hex(), "x-signature-timestamp": timestamp}
        return Callback("POST", "", {}, headers, body)

    async def forge(self, text):
        dispatch = self.dispatch(content=text)
        good = self.request(dispatch)
        sign_for_me = {"op": 13, "d": {"event_ts": str(int(self.now())), "plain_token": good.body.decode()}}
        requests = [
            self.request(dispatch, secret="guess"),
            Callback("POST", "", {}, {}, good.body),
            Callback("POST", "", {}, good.headers, good.body + b" "),
            Callback("POST", "", {}, good.headers | {"x-signature-ed25519": "签名"}, good.body),
            Callback("POST", "", {}, {}, json.dumps(sign_for_me).encode()),
        ]
        return [(await self.around.hook(request)).status for request in requests]

    async def replay(self, text):
        return (await self.around.hook(self.request(self.dispatch(content=text), age=86400))).status


STAND_INS = [QQGateway, QQWebhook]
