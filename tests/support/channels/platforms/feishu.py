"""Feishu's open API and CardKit, with events by long connection or by signed, encrypted callback."""

import asyncio
import base64
import hashlib
import json
import os
import re

from aiohttp import web

from tests.support.channels.contract import Sent
from tests.support.channels.platforms.pushing import TOKEN_SECONDS, Pushing, encrypt_cbc
from yizhan.channels.feishu import frames
from yizhan.core.channel import Callback

APP_ID, APP_SECRET, BOT = "cli_demo", "feishu-secret", "ou_bot"
ENCRYPT_KEY, VERIFICATION_TOKEN = "encrypt-key", "verification-token"
SERVICE = 33554678
DIRECT_CHAT = "oc_direct"
TABLE_RULE = re.compile(r"^\|( *:?-+:? *\|)+$", re.MULTILINE)
LIVE_MENTION = re.compile(r"<at\b|@_all")


def answer(code=0, status=None, **more):
    body = {"code": code, "msg": "refused" if code else "success", **more}
    return web.json_response(body, status=status or (400 if code else 200))


def markdown_of(card):
    return "\n".join(element["content"] for element in card["body"]["elements"] if element["tag"] == "markdown")


class Feishu(Pushing):
    wrong_credentials = {"app_secret": "wrong"}  # noqa: RUF012
    media_in = ("image", "voice", "video", "file")
    user = "ou_li"
    group = "oc_ops"

    def __init__(self, around):
        super().__init__(around)
        self.most_tables = 3
        self.most_members_shown = None
        self.members = []
        """The people in the group. None makes asking about them fail."""
        self.lookups_hang = False
        self.messages = {}
        """Everyone's, by id. Ours have `sent`, `uuid`, `parent` and `in_thread` too."""
        self.cards = {}
        self._waiting = set()

    @property
    def unacknowledged(self):
        return len(self._waiting)

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_post("/open-apis/auth/v3/tenant_access_token/internal", self._token)
        app.router.add_post("/callback/ws/endpoint", self._endpoint)
        app.router.add_get("/ws/v2", self._connect)
        for method, path, handler in [
            ("GET", "bot/v3/info", self._bot),
            ("GET", "im/v1/chats/{id}/members", self._members),
            ("POST", "im/v1/messages", self._send),
            ("POST", "im/v1/messages/{id}/reply", self._reply),
            ("GET", "im/v1/messages/{id}", self._look_up),
            ("DELETE", "im/v1/messages/{id}", self._delete),
            ("GET", "im/v1/messages/{id}/resources/{key}", self._resource),
            ("POST", "im/v1/{kind:image|file}s", self._upload),
            ("POST", "cardkit/v1/cards", self._new_card),
            ("PUT", "cardkit/v1/cards/{id}", self._update_card),
            ("PUT", "cardkit/v1/cards/{id}/elements/{element}/content", self._update_card),
        ]:
            app.router.add_route(method, f"/open-apis/{path}", self._authorised(handler))
        self.url = await self.serve(app)
        return {"type": "feishu", "app_id": APP_ID, "app_secret": APP_SECRET, "base_url": self.url}

    async def say(self, text, *, group=False, mention=False):
        mentions = [{"key": "@_user_1", "id": {"open_id": BOT}, "name": "Yizhan"}] if mention else None
        await self.post("text", {"text": f"@_user_1 {text}" if mention else text}, group=group, mentions=mentions)

    async def say_unknown(self):
        await self.post("share_chat", {"chat_id": "oc_1"})

    async def say_file(self, kind, data):
        field = "image" if kind == "image" else "file"
        await self.post({"voice": "audio", "video": "media"}.get(kind, kind), {f"{field}_key": self.keep(data, field)})

    async def post(self, message_type, content, **fields):
        self._latest = self.received(message_type, content, **fields)
        await self.redeliver()

    async def redeliver(self):
        await self.deliver(self.envelope("im.message.receive_v1", self._latest))

    async def press(self, label):
        message_id, value = self.buttons[label]
        place = {"open_message_id": message_id, "open_chat_id": self.messages[message_id]["chat_id"]}
        event = {"operator": {"open_id": self.user}, "action": {"tag": "button", "value": value}, "context": place}
        await self.deliver(self.envelope("card.action.trigger", event))

    async def recall(self, message_id):
        event = {"message_id": message_id, "chat_id": self.messages.pop(message_id)["chat_id"]}
        await self.deliver(self.envelope("im.message.recalled_v1", event | {"recall_type": "message_owner"}))

    def received(self, message_type, content, *, group=False, sender_type="user", **fields):
        message = {
            "message_id": self.new_id("om_"),
            "chat_id": self.group if group else DIRECT_CHAT,
            "chat_type": "group" if group else "p2p",
            "message_type": message_type,
            "create_time": str(int(self.now() * 1000)),
            "content": json.dumps(content),
            **{name: value for name, value in fields.items() if value},
        }
        self.messages[message["message_id"]] = message
        return {"sender": {"sender_id": {"open_id": self.user}, "sender_type": sender_type}, "message": message}

    def envelope(self, event_type, event, token=VERIFICATION_TOKEN):
        header = {"event_id": self.new_id("e"), "event_type": event_type, "token": token, "app_id": APP_ID}
        return {"schema": "2.0", "header": header, "event": event}

    async def deliver(self, envelope):
        raise NotImplementedError

    async def _connect(self, request):
        raise web.HTTPForbidden

    async def _token(self, request):
        if await request.json() != {"app_id": APP_ID, "app_secret": APP_SECRET}:
            return answer(10014, status=200)
        return answer(tenant_access_token=self.issue_token(), expire=TOKEN_SECONDS)

    async def _endpoint(self, request):
        if await request.json() != {"AppID": APP_ID, "AppSecret": APP_SECRET}:
            return answer(1000040345, status=200)
        url = f"{self.url.replace('http', 'ws')}/ws/v2?device_id=7&service_id={SERVICE}"
        return answer(data={"URL": url, "ClientConfig": {"PingInterval": 120}})

    def _authorised(self, handler):
        async def checked(request):
            if not self.is_valid(request.headers.get("Authorization", "").removeprefix("Bearer ")):
                return answer(99991663)
            return await handler(request)

        return checked

    async def _bot(self, request):
        return answer(bot={"open_id": BOT, "app_name": "Yizhan"})

    async def _members(self, request):
        if self.members is None or request.match_info["id"] != self.group:
            return answer(99991672)
        size, start = int(request.query.get("page_size", 20)), int(request.query.get("page_token", 0))
        self.require(size <= 100 and request.query["member_id_type"] == "open_id", "a bad request for members")
        shown = self.members[: self.most_members_shown]
        items = [{"member_id_type": "open_id", "member_id": user} for user in shown[start : start + size]]
        more = start + size < len(shown)
        page = {"items": items, "has_more": more, "page_token": str(start + size) * more}
        return answer(data=page | {"member_total": len(self.members)})

    async def _send(self, request):
        chats = {("open_id", self.user): DIRECT_CHAT, ("chat_id", self.group): self.group}
        chat = chats.get((request.query["receive_id_type"], (await request.json())["receive_id"]))
        return await self._take(request, chat) if chat else answer(230001)

    async def _reply(self, request):
        parent = self.messages.get(request.match_info["id"])
        return await self._take(request, parent["chat_id"], parent["message_id"]) if parent else answer(230011)

    async def _take(self, request, chat, parent=None):
        body = await request.json()
        self.require(0 < len(body["uuid"]) <= 50, "a bad uuid")
        for message in self.messages.values():
            if message.get("uuid") == body["uuid"] and self.now() < message["at"] + 3600:
                return answer(data={"message_id": message["message_id"]})
        if refused := self.next_refusal():
            if isinstance(refused, web.Response):
                return refused
            return answer(230020) if refused == "rate" else answer(230028, status=200)
        if len(await request.read()) > (150_000 if body["msg_type"] == "text" else 30_000):
            return answer(230025)
        message_id, content = self.new_id("om_"), json.loads(body["content"])
        sent = self._shown(self.group if chat == self.group else self.user, body["msg_type"], content, message_id)
        if sent is None:
            return answer(230099)
        self.sent.append(sent)
        self.messages[message_id] = {
            "message_id": message_id,
            "chat_id": chat,
            "message_type": body["msg_type"],
            "content": body["content"],
            "at": self.now(),
            "sent": sent,
            "uuid": body["uuid"],
            "parent": parent,
            "in_thread": body.get("reply_in_thread", False),
        }
        return answer(data={"message_id": message_id})

    def _shown(self, chat, message_type, content, message_id):
        if message_type == "text":
            self.require(not LIVE_MENTION.search(content["text"]), f"a live mention: {content}")
            return Sent(chat, content["text"])
        if message_type != "interactive":
            key = content["image_key" if message_type == "image" else "file_key"]
            uploaded_as = {"image": "message", "audio": "opus", "media": "mp4", "file": "stream"}[message_type]
            self.require(key.startswith(uploaded_as), f"{key} was sent as {message_type}")
            return Sent(chat, file=self.media[key])
        if content.get("type") == "card":
            entity = self.cards[content["data"]["card_id"]]
            self.require("message" not in entity, "a card was sent twice")
            entity["message"], content = message_id, entity["card"]
        self._note_buttons(content, message_id)
        return Sent(chat, markdown_of(content)) if self._is_good(content) else None

    def _note_buttons(self, card, message_id):
        for column in (each for element in card["body"]["elements"] for each in element.get("columns", ())):
            [button] = column["elements"]
            [behavior] = button["behaviors"]
            self.require((button["tag"], behavior["type"]) == ("button", "callback"), f"not a button: {button}")
            self.buttons[button["text"]["content"]] = message_id, behavior["value"]

    def _is_good(self, card):
        self.require(not LIVE_MENTION.search(str(card)), f"a live mention: {card}")
        return card["schema"] == "2.0" and len(TABLE_RULE.findall(markdown_of(card))) <= self.most_tables

    def _position(self, message):
        return next(index for index, sent in enumerate(self.sent) if sent is message["sent"])

    async def _look_up(self, request):
        if self.lookups_hang:
            await asyncio.Event().wait()
        if not (message := self.messages.get(request.match_info["id"])):
            return answer(230011)
        sender = {"id": APP_ID, "sender_type": "app"} if "sent" in message else {"id": self.user, "sender_type": "user"}
        item = {"msg_type": message["message_type"], "sender": sender, "body": {"content": message["content"]}}
        return answer(data={"items": [item]})

    async def _delete(self, request):
        if not (message := self.messages.pop(request.match_info["id"], None)):
            return answer(230011)
        del self.sent[self._position(message)]
        return answer()

    async def _resource(self, request):
        key, message = request.match_info["key"], self.messages.get(request.match_info["id"], {})
        if f'"{key}"' not in message.get("content", "") or not key.startswith(request.query["type"]):
            return answer(234003)
        return web.Response(body=self.media[key])

    async def _upload(self, request):
        kind, form = request.match_info["kind"], await request.post()
        self.require(kind == "image" or form["file_name"], "a file has no name")
        with form[kind].file as file:
            return answer(data={f"{kind}_key": self.keep(file.read(), form[f"{kind}_type"])})

    async def _new_card(self, request):
        card = json.loads((await request.json())["data"])
        if not self._is_good(card):
            return answer(11310)
        card_id = self.new_id("card")
        self.cards[card_id] = {"card": card, "sequence": 0, "made": self.now()}
        return answer(data={"card_id": card_id})

    async def _update_card(self, request):
        entity, body = self.cards[request.match_info["id"]], await request.json()
        self.require(body["sequence"] > entity["sequence"], "a card's sequence did not rise")
        entity["sequence"] = body["sequence"]
        if element := request.match_info.get("element"):
            card = json.loads(json.dumps(entity["card"]))
            if not card["config"]["streaming_mode"] or self.now() > entity["made"] + 600:
                return answer(300309)
            [written] = [each for each in card["body"]["elements"] if each["element_id"] == element]
            written["content"] = body["content"]
        else:
            card = json.loads(body["card"]["data"])
        if not self._is_good(card):
            return answer(11310)
        entity["card"] = card
        if message := self.messages.get(entity.get("message")):
            self._note_buttons(card, message["message_id"])
            position = self._position(message)
            message["sent"] = self.sent[position] = Sent(message["sent"].chat, markdown_of(card))
        return answer()


