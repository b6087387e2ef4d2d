"""NapCat, over each of its three transports."""

import asyncio
import base64
import hmac
import itertools
import json
import socket
from contextlib import suppress
from typing import ClassVar

import aiohttp
from aiohttp import web

from tests.support.channels.contract import Platform, Sent, until
from yizhan.core.channel import Callback

TOKEN = "napcat-token"
BEARER = f"Bearer {TOKEN}"
US = 10001


def segment(kind, **data):
    return {"type": kind, "data": data}


def failed(code, reason):
    return {"status": "failed", "retcode": code, "data": None, "message": reason, "wording": reason}


class OneBotForward(Platform):
    name = "onebot-forward"
    lacks = frozenset({"redelivery", "acknowledgement", "rate_limit", "token", "callbacks"})
    quick: ClassVar = {"yizhan.channels.onebot.link.PING_SECONDS": 0.4}
    wrong_credentials: ClassVar = {"token": "another-token"}
    media_in = ("image", "sticker", "voice", "video", "file")
    user, group = "20002", "group:20002"

    def __init__(self, around):
        super().__init__(around)
        self.message_ids = itertools.count(184_467)
        self.files, self.known, self.calls, self.results = {}, {}, [], {}
        self.sockets, self._muted = [], None
        self.members = []
        """The people in the group. None makes asking about them fail."""

    @property
    def links(self):
        return len(self.sockets)

    async def start(self):
        app = web.Application()
        app.router.add_get("/files/{name}", self._file)
        app.router.add_get("/{role:(api)?}", self._accept)
        app.router.add_post("/{action}", self._http_call)
        self.url = await self.serve(app)
        return {"type": "onebot", "token": TOKEN, "url": self.url.replace("http", "ws")}

    def report(self, post_type, **fields):
        return {"time": int(self.around.clock.now()), "self_id": US, "post_type": post_type} | fields

    def message(self, message, *, group=False, **fields):
        where = {"message_type": "group", "group_id": 20002} if group else {"message_type": "private"}
        where |= {"sub_type": "normal" if group else "friend", "font": 14, "raw_message": ""}
        who = {"user_id": int(self.user), "sender": {"user_id": int(self.user), "nickname": "Li", "card": ""}}
        report = self.report("message", message_id=next(self.message_ids), message=message, **where | who | fields)
        self.known[report["message_id"]] = report
        return report

    async def push(self, report):
        await until(lambda: self.sockets)
        await self.sockets[-1].send_json(report)

    async def say(self, text, *, group=False, mention=False):
        named = [segment("at", qq=str(US)), segment("text", text=" ")] if mention else []
        await self.push(self.message([*named, segment("text", text=text)], group=group))

    async def say_unknown(self):
        await self.push(self.message([segment("hologram", id="1")]))

    async def say_file(self, kind, data):
        name = f"f{len(self.files)}"
        self.files[name] = data
        url = f"{self.url}/files/{name}"
        media = {
            "image": segment("image", file=name, url=url, sub_type=0),
            "sticker": segment("image", file=name, url=url, sub_type=1),
            "voice": segment("record", file=name, url=f"{url}.silk"),
            "video": segment("video", file=name, url=url),
            "file": segment("file", file="报告.pdf", file_id=name),
        }
        await self.push(self.message([media[kind]]))

    async def drop_link(self):
        await self.sockets[-1].close()

    async def go_silent(self):
        self._muted = self.sockets[-1]

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["name"]])

    async def _accept(self, request):
        link = web.WebSocketResponse(autoping=False)
        await link.prepare(request)
        if request.headers.get("Authorization") != BEARER:
            await link.send_json(failed(1403, "token验证失败"))
            await link.close()
        elif request.match_info["role"]:
            await self._answer(link)
        else:
            await self._hold(link)
        return link

    async def _hold(self, link):
        self.sockets.append(link)
        self.links_opened += 1
        try:
            await link.send_json(self.report("meta_event", meta_event_type="lifecycle", sub_type="connect"))
            await self._answer(link)
        finally:
            self.sockets.remove(link)

    async def _answer(self, link):
        async for frame in link:
            if link is self._muted:
                continue
            if frame.type == aiohttp.WSMsgType.PING:
                await link.pong(frame.data)
            elif frame.type == aiohttp.WSMsgType.TEXT:
                call = frame.json()
                await link.send_json(self._act(call["action"], call["params"]) | {"echo": call["echo"]})

    async def _http_call(self, request):
        if request.headers.get("Authorization") != BEARER:
            raise web.HTTPForbidden
        return web.json_response(self._act(request.match_info["action"], await request.json()))

    def _act(self, action, params):
        self.calls.append((action, params))
        if action in self.results:
            return self.results.pop(action)
        if action == "get_login_info":
            data = {"user_id": US, "nickname": "Demo"}
        elif action == "get_group_member_list":
            if params != {"group_id": 20002, "no_cache": True}:
                self.violations.append(f"{action} {params}")
            data = self.members and [{"group_id": 20002, "user_id": int(user)} for user in (US, *self.members)]
        elif action == "get_msg":
            data = self.known.get(params["message_id"])
        elif action in ("get_record", "get_file"):
            data = {"file": "/napcat/cache", "base64": base64.b64encode(self.files[params["file"]]).decode()}
        elif action in ("send_group_msg", "send_private_msg"):
            chat = f"group:{params['group_id']}" if action == "send_group_msg" else str(params["user_id"])
            data = None if self.next_refusal() else self._send(chat, params["message"])
        else:
            return failed(1404, "不支持的Api")
        return failed(1200, "操作失败") if data is None else {"status": "ok", "retcode": 0, "data": data}

    def _send(self, chat, message):
        if isinstance(message, str) or any(part["type"] == "at" for part in message):
            self.violations.append(f"live markup: {message}")
            return None
        *quotes, content = message
        if any(int(quote["data"]["id"]) not in self.known for quote in quotes):
            return None
        if content["type"] == "text":
            self.sent.append(Sent(chat, content["data"]["text"]))
        else:
            self.sent.append(Sent(chat, file=base64.b64decode(content["data"]["file"].split("base64://")[1])))
        return {"message_id": self.message(message, user_id=US, sender={"user_id": US})["message_id"]}


