"""WeCom's smart robot WebSocket, and a self-built app's callbacks and API."""

import asyncio
import base64
import hashlib
import json
import os
import re

from aiohttp import web

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.pushing import TOKEN_SECONDS, Pushing, encrypt_cbc
from yizhan.core.channel import Callback

BOT_ID, CORP_ID, AGENT_ID, SECRET, TOKEN = "aibDemo", "wwCorp", 1000002, "wecom-secret", "callback-token"
AES_KEY = base64.b64encode(bytes(range(32))).decode().rstrip("=")
LIVE_MARKUP = re.compile(r"<@|</?think>|<a |@all|@所有人")
MAGIC = {"image": (b"\x89PNG", b"\xff\xd8"), "voice": b"#!AMR", "video": b"\0\0\0", "file": b""}


def encrypt(data, aes_key=AES_KEY):
    key = base64.b64decode(aes_key + "=")
    return encrypt_cbc(data, key=key, iv=key[:16], padded_to=32)


def outcome(code=0, **more):
    return {"errcode": code, "errmsg": "refused" if code else "ok", **more}


def buttons_on(card, chat):
    assert card["card_type"] == "button_interaction" and 0 < len(card["main_title"]["title"]) <= 26
    assert re.fullmatch(r"[\w@-]{1,128}", card["task_id"]) and len(card["button_list"]) <= 6
    assert not LIVE_MARKUP.search(card["main_title"]["title"])
    return {button["text"]: (chat, card["task_id"], button["key"]) for button in card["button_list"]}


