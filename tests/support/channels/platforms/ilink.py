"""Tencent's iLink bot API: login by QR code, long polling, the send window and the encrypted CDN."""

import asyncio
import base64
import hashlib
import re
from contextlib import suppress

from aiohttp import web
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from tests.support.channels.contract import Platform, Sent

DAY = 86400
ITEMS = {"image": 2, "voice": 3, "file": 4, "video": 5}


def seal(data, key):
    padder = PKCS7(128).padder()
    return Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(padder.update(data) + padder.finalize())


def unseal(sealed, key):
    unpadder = PKCS7(128).unpadder()
    return unpadder.update(Cipher(algorithms.AES(key), modes.ECB()).decryptor().update(sealed)) + unpadder.finalize()


class ILink(Platform):
    name = "ilink"
    lacks = frozenset({"groups", "unaddressed", "token", "callbacks", "replay"})
    quick = {  # noqa: RUF012
        "yizhan.channels.ilink.channel.GRACE": 0.2,
        "yizhan.channels.ilink.channel.IDLE_PAUSE": 0,
        "yizhan.channels.ilink.login.PAUSE": 0,
    }
    wrong_credentials = {"token": "wrong-token"}  # noqa: RUF012
    media_in = ("image", "voice", "file", "video")
    user = "o9demo@im.wechat"
    hold = 0.15

    def __init__(self, around):
        super().__init__(around)
        self.token = "bot-token-1"
        self.messages, self.acknowledged, self.again = [], 0, []
        self.context, self.last_heard, self.allowance = None, None, 0
        self.takes_bare_sends = False
        """Whether a send with no context token gets through a window that has shut."""
        self.attempts, self.typing, self.stale_polls = [], 0, 0
        self.scan = ["wait", "scaned", "confirmed"]
        """The statuses that a login goes through."""
        self.cdn, self.uploads, self.polls = {}, {}, set()
        self.silent, self.traffic = set(), []
        self.arrival = asyncio.Event()

    @property
    def links(self):
        return len(self.polls)

    @property
    def unacknowledged(self):
        return len(self.messages) - self.acknowledged

    async def start(self):
        app = web.Application()
        app.router.add_post("/ilink/bot/get_bot_qrcode", self._qrcode)
        app.router.add_get("/ilink/bot/get_qrcode_status", self._qrcode_status)
        app.router.add_post("/ilink/bot/{name}", self._call)
        app.router.add_get("/c2c/download", self._download)
        app.router.add_post("/c2c/upload", self._upload)
        self.url = await self.serve(app)
        return {"type": "ilink", "token": self.token, "base_url": self.url, "cdn_url": f"{self.url}/c2c"}

    async def say(self, text, *, group=False, mention=False):
        self.push({"type": 1, "text_item": {"text": text}})

    async def say_unknown(self):
        self.push({"type": 99, "hologram_item": {}})

    async def say_file(self, kind, data):
        key, name = bytes(range(16)), f"in+{len(self.cdn)}="
        self.cdn[name] = seal(data, key)
        # Each kind shows another of the ways in which a key and an address are given.
        details = {
            "image": {"aeskey": key.hex(), "media": {"encrypt_query_param": name, "aes_key": "d3Jvbmc="}},
            "voice": {"text": "see you", "media": {"encrypt_query_param": name, "aes_key": _b64(key.hex().encode())}},
            "file": {"file_name": "a.pdf", "media": {"encrypt_query_param": name, "aes_key": _b64(key)}},
            "video": {"media": {"full_url": f"{self.url}/c2c/download?encrypted_query_param=v", "aes_key": _b64(key)}},
        }[kind]
        self.cdn["v"] = self.cdn[name]
        self.push({"type": ITEMS[kind], f"{kind}_item": details})

    def push(self, item, **fields):
        number, now = len(self.messages) + 1, self.around.clock.now()
        self.context, self.last_heard, self.allowance = f"context-{number}", now, 10
        message = {"message_id": 7400000000000000000 + number, "from_user_id": self.user, "message_type": 1}
        details = {"create_time_ms": int(now * 1000), "context_token": self.context, "item_list": [item]}
        self.messages.append(message | details | fields)
        self.arrival.set()

    async def redeliver(self):
        self.again.append(self.messages[-1])
        self.arrival.set()

    async def drop_link(self):
        for request in list(self.polls):
            request.transport.abort()

    async def go_silent(self):
        self.silent |= {request.transport for request in self.polls}

    async def _qrcode(self, request):
        if request.query.get("bot_type") != "3" or await request.json() != {"local_token_list": []}:
            self.violations.append("a malformed request for a code")
        return web.json_response({"qrcode": "qr1", "qrcode_img_content": "https://example.com/q/qr1"})

    async def _qrcode_status(self, request):
        if self.scan[0] == "need_verifycode" and request.query.get("verify_code") != "42":
            return web.json_response({"status": "need_verifycode"})
        status = self.scan.pop(0)
        if status == "need_verifycode":
            status = "scaned"
        if status != "confirmed":
            return web.json_response({"status": status, "redirect_host": self.url.removeprefix("http://")})
        self.token += "-next"
        login = {"bot_token": self.token, "ilink_bot_id": "bot1@im.bot", "ilink_user_id": self.user}
        return web.json_response({"status": status, "baseurl": self.url, **login})

    async def _call(self, request):
        body, headers = await request.json(), request.headers
        identified = (headers.get("AuthorizationType"), headers.get("iLink-App-Id")) == ("ilink_bot_token", "bot")
        numbered = base64.b64decode(headers.get("X-WECHAT-UIN", "")).isdigit()
        if not (identified and numbered and headers.get("iLink-App-ClientVersion") and body.get("base_info")):
            self.violations.append(f"{request.path} lacks a header or base_info")
        if headers.get("Authorization") != f"Bearer {self.token}":
            self.stale_polls += 1
            return web.json_response({"errcode": -14, "errmsg": "session timeout"})
        answer = await getattr(self, f"_{request.match_info['name']}")(request, body)
        self.traffic.append((request.match_info["name"], body, answer))
        return answer if isinstance(answer, web.Response) else web.json_response(answer)

    async def _getupdates(self, request, body):
        cursor = int(body["get_updates_buf"] or 0)
        self.acknowledged = max(self.acknowledged, cursor)
        self.polls.add(request := _Poll(request.transport))
        self.links_opened += 1
        try:
            if cursor == len(self.messages) and not self.again:
                self.arrival.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.arrival.wait(), self.hold)
            if request.transport in self.silent:
                await asyncio.Event().wait()
        finally:
            self.polls.remove(request)
        messages, self.again = self.again + self.messages[cursor:], []
        return {
            "msgs": messages,
            "get_updates_buf": str(len(self.messages)),
            "longpolling_timeout_ms": self.hold * 1000,
        }

    async def _sendmessage(self, request, body):
        message = body["msg"]
        [item] = message["item_list"]
        if (message["message_type"], message["message_state"]) != (2, 2) or not message["client_id"]:
            self.violations.append("a malformed message")
        self.attempts.append(message.get("context_token"))
        if refusal := self.next_refusal():
            return web.Response(status=429) if refusal == "rate" else {"ret": -1, "errmsg": "refused"}
        is_open = self.last_heard is not None and self.around.clock.now() - self.last_heard < DAY and self.allowance
        if not (is_open and message.get("context_token") == self.context):
            if "context_token" in message or not self.takes_bare_sends:
                return {"ret": -2}
        else:
            self.allowance -= 1
        self.sent.append(self._read(message["to_user_id"], item))
        return {"message_id": 7500000000000000000 + len(self.sent)}

    def _read(self, user, item):
        if item["type"] == 1:
            text = item["text_item"]["text"]
            if len(text.encode("utf-16-le")) > 8000 or re.search(r"!\[", text):
                self.violations.append("text that is too long, or has an image")
            return Sent(user, text)
        kind = next(kind for kind, number in ITEMS.items() if number == item["type"])
        media = item[f"{kind}_item"]["media"]
        key = bytes.fromhex(base64.b64decode(media["aes_key"]).decode())
        return Sent(user, file=unseal(self.cdn[media["encrypt_query_param"]], key))

    async def _getconfig(self, request, body):
        return {"ret": 0, "typing_ticket": "dGlja2V0"} if body["ilink_user_id"] == self.user else {"ret": -2}

    async def _sendtyping(self, request, body):
        self.typing += (body["typing_ticket"], body["status"]) == ("dGlja2V0", 1)
        return {"ret": 0}

    async def _getuploadurl(self, request, body):
        self.uploads[body["filekey"]] = body
        return {"upload_param": "up+="}

    async def _upload(self, request):
        declared, sealed = self.uploads[request.query["filekey"]], await request.read()
        data = unseal(sealed, bytes.fromhex(declared["aeskey"]))
        found = ("up+=", len(sealed), len(data), hashlib.md5(data).hexdigest())
        given = (request.query["encrypted_query_param"], *map(declared.get, ("filesize", "rawsize", "rawfilemd5")))
        if found != given:
            return web.Response(status=400)
        self.cdn[declared["filekey"]] = sealed
        return web.Response(headers={"x-encrypted-param": declared["filekey"]})

    async def _download(self, request):
        sealed = self.cdn.get(request.query["encrypted_query_param"])
        return web.Response(body=sealed, status=200 if sealed else 404)


class _Poll:
    def __init__(self, transport):
        self.transport = transport


def _b64(data):
    return base64.b64encode(data).decode()


STAND_INS = [ILink]