class FeishuSocket(Feishu):
    name = "feishu-socket"
    lacks = frozenset({"callbacks", "replay"})
    quick = {"yizhan.channels.feishu.long_connection.PING_SECONDS": 0.2}  # noqa: RUF012
    frame_bytes = 300
    """Small enough that every event is cut up."""

    def __init__(self, around):
        super().__init__(around)
        self.pushed, self.heard = [], []

    async def deliver(self, envelope):
        payload, event_id = json.dumps(envelope).encode(), envelope["header"]["event_id"]
        parts = [payload[start : start + self.frame_bytes] for start in range(0, len(payload), self.frame_bytes)]
        subject = envelope["event"].get("message", {}).get("message_id", event_id)
        self._waiting.add(subject)
        socket = await self.live_socket()
        for seq, part in reversed(list(enumerate(parts))):
            headers = {"type": "event", "message_id": event_id, "trace_id": subject, "sum": len(parts), "seq": seq}
            headers = {name: str(value) for name, value in headers.items()}
            frame = frames.Frame(frames.DATA, SERVICE, headers, part, 2**40, 2**63 + 5, ((9, b"log"),))
            self.pushed.append(frames.encode(frame))
            await socket.send_bytes(self.pushed[-1])

    async def _connect(self, request):
        return await self.hold(request, self._on_frame)

    async def _on_frame(self, socket, data):
        self.heard.append(data)
        frame = frames.decode(data)
        self.require(frame.service == SERVICE, "the wrong service")
        if frame.method == frames.CONTROL:
            self.require(frame.headers == {"type": "ping"}, "an unknown control frame")
            await socket.send_bytes(frames.encode(frames.Frame(frames.CONTROL, SERVICE, {"type": "pong"})))
        elif json.loads(frame.payload) == {"code": 200} and frame.headers["biz_rt"].isdecimal():
            self._waiting.discard(frame.headers["trace_id"])