class WeComRobot(Pushing):
    name = "wecom-robot"
    lacks = frozenset({"unaddressed", "acknowledgement", "token", "callbacks", "replay", "credentials"})
    quick = {"yizhan.channels.wecom.robot.PING_SECONDS": 0.2}  # noqa: RUF012
    media_in = ("image", "video", "file")
    user = "li"
    group = "wrRoom1"

    def __init__(self, around):
        super().__init__(around)
        self.pushed, self.heard = [], []
        self.streams = {}
        self.requests = {}
        self.answering = asyncio.Event()
        """Clear it to hold back the answers to replies."""
        self.answering.set()
        self._subscribed = None
        self._unanswered = set()
        self._uploads = {}

    async def start(self):
        app = web.Application()
        app.router.add_get("/", self._connect)
        app.router.add_get("/files/{name}", self._file)
        self.url = await self.serve(app)
        return {"type": "wecom-robot", "bot_id": BOT_ID, "secret": SECRET, "base_url": self.url.replace("http", "ws")}

    async def say(self, text, *, group=False, mention=False):
        await self.post({"msgtype": "text", "text": {"content": f"@Yizhan {text}" if group else text}}, group=group)

    async def say_unknown(self):
        await self.post({"msgtype": "hologram", "hologram": {}, "image": {"size": 1}})

    async def say_file(self, kind, data):
        await self.post({"msgtype": kind, kind: self.encrypted_file(data)})

    async def press(self, label):
        chat, task, key = self.buttons[label]
        pressed = {"card_type": "button_interaction", "event_key": key, "task_id": task}
        event = {"msgtype": "event", "event": {"eventtype": "template_card_event", "template_card_event": pressed}}
        place = {"chattype": "group", "chatid": chat} if chat == self.group else {"chattype": "single"}
        body = {"msgid": self.new_id("m"), "aibotid": BOT_ID, "from": {"userid": self.user}, **place, **event}
        await self._push("aibot_event_callback", self.new_id("r"), body)

    def encrypted_file(self, data):
        return {"url": f"{self.url}/files/{self.keep(encrypt(data))}", "aeskey": AES_KEY}

    async def post(self, body, *, group=False):
        place = {"chattype": "group", "chatid": self.group} if group else {"chattype": "single"}
        self._latest = {"msgid": self.new_id("m"), "aibotid": BOT_ID, "from": {"userid": self.user}, **place, **body}
        await self.redeliver()

    async def redeliver(self):
        request = self.new_id("r")
        self.requests[request] = (self._latest.get("chatid", self.user), self.now())
        await self._push("aibot_msg_callback", request, self._latest)

    async def evict(self):
        event = {"msgtype": "event", "event": {"eventtype": "disconnected_event"}}
        await self._push("aibot_event_callback", self.new_id("r"), event)

    async def _push(self, command, request, body):
        await until(lambda: self._subscribed in self.sockets and not self._subscribed.closed)
        self.pushed.append({"cmd": command, "headers": {"req_id": request}, "body": body})
        await self._subscribed.send_json(self.pushed[-1])

    async def _connect(self, request):
        return await self.hold(request, self._on_frame)

    async def _file(self, request):
        return web.Response(body=self.media[request.match_info["name"]])

    async def _on_frame(self, socket, text):
        self.heard.append(frame := json.loads(text))
        command, request, body = frame["cmd"], frame["headers"]["req_id"], frame.get("body")
        if command == "aibot_subscribe":
            known = body == {"bot_id": BOT_ID, "secret": SECRET}
            await socket.send_json({"headers": frame["headers"], **outcome(0 if known else 853000)})
            self._subscribed = socket if known else self._subscribed
        elif command == "ping":
            await socket.send_json({"headers": frame["headers"], **outcome()})
        else:
            self.require(socket is self._subscribed, f"{command} before subscribing")
            self.require((socket, request) not in self._unanswered, "two frames of one reply were out at once")
            self._unanswered.add((socket, request))
            result = getattr(self, f"_{command.removeprefix('aibot_')}")(request, body)
            self.spawn(self._answer(socket, request, result))

    async def _answer(self, socket, request, result):
        await self.answering.wait()
        self._unanswered.discard((socket, request))
        if socket in self.sockets and not socket.closed:
            await socket.send_json({"headers": {"req_id": request}, **result})

    def _respond_msg(self, request, body):
        chat, at = self.requests.get(request, (None, 0))
        return self._take(chat, body) if self.now() < at + 86400 else outcome(846605)

    def _send_msg(self, request, body):
        self.require(request not in self.requests and body["msgtype"] != "stream", "a reply was pushed")
        known = (body["chatid"], body["chat_type"]) in [(self.user, 1), (self.group, 2)]
        return self._take(body["chatid"], body) if known else outcome(93006)

    def _take(self, chat, body):
        if refused := self.next_refusal():
            return outcome(45009 if refused == "rate" else 40058)
        kind, content = body["msgtype"], body[body["msgtype"]]
        if kind == "template_card":
            self.buttons |= buttons_on(content, chat)
            return outcome()
        if kind in MAGIC:
            self.require(content["media_id"].startswith(kind), f"{content} was sent as {kind}")
            self.sent.append(Sent(chat, file=self.media[content["media_id"]]))
            return outcome()
        if len(content["content"].encode()) > 20480:
            return outcome(40058)
        self.require(not LIVE_MARKUP.search(content["content"]), f"live markup: {content}")
        if kind == "markdown":
            self.sent.append(Sent(chat, content["content"]))
            return outcome()
        stream = self.streams.setdefault(content["id"], {"at": len(self.sent), "began": self.now(), "finish": False})
        if self.now() > stream["began"] + 360:
            return outcome(846608)
        if not stream["finish"]:
            self.sent[stream["at"] : stream["at"] + 1] = [Sent(chat, content["content"])]
            stream["finish"] = content["finish"]
        return outcome()

    def _upload_media_init(self, request, body):
        upload = self.new_id("upload")
        self._uploads[upload] = body | {"chunks": {}}
        return outcome(body={"upload_id": upload})

    def _upload_media_chunk(self, request, body):
        chunk = base64.b64decode(body["base64_data"])
        self._uploads[body["upload_id"]]["chunks"][body["chunk_index"]] = chunk
        return outcome(40006 if len(chunk) > 512 * 1024 else 0)

    def _upload_media_finish(self, request, body):
        upload = self._uploads.pop(body["upload_id"])
        data = b"".join(upload["chunks"][index] for index in range(upload["total_chunks"]))
        whole = (len(data), hashlib.md5(data).hexdigest()) == (upload["total_size"], upload["md5"])
        if not (whole and data.startswith(MAGIC[upload["type"]])):
            return outcome(40005)
        return outcome(body={"media_id": self.keep(data, upload["type"])})


