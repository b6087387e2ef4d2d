"""The Telegram Bot API, for a bot that polls and for one with a webhook."""

import asyncio
import itertools
import json
import re
from contextlib import suppress
from typing import ClassVar
from xml.etree import ElementTree

from aiohttp import web

from tests.support.channels.contract import Platform, Sent
from yizhan.core.channel import Callback

TOKEN = "123456:AAE-stand_in"
BOT = {"id": 123456, "is_bot": True, "first_name": "Demo", "username": "Demo_bot"}
TAGS = {"b", "i", "s", "a", "code", "pre", "blockquote"}
UPLOADS = {f"send{field.title()}": field for field in ("photo", "sticker", "voice", "video", "document")}


class ApiError(Exception):
    def __init__(self, code, description, **parameters):
        self.body = {"ok": False, "error_code": code, "description": description, "parameters": parameters}


def units(text):
    return len(text.encode("utf-16-le")) // 2


class TelegramPolling(Platform):
    name = "telegram"
    lacks = frozenset({"token", "callbacks"})
    quick: ClassVar = {
        "yizhan.channels.telegram.channel.POLL_SECONDS": 0.2,
        "yizhan.channels.telegram.channel.POLL_GRACE_SECONDS": 0.4,
    }
    wrong_credentials: ClassVar = {"token": "123456:revoked"}
    media_in = ("image", "sticker", "voice", "video", "file")
    user, group = "5550001", "-4001"

    def __init__(self, around):
        super().__init__(around)
        self.update_ids, self.message_ids = itertools.count(900_001), itertools.count(1)
        self.pending, self.files, self.calls, self.moved = [], {}, [], {}
        self.webhook, self.allowed_updates = None, ()
        self.members = []
        """The people in the group. None makes asking about them fail."""
        self.errors = {}
        """Method to the error that its next call gets."""
        self._arrived, self._poll, self._muted = asyncio.Event(), None, None

    @property
    def unacknowledged(self):
        return len(self.pending)

    async def start(self):
        app = web.Application()
        app.router.add_post("/bot{token}/{method}", self._call)
        app.router.add_get(f"/file/bot{TOKEN}/files/{{id}}", self._file)
        return {"type": "telegram", "token": TOKEN, "base_url": await self.serve(app)}

    def message(self, *, group=False, **fields):
        chat = {"id": int(self.group), "type": "group", "title": "Ops"}
        return {
            "message_id": next(self.message_ids),
            "date": int(self.around.clock.now()),
            "from": {"id": int(self.user), "is_bot": False, "first_name": "Li"},
            "chat": chat if group else {"id": int(self.user), "type": "private"},
        } | fields

    async def push(self, message, kind="message"):
        self.latest = {"update_id": next(self.update_ids), kind: message}
        await self.redeliver()

    async def redeliver(self):
        if self.latest not in self.pending:
            self.pending.append(self.latest)
        self._arrived.set()

    async def say(self, text, *, group=False, mention=False):
        entities = [{"type": "mention", "offset": units(text) + 1, "length": 9}] if mention else []
        await self.push(self.message(group=group, text=f"{text} @demo_bot" if mention else text, entities=entities))

    async def say_unknown(self):
        await self.push(self.message(hologram={"id": 1}))

    async def say_file(self, kind, data):
        file = {"file_id": f"f{len(self.files)}", "file_unique_id": "u"}
        file |= {} if kind in ("voice", "file") else {"width": 800, "height": 600}
        file |= {"type": "regular", "is_animated": False, "is_video": False} if kind == "sticker" else {}
        file |= {"duration": 3} if kind in ("voice", "video") else {}
        self.files[file["file_id"]] = data
        photo = {"photo": [file | {"file_id": "thumbnail", "width": 90}, file]}
        await self.push(self.message(**photo if kind == "image" else {kind.replace("file", "document"): file}))

    async def press(self, label):
        message, data = self.buttons[label]
        query = {"id": str(next(self.update_ids)), "from": self.message()["from"], "chat_instance": "1"}
        if "callback_query" in self.allowed_updates:
            await self.push(query | {"message": message, "data": data}, "callback_query")

    async def drop_link(self):
        self._poll.transport.abort()

    async def go_silent(self):
        self._muted = self._poll

    async def _file(self, request):
        return web.Response(body=self.files[request.match_info["id"]])

    async def _call(self, request):
        method = request.match_info["method"]
        params = await request.json() if request.content_type == "application/json" else dict(await request.post())
        self.calls.append((method, params))
        self.allowed_updates = params.get("allowed_updates", self.allowed_updates)
        try:
            if request.match_info["token"] != TOKEN:
                raise ApiError(401, "Unauthorized")
            if method in self.errors:
                raise self.errors.pop(method)
            result = await self._updates(request, params) if method == "getUpdates" else self._answer(method, params)
        except ApiError as error:
            return web.json_response(error.body, status=error.body["error_code"])
        return web.json_response({"ok": True, "result": result})

    async def _updates(self, request, params):
        if self.webhook:
            raise ApiError(409, "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook")
        self.pending = [update for update in self.pending if update["update_id"] >= params.get("offset", 0)]
        if params["timeout"] and not self.pending:
            self.links_opened += self._poll is None or self._poll.protocol is not request.protocol
            self.links, self._poll = self.links + 1, request
            self._arrived.clear()
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._arrived.wait(), params["timeout"])
                if self._muted is request:
                    await asyncio.Event().wait()
            finally:
                self.links -= 1
        return [update for update in self.pending if update["update_id"] >= params.get("offset", 0)][:100]

    def _answer(self, method, params):
        if method == "sendMessage" or method in UPLOADS:
            return self._send(method, params)
        if method in ("getChatMemberCount", "getChatMember"):
            return self._member(method, params)
        if method == "getFile":
            return {"file_path": f"files/{params['file_id']}"}
        if method in ("setWebhook", "deleteWebhook"):
            self.webhook = params if method == "setWebhook" else None
            if params.get("drop_pending_updates") or not re.fullmatch(r"[\w-]{1,256}", params.get("secret_token", "-")):
                self.violations.append(f"{method} {params}")
        elif method == "sendMessageDraft":
            self._check_text(params)
            if not params["draft_id"] or str(params["chat_id"]) != self.user:
                self.violations.append(f"draft {params}")
        elif method not in ("getMe", "sendChatAction", "answerCallbackQuery", "editMessageReplyMarkup"):
            raise ApiError(404, "Not Found")
        return BOT if method == "getMe" else True

    def _member(self, method, params):
        if self.members is None or str(params["chat_id"]) != self.group:
            raise ApiError(400, "Bad Request: chat not found")
        if method == "getChatMemberCount":
            return len(self.members) + 1
        user = params["user_id"]
        if not isinstance(user, int):
            self.violations.append(f"user_id {user!r}")
        if str(user) in self.members:
            return {"user": {"id": user}} | (
                {"status": "member"} if user % 2 else {"status": "restricted", "is_member": True}
            )
        if user % 3 == 0:
            raise ApiError(400, "Bad Request: PARTICIPANT_ID_INVALID")
        return {"user": {"id": user}} | (
            {"status": "left"} if user % 2 else {"status": "restricted", "is_member": False}
        )

    def _send(self, method, params):
        chat = str(params["chat_id"])
        if chat in self.moved:
            raise ApiError(400, "Bad Request: group chat was upgraded", migrate_to_chat_id=self.moved[chat])
        match self.next_refusal():
            case "rate":
                raise ApiError(429, "Too Many Requests: retry after 7", retry_after=7)
            case "error":
                raise ApiError(403, "Forbidden: bot was blocked by the user")
        if method in UPLOADS:
            with params[UPLOADS[method]].file as upload:
                self.sent.append(Sent(chat, file=upload.read()))
        else:
            self._check_text(params)
            self.sent.append(Sent(chat, params["text"]))
        message = self.message(group=chat == self.group, **{"from": BOT})
        for row in params.get("reply_markup", {}).get("inline_keyboard", ()):
            if not all(0 < len(button["callback_data"].encode()) <= 64 for button in row):
                raise ApiError(400, "Bad Request: BUTTON_DATA_INVALID")
            self.buttons |= {button["text"]: (message, button["callback_data"]) for button in row}
        return message

    def _check_text(self, params):
        root = ElementTree.Element("text")
        root.text = params["text"]
        if params.get("parse_mode") == "HTML":
            try:
                root = ElementTree.fromstring(f"<text>{params['text']}</text>")
            except ElementTree.ParseError as error:
                self.violations.append(f"broken HTML: {error}")
        if not 0 < units("".join(root.itertext()).strip()) <= 4096:
            raise ApiError(400, "Bad Request: message is too long or empty")
        for element in root.iterfind(".//*"):
            if element.tag not in TAGS or element.get("href", "").startswith("tg:"):
                self.violations.append(f"live markup: {element.tag} {element.attrib}")
            if element.tag in ("code", "pre"):
                element.text = " "
        self.violations += re.findall(r"(?<![\w/])@\w+", "".join(root.itertext()))


class TelegramWebhook(TelegramPolling):
    name = "telegram-webhook"
    # No time is signed, so a replay is only a redelivery.
    lacks = frozenset({"token", "link", "replay"})

    async def start(self):
        return await super().start() | {"webhook_url": "https://bot.example.com/hooks/it"}

    async def redeliver(self):
        await super().redeliver()
        self.spawn(self._deliver(self.latest))

    async def forge(self, text):
        update = {"update_id": 1, "message": self.message(text=text)}
        return [await self._post(update, secret) for secret in (None, "", "guess", TOKEN)]

    async def _deliver(self, update):
        if await self._post(update, self.webhook["secret_token"]) == 200 and update in self.pending:
            self.pending.remove(update)

    async def _post(self, update, secret):
        headers = {} if secret is None else {"x-telegram-bot-api-secret-token": secret}
        return (await self.around.hook(Callback("POST", "", {}, headers, json.dumps(update).encode()))).status


STAND_INS = [TelegramPolling, TelegramWebhook]