class OneBotReverse(OneBotForward):
    name = "onebot-reverse"
    lacks = OneBotForward.lacks | {"credentials"}
    headers: ClassVar = {"Authorization": BEARER, "X-Self-ID": str(US), "X-Client-Role": "Universal"}

    async def start(self):
        await super().start()
        # Bound and never listening, it keeps the port from being handed to any other test.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        port = self._reserved.getsockname()[1]
        self.address = f"ws://127.0.0.1:{port}/"
        self.spawn(self._dial())
        return {"type": "onebot", "mode": "reverse", "token": TOKEN, "port": port}

    async def stop(self):
        await super().stop()
        self._reserved.close()

    async def _dial(self):
        async with aiohttp.ClientSession() as http:
            while True:
                with suppress(aiohttp.ClientError, ConnectionError):
                    async with http.ws_connect(self.address, headers=self.headers, autoping=False) as link:
                        await self._hold(link)
                await asyncio.sleep(0.02)


class OneBotPost(OneBotForward):
    name = "onebot-post"
    lacks = frozenset({"acknowledgement", "rate_limit", "token", "link"})

    async def start(self):
        return await super().start() | {"mode": "post", "url": self.url}

    async def push(self, report):
        self.latest = report
        await self.redeliver()

    async def redeliver(self):
        """NapCat never does, but whoever captured a request can."""
        self.spawn(self._post(self.latest, TOKEN))

    async def forge(self, text):
        return [await self._post(self.message(text), key) for key in (None, "", "guess")]

    async def replay(self, text):
        return await self._post(self.message(text, time=int(self.around.clock.now()) - 86400), TOKEN)

    async def _post(self, report, key):
        body = json.dumps(report).encode()
        headers = {} if key is None else {"x-signature": "sha1=" + hmac.new(key.encode(), body, "sha1").hexdigest()}
        response = await self.around.hook(Callback("POST", "", {}, headers, body))
        if response.status < 300 and response.body:
            self.violations.append(f"a quick operation: {response.body}")
        return response.status


STAND_INS = [OneBotForward, OneBotReverse, OneBotPost]
