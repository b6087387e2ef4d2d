"""A Matrix homeserver's client-server API, for rooms that are not encrypted."""

import asyncio
import itertools
import json
import re
from contextlib import suppress
from typing import ClassVar

from aiohttp import web

from tests.support.channels.contract import Platform, Sent

BOT, PASSWORD, DIRECT = "@bot:example.com", "bot-password", "!direct:example.com"
PILL = f'<a href="https://matrix.to/#/{BOT}">Help Desk</a>'
FILES = {"image": "m.image", "sticker": "m.sticker", "voice": "m.audio", "video": "m.video", "file": "m.file"}


def refusal(status, code, **more):
    kind = {401: web.HTTPUnauthorized, 403: web.HTTPForbidden, 429: web.HTTPTooManyRequests}[status]
    return kind(text=json.dumps({"errcode": code, "error": code, **more}), content_type="application/json")


def state(kind, key="", **content):
    return {"type": f"m.room.{kind}", "state_key": key, "content": content}


class MatrixServer(Platform):
    name = "matrix"
    lacks = frozenset({"callbacks"})
    quick: ClassVar = {
        "yizhan.channels.matrix.sync.POLL_SECONDS": 0.2,
        "yizhan.channels.matrix.sync.POLL_GRACE_SECONDS": 0.4,
    }
    wrong_credentials: ClassVar = {"password": "wrong"}
    media_in = tuple(FILES)
    user, group = "@li:example.com", "!ops:example.com"

    def __init__(self, around):
        super().__init__(around)
        self.members = [self.user]
        """The people in the group. None makes asking about them fail."""
        self.state = {DIRECT: [state("member", self.user, membership="join")], self.group: [state("name", name="Ops")]}
        self.stream, self.files, self.tokens, self.device_keys, self.transactions = [], {}, {}, {}, {}
        self.contents = []
        """Each room and content that the bot has sent."""
        self._ids, self._confirmed = itertools.count(1), 0
        self._arrived, self._poll, self._muted = asyncio.Event(), None, None

    @property
    def unacknowledged(self):
        return len(self.stream) - self._confirmed

    async def start(self):
        app = web.Application()
        app.router.add_post("/_matrix/client/v3/login", self._login)
        app.router.add_route("*", "/_matrix/{area:client/v3|client/v1|media/v3}/{path:.*}", self._call)
        return {"type": "matrix", "homeserver": await self.serve(app), "user": BOT, "password": PASSWORD}

    async def push(self, content, *, room=DIRECT, kind="m.room.message", **fields):
        at = int(self.around.clock.now() * 1000)
        event = {"event_id": f"${next(self._ids)}", "type": kind, "sender": self.user, "origin_server_ts": at}
        self.stream.append((room, event | {"content": content} | fields))
        self._arrived.set()

    async def say(self, text, *, group=False, mention=False):
        content = {"msgtype": "m.text", "body": text, "m.mentions": {}}
        if mention:
            content |= {"body": f"Help Desk: {text}", "m.mentions": {"user_ids": [BOT]}}
            content |= {"format": "org.matrix.custom.html", "formatted_body": f"{PILL}: {text}"}
        await self.push(content, room=self.group if group else DIRECT)

    async def say_file(self, kind, data):
        content = {"body": "file.bin", "url": self._store(data)}
        if kind == "sticker":
            await self.push(content, kind="m.sticker")
        else:
            await self.push(content | {"msgtype": FILES[kind]})

    async def say_unknown(self):
        await self.push({"msgtype": "org.example.hologram", "body": "hologram"})

    async def redeliver(self):
        self.stream.append(self.stream[-1])
        self._arrived.set()

    async def drop_link(self):
        self._poll.transport.abort()

    async def go_silent(self):
        self._muted = self._poll

    async def expire_token(self):
        self.tokens.clear()

    def _store(self, data):
        self.files[name := f"file{len(self.files)}"] = data
        return f"mxc://example.com/{name}"

    async def _login(self, request):
        given = await request.json()
        if (given["identifier"]["user"], given["password"]) != (BOT, PASSWORD):
            raise refusal(403, "M_FORBIDDEN")
        token, device = f"syt_token_{next(self._ids)}", given.get("device_id") or f"DEVICE{next(self._ids)}"
        self.tokens[token] = device
        return web.json_response({"user_id": BOT, "access_token": token, "device_id": device})

    async def _call(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if token not in self.tokens:
            raise refusal(401, "M_UNKNOWN_TOKEN", soft_logout=False)
        match request.match_info["path"].split("/"):
            case ["sync"]:
                answer = await self._sync(request)
            case ["upload"]:
                answer = {"content_uri": self._store(await request.read())}
            case ["media", "download", "example.com", name]:
                return web.Response(body=self.files[name])
            case ["rooms", room, *rest]:
                answer = self._in_room(room, rest, await request.json() if request.body_exists else None)
            case other:
                answer = self._account(other, token, await request.json() if request.body_exists else None)
        return web.json_response(answer)

    def _account(self, path, token, given):
        match path:
            case ["logout"]:
                del self.tokens[token]
            case ["createRoom"]:
                room = f"!{next(self._ids)}:example.com"
                self.state[room] = [state("member", user, membership="invite") for user in given["invite"]]
                return {"room_id": room}
            case ["keys", "upload"] if "device_keys" in given:
                self.device_keys[self.tokens[token]] = given["device_keys"]
            case ["keys", "query"]:
                return {"device_keys": {user: self.device_keys if user == BOT else {} for user in given["device_keys"]}}
            case ["keys", *_] | ["account", "whoami"]:
                pass
            case _:
                self.violations.append(f"no such path: {path}")
        return {}

    def _in_room(self, room, path, given):
        if room not in self.state or (room == self.group and self.members is None):
            raise refusal(403, "M_FORBIDDEN")
        match path:
            case ["state"]:
                joined = [BOT, *self.members] if room == self.group else [BOT]
                return [*(state("member", user, membership="join") for user in joined), *self.state[room]]
            case ["event", wanted]:
                return next(event for _, event in self.stream if event["event_id"] == wanted)
            case ["send", "m.room.message", transaction]:
                if transaction not in self.transactions:
                    self._send(room, given)
                return {"event_id": self.transactions.setdefault(transaction, f"${next(self._ids)}")}
            case ["typing", _]:
                return {}
        return self.violations.append(f"no such path: {path}")

    def _send(self, room, content):
        match self.next_refusal():
            case "rate":
                raise refusal(429, "M_LIMIT_EXCEEDED", retry_after_ms=7000)
            case "error":
                raise refusal(403, "M_FORBIDDEN")
        if len(json.dumps(content, ensure_ascii=False).encode()) > 64_000 or content.get("m.mentions") != {}:
            self.violations.append(f"too large, or it may notify: {content.keys()}")
        self.violations += re.findall(
            r'<(?:img|at|think)\b|<a href="(?!http|mailto)', content.get("formatted_body", "")
        )
        self.contents.append((room, content))
        chat = room if room == self.group else self.state[room][0]["state_key"]
        file = self.files[content["url"].rpartition("/")[2]] if "url" in content else None
        self.sent.append(Sent(chat, "" if file else content["body"], file))

    async def _sync(self, request):
        self._confirmed = since = int(request.query.get("since", 0))
        if (seconds := int(request.query["timeout"]) / 1000) and since == len(self.stream):
            self.links_opened += self._poll is None or self._poll.protocol is not request.protocol
            self.links, self._poll = self.links + 1, request
            self._arrived.clear()
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._arrived.wait(), seconds)
                if self._muted is request:
                    await asyncio.Event().wait()
            finally:
                self.links -= 1
        rooms = {}
        for room, event in self.stream[since:]:
            rooms.setdefault(room, {"timeline": {"events": []}})["timeline"]["events"].append(event)
        keys = {"signed_curve25519": 50}
        return {"next_batch": str(len(self.stream)), "rooms": {"join": rooms}, "device_one_time_keys_count": keys}


STAND_INS = [MatrixServer]