class WeComApp(Pushing):
    name = "wecom-app"
    lacks = frozenset({"groups", "unaddressed", "link", "silence"})
    wrong_credentials = {"secret": "wrong"}  # noqa: RUF012
    media_in = ("image", "voice", "video", "file")
    user = "li"

    def __init__(self, around):
        super().__init__(around)
        self.file_names, self.kinds = [], []
        self._waiting = set()

    @property
    def unacknowledged(self):
        return len(self._waiting)

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_get("/cgi-bin/gettoken", self._token)
        app.router.add_get("/cgi-bin/agent/get", self._authorised(self._agent))
        app.router.add_get("/cgi-bin/media/get", self._authorised(self._file))
        app.router.add_post("/cgi-bin/media/upload", self._authorised(self._upload))
        app.router.add_post("/cgi-bin/message/send", self._authorised(self._send))
        keys = {"corp_id": CORP_ID, "agent_id": AGENT_ID, "secret": SECRET, "token": TOKEN, "aes_key": AES_KEY}
        return {"type": "wecom-app", **keys, "base_url": await self.serve(app)}

    async def say(self, text, *, group=False, mention=False):
        await self.post(MsgType="text", Content=text)

    async def say_unknown(self):
        await self.post(MsgType="hologram")

    async def say_file(self, kind, data):
        await self.post(MsgType=kind, MediaId=self.keep(data))

    async def press(self, label):
        _, task, key = self.buttons[label]
        await self.post(MsgType="event", Event="template_card_event", EventKey=key, TaskId=task, MsgId=None)

    async def post(self, **fields):
        self._latest = self.message(**fields)
        await self.redeliver()

    async def redeliver(self):
        async def push(message):
            if (await self.around.hook(self.request(message))).status == 200:
                self._waiting.discard(message)

        self._waiting.add(self._latest)
        self.spawn(push(self._latest))

    def message(self, **fields):
        known = {"ToUserName": CORP_ID, "FromUserName": self.user, "CreateTime": int(self.now()), "AgentID": AGENT_ID}
        fields = known | {"MsgId": self.new_id("740000000000000000")} | fields
        fields = {name: value for name, value in fields.items() if value is not None}
        return "<xml>" + "\n".join(f"<{name}><![CDATA[{value}]]></{name}>" for name, value in fields.items()) + "</xml>"

    def request(self, message, *, token=TOKEN, aes_key=AES_KEY, receiver=CORP_ID, age=0):
        plain = os.urandom(16) + len(message.encode()).to_bytes(4, "big") + message.encode() + receiver.encode()
        encrypted = base64.b64encode(encrypt(plain, aes_key)).decode()
        query = {"timestamp": str(int(self.now() - age)), "nonce": self.new_id("")}
        query["msg_signature"] = hashlib.sha1("".join(sorted([token, encrypted, *query.values()])).encode()).hexdigest()
        body = f"<xml><ToUserName>{CORP_ID}</ToUserName><Encrypt><![CDATA[{encrypted}]]></Encrypt></xml>"
        return Callback("POST", "", query, {}, body.encode())

    async def forge(self, text):
        message = self.message(MsgType="text", Content=text)
        good = self.request(message)
        requests = [
            self.request(message, token="guess"),
            self.request(message, aes_key="A" * 43),
            self.request(message, receiver="wwOther"),
            Callback("POST", "", {}, {}, good.body),
            Callback("POST", "", self.request(message).query, {}, good.body),
            Callback("POST", "", good.query, {}, message.encode()),
            Callback("POST", "", good.query, {}, b'<!DOCTYPE xml [<!ENTITY a "b">]>' + good.body),
            Callback("POST", "", good.query, {}, b"<xml>\xff"),
            Callback("POST", "", good.query, {}, b"<xml><Encrypt>"),
            Callback("GET", "", {"echostr": "回声", "msg_signature": "签名"}, {}, b""),
        ]
        return [(await self.around.hook(request)).status for request in requests]

    async def replay(self, text):
        return (await self.around.hook(self.request(self.message(MsgType="text", Content=text), age=86400))).status

    async def _token(self, request):
        if dict(request.query) != {"corpid": CORP_ID, "corpsecret": SECRET}:
            return web.json_response(outcome(40001))
        return web.json_response(outcome(access_token=self.issue_token(), expires_in=TOKEN_SECONDS))

    def _authorised(self, handler):
        async def checked(request):
            result = await handler(request) if self.is_valid(request.query["access_token"]) else outcome(42001)
            return web.Response(body=result) if isinstance(result, bytes) else web.json_response(result)

        return checked

    async def _agent(self, request):
        return outcome(name="Helpdesk") if request.query["agentid"] == str(AGENT_ID) else outcome(301002)

    async def _file(self, request):
        return self.media.get(request.query["media_id"], outcome(40007))

    async def _upload(self, request):
        kind, part = request.query["type"], (await request.post())["media"]
        with part.file as file:
            data = file.read()
        self.file_names.append(part.filename)
        return outcome(media_id=self.keep(data, kind)) if data.startswith(MAGIC[kind]) else outcome(40005)

    async def _send(self, request):
        body, refused = await request.json(), self.next_refusal()
        kind, content = body["msgtype"], body[body["msgtype"]]
        self.kinds.append(kind)
        self.require(body["agentid"] == AGENT_ID, "the wrong agent")
        self.require(body["touser"] != "@all" and "|" not in body["touser"], "a message to many")
        if refused == "rate":
            return outcome(45009)
        if refused or body["touser"] != self.user:
            return outcome(invaliduser=body["touser"].lower())
        if kind == "template_card":
            self.buttons |= buttons_on(content, self.user)
        elif kind in MAGIC:
            self.require(content["media_id"].startswith(kind), f"{content} was sent as {kind}")
            self.sent.append(Sent(self.user, file=self.media[content["media_id"]]))
        else:
            self.require(not LIVE_MARKUP.search(content["content"]), f"live markup: {content}")
            self.sent.append(Sent(self.user, content["content"].encode()[:2048].decode(errors="ignore")))
        return outcome(msgid=self.new_id("sent"))


STAND_INS = [WeComRobot, WeComApp]