class FeishuWebhook(Feishu):
    name = "feishu-webhook"
    lacks = frozenset({"link", "silence"})

    async def start(self):
        keys = {"encrypt_key": ENCRYPT_KEY, "verification_token": VERIFICATION_TOKEN}
        return await super().start() | {"mode": "webhook", **keys}

    def request(self, envelope, *, encrypted_with=ENCRYPT_KEY, signed_with=ENCRYPT_KEY, age=0):
        body, iv = json.dumps(envelope).encode(), os.urandom(16)
        if encrypted_with:
            encrypted = encrypt_cbc(body, key=hashlib.sha256(encrypted_with.encode()).digest(), iv=iv, padded_to=16)
            body = json.dumps({"encrypt": base64.b64encode(iv + encrypted).decode()}).encode()
        timestamp, nonce = str(int(self.now() - age)), self.new_id("nonce")
        proof = {
            "x-lark-request-timestamp": timestamp,
            "x-lark-request-nonce": nonce,
            "x-lark-signature": hashlib.sha256(f"{timestamp}{nonce}{signed_with}".encode() + body).hexdigest(),
        }
        return Callback("POST", "", {}, proof if signed_with else {}, body)

    async def deliver(self, envelope):
        subject = envelope["event"].get("message", {}).get("message_id", envelope["header"]["event_id"])

        async def push():
            if (await self.around.hook(self.request(envelope))).status == 200:
                self._waiting.discard(subject)

        self._waiting.add(subject)
        self.spawn(push())

    async def forge(self, text):
        event = self.received("text", {"text": text})
        good, other = (self.envelope("im.message.receive_v1", event, token) for token in (VERIFICATION_TOKEN, "other"))
        requests = [
            self.request(good, signed_with=None),
            self.request(good, signed_with="guess"),
            self.request(good, encrypted_with=None, signed_with=None),
            self.request(good, encrypted_with="guess", signed_with="guess"),
            self.request(other),
            Callback("POST", "", {}, self.request(other).headers, self.request(good).body),
            Callback("POST", "", {}, {"x-lark-signature": "签名"}, b"\xff["),
        ]
        return [(await self.around.hook(request)).status for request in requests]

    async def replay(self, text):
        envelope = self.envelope("im.message.receive_v1", self.received("text", {"text": text}))
        return (await self.around.hook(self.request(envelope, age=86400))).status


STAND_INS = [FeishuSocket, FeishuWebhook]
