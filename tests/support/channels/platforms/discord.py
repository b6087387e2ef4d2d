"""Discord's gateway, with sessions that can be resumed, and its HTTP API. discord.py can run against it."""

import json
import re
from datetime import UTC, datetime

from aiohttp import web

from tests.support.channels.contract import Sent, until
from tests.support.channels.platforms.pushing import Pushing

TOKEN = "stand.in.token"
BOT, GUILD, BOT_ROLE, STAFF_ROLE, DIRECT, THREAD, PRIVATE_THREAD = "42", "700", "701", "702", "900", "801", "802"
VIEW_CHANNEL, MESSAGE_CONTENT, CONTENT_SWITCH, MEMBERS_SWITCH = 1 << 10, 1 << 15, 1 << 19, 1 << 15
MEDIA_TYPES = {"image": "image/png", "voice": "audio/ogg", "video": "video/mp4", "file": "application/pdf"}
EDITABLE = {"content", "allowed_mentions", "flags", "components"}
JOINED = "2026-01-01T00:00:00+00:00"


def answer(body, status=200, **headers):
    # With no charset, which discord.py insists on.
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers, content_type="application/json")


def refusal(status, code):
    return answer({"message": f"Refused with {code}", "code": code}, status)


def account(user):
    known = {"id": user, "username": f"user{user}", "discriminator": "0", "avatar": None}
    return known | ({"username": "yizhan", "bot": True} if user == BOT else {"global_name": "Li"})


def member(user, roles):
    return {"user": account(user), "roles": roles, "joined_at": JOINED, "flags": 0, "deaf": False, "mute": False}


def role(role_id, permissions=0, **more):
    known = {"id": role_id, "name": f"role{role_id}", "permissions": str(permissions), "position": 0, "flags": 0}
    return known | {"colors": {"primary_color": 0}} | more


def overwrite(target, *, allow=0, deny=0, of_member=False):
    return {"id": target, "type": int(of_member), "allow": str(allow), "deny": str(deny)}


class Discord(Pushing):
    name = "discord"
    # Events have no acknowledgement: resuming replays those that were not stored.
    lacks = frozenset({"acknowledgement", "token", "callbacks", "replay"})
    quick = {"yizhan.channels.discord.gateway.LONGEST_HEARTBEAT": 0.25}  # noqa: RUF012
    wrong_credentials = {"token": "revoked"}  # noqa: RUF012
    media_in = tuple(MEDIA_TYPES)
    user, group = "51", "800"

    def __init__(self, around):
        super().__init__(around)
        self.flags, self.sessions_left, self.guilds = CONTENT_SWITCH | MEMBERS_SWITCH, 1000, [GUILD]
        self.members = []
        """The people who can view the group. None makes asking about them fail."""
        self.roles = [role(GUILD, VIEW_CHANNEL), role(BOT_ROLE, tags={"bot_id": BOT}), role(STAFF_ROLE)]
        overwrites = [overwrite(GUILD, deny=VIEW_CHANNEL), overwrite(STAFF_ROLE, allow=VIEW_CHANNEL)]
        thread = {"guild_id": GUILD, "parent_id": self.group, "owner_id": self.user, "name": "a thread"}
        text = {"guild_id": GUILD, "name": "ops", "position": 0, "permission_overwrites": overwrites}
        self.places = {
            DIRECT: {"id": DIRECT, "type": 1, "recipients": [account(self.user)]},
            self.group: {"id": self.group, "type": 0, **text},
            THREAD: {"id": THREAD, "type": 11, **thread},
            PRIVATE_THREAD: {"id": PRIVATE_THREAD, "type": 12, **thread},
        }
        self.messages, self.greetings, self.posted, self.acknowledged = {}, [], [], []
        self.close_with = None
        """The code that the next greeting is refused with."""
        self._session, self._events, self._attached = None, [], None
        self._shown, self._nonces, self._interactions, self._last_ms = {}, {}, {}, 0

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_get("/{way:gateway|resume}/", self._connect)
        app.router.add_get("/attachments/{name}", self._file)
        for method, path, handler in [
            ("GET", "users/@me", lambda *_: account(BOT)),
            ("GET", "{prefix:(oauth2/)?}applications/@me", self._application),
            ("GET", "gateway/bot", self._gateway),
            ("GET", "users/@me/guilds", lambda *_: [{"id": each} for each in self.guilds]),
            ("POST", "users/@me/channels", self._open_direct_chat),
            ("GET", "guilds/{id}", lambda *_: self.guild()),
            ("GET", "guilds/{id}/roles", lambda *_: self.roles),
            ("GET", "guilds/{id}/members", self._members),
            ("GET", "guilds/{id}/channels", lambda *_: [self.places[self.group]]),
            ("GET", "guilds/{id}/threads/active", lambda *_: {"threads": [*self.places.values()][2:]}),
            ("GET", "channels/{channel}", lambda request, _: self.places[request.match_info["channel"]]),
            ("GET", "channels/{channel}/messages", self._history),
            ("POST", "channels/{channel}/messages", self._create),
            ("PATCH", "channels/{channel}/messages/{id}", self._edit),
            ("POST", "channels/{channel}/typing", lambda *_: web.Response(status=204)),
            ("POST", "interactions/{id}/{token}/callback", self._callback),
        ]:
            app.router.add_route(method, f"/api/v10/{path}", self._authorised(handler))
        self.url = await self.serve(app)
        return {"type": "discord", "token": TOKEN, "base_url": f"{self.url}/api/v10"}

    def guild(self):
        return {"id": GUILD, "name": "Acme", "owner_id": self.user, "roles": self.roles}

    def write(self, text, channel=DIRECT, **fields):
        """Only into the history, as during an outage."""
        self._last_ms = max(self._last_ms, round(self.now() * 1000)) + 1
        message = {
            "id": str((self._last_ms - 1_420_070_400_000) << 22),
            "type": 0,
            "channel_id": channel,
            "author": account(self.user),
            "content": text,
            "timestamp": datetime.fromtimestamp(self._last_ms / 1000, UTC).isoformat(),
            "edited_timestamp": None,
            "mentions": [account(user) for user in re.findall(r"<@(\d+)>", text)],
            "mention_roles": re.findall(r"<@&(\d+)>", text),
            **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
            **{name: [] for name in ("attachments", "embeds", "components")},
        } | fields
        self.messages[message["id"]], self.places[channel]["last_message_id"] = message, message["id"]
        return message

    async def say(self, text, *, group=False, mention=False):
        await self.post(self.write(f"<@{BOT}> " * mention + text, self.group if group else DIRECT))

    async def say_unknown(self):
        await self.post(self.write("", DIRECT))

    async def say_file(self, kind, data):
        url = f"{self.url}/attachments/{self.keep(data)}"
        file = {"id": "1", "filename": "a.bin", "size": len(data), "url": url, "content_type": MEDIA_TYPES[kind]}
        await self.post(self.write("", attachments=[file]))

    async def post(self, message):
        self._latest = message
        await self.redeliver()

    async def redeliver(self):
        await self.dispatch("MESSAGE_CREATE", self._latest | self._in_guild(self._latest["channel_id"]))

    async def press(self, label):
        message, button = self.buttons[label]
        self._interactions[interaction := self.new_id("")] = message
        place, who = self._in_guild(message["channel_id"]), {"user": account(self.user)}
        known = {"id": interaction, "token": "t", "type": 3, "version": 1, "application_id": BOT, "message": message}
        used = {"data": {"component_type": 2, "custom_id": button["custom_id"]}, "attachment_size_limit": 2**20}
        await self.dispatch(
            "INTERACTION_CREATE", known | used | place | ({"member": member(self.user, [])} if place else who)
        )

    async def dispatch(self, name, data):
        """It is kept for a resume, and sent if a link holds the session."""
        self._events.append(frame := {"op": 0, "s": len(self._events) + 1, "t": name, "d": data})
        if self._attached in self.sockets and self._attached not in self._silent and not self._attached.closed:
            await self._attached.send_json(frame)

    async def drop_link(self, code=4000):
        await until(lambda: self._attached in self.sockets)
        socket, self._attached = self._attached, None
        await socket.close(code=code)

    def forget_session(self):
        self._session = None

    def _in_guild(self, channel):
        return {} if channel == DIRECT else {"guild_id": GUILD}

    async def _connect(self, request):
        self.require((request.query["v"], request.query["encoding"]) == ("10", "json"), "the wrong version")

        async def on_frame(socket, text):
            self.require(len(text.encode()) <= 4096, "a frame is too long")
            frame = json.loads(text)
            if frame["op"] == 1:
                await socket.send_json({"op": 11})
            else:
                await self._greeted(socket, frame, request.match_info["way"])

        socket = await self.hold(request, on_frame, greeting={"op": 10, "d": {"heartbeat_interval": 41250}})
        if socket is self._attached and socket.close_code in (1000, 1001):
            self.forget_session()
        return socket

    async def _greeted(self, socket, frame, way):
        self.greetings.append({2: "identify", 6: "resume"}[frame["op"]])
        given, code, self.close_with = frame["d"], self.close_with, None
        self.require((frame["op"] == 6) == (way == "resume"), f"{self.greetings[-1]} at the address for {way}")
        if given["token"] != TOKEN:
            code = 4004
        elif given.get("intents", 0) & MESSAGE_CONTENT and not self.flags & CONTENT_SWITCH:
            code = 4014
        if code:
            await socket.close(code=code)
        elif frame["op"] == 2:
            self.require(given["intents"] & 0x1201 == 0x1201 and given["properties"], "intents are missing")
            self._session, self._events, self._attached = self.new_id("session"), [], socket
            ready = {"v": 10, "user": account(BOT), "session_id": self._session, "application": {"id": BOT, "flags": 0}}
            ready |= {"guilds": [{"id": GUILD, "unavailable": True}], "resume_gateway_url": self._address("resume")}
            await self.dispatch("READY", ready)
            await self.dispatch("GUILD_CREATE", self.guild() | {"channels": [self.places[self.group]]})
        elif given["session_id"] != self._session:
            await socket.send_json({"op": 9, "d": False})
        else:
            for missed in self._events[given["seq"] :]:
                await socket.send_json(missed)
            self._attached = socket
            await self.dispatch("RESUMED", {})

    def _address(self, way):
        return f"{self.url.replace('http', 'ws')}/{way}/"

    def _authorised(self, handler):
        async def checked(request):
            self.require(request.headers["User-Agent"].startswith("DiscordBot ("), "Discord blocks other user agents")
            if request.headers.get("Authorization") != f"Bot {TOKEN}":
                return refusal(401, 0)
            if request.match_info.get("channel", DIRECT) not in self.places:
                return refusal(404, 10003)
            if request.content_type == "multipart/form-data":
                form = await request.post()
                with form["files[0]"].file as file:
                    body = json.loads(form["payload_json"]) | {"file": file.read()}
            else:
                body = await request.json() if request.can_read_body else None
            result = handler(request, body)
            return result if isinstance(result, web.Response) else answer(result)

        return checked

    async def _file(self, request):
        self.require("Authorization" not in request.headers, "the token went to a file's address")
        return web.Response(body=self.media[request.match_info["name"]])

    def _application(self, *_):
        known = {"id": BOT, "name": "Yizhan", "description": "", "icon": None, "verify_key": "", "flags": self.flags}
        return known | {"bot_public": False, "bot_require_code_grant": False, "owner": account(self.user)}

    def _gateway(self, *_):
        limit = {"total": 1000, "remaining": self.sessions_left, "reset_after": 3_600_000, "max_concurrency": 1}
        return {"url": self._address("gateway"), "shards": 1, "session_start_limit": limit}

    def _open_direct_chat(self, request, body):
        return self.places[DIRECT] if str(body["recipient_id"]) == self.user else refusal(400, 50033)

    def _members(self, request, _):
        if self.members is None or not self.flags & MEMBERS_SWITCH:
            return refusal(403, 50001)
        everyone = [member(user, [STAFF_ROLE]) for user in (BOT, *self.members)]
        everyone += [member(str(user), []) for user in range(1000, 2000)]
        later = [each for each in everyone if int(each["user"]["id"]) > int(request.query["after"])]
        return sorted(later, key=lambda each: int(each["user"]["id"]))[: min(int(request.query["limit"]), 1000)]

    def _history(self, request, _):
        channel, after, limit = request.match_info["channel"], int(request.query["after"]), int(request.query["limit"])
        self.require(limit <= 100, "too large a page")
        later = [each for each in self.messages.values() if each["channel_id"] == channel and int(each["id"]) > after]
        return later[:limit][::-1]

    def _create(self, request, body):
        channel = request.match_info["channel"]
        self.require(
            body.keys() <= {*EDITABLE, "nonce", "enforce_nonce", "message_reference", "file", "tts"}, f"{body}"
        )
        self.require(len(body["nonce"]) <= 25 and body["enforce_nonce"], "a bad nonce")
        if (earlier := self._nonces.get(body["nonce"])) and self.now() < earlier[1] + 180:
            return earlier[0]
        if (refused := self.next_refusal()) == "rate":
            return answer({"message": "You are being rate limited.", "retry_after": 0.6, "global": False}, 429)
        if refused or not self._is_good(body):
            return refusal(403, 50013) if refused else refusal(400, 50035)
        self.posted.append((channel, body))
        message = self.write(body["content"], channel, author=account(BOT))
        self._nonces[body["nonce"]], self._shown[message["id"]] = (message, self.now()), len(self.sent)
        self.sent.append(Sent({DIRECT: self.user, THREAD: self.group}.get(channel, channel), file=body.get("file")))
        return self._show(message, body)

    def _edit(self, request, body):
        self.require(body.keys() <= EDITABLE, f"these cannot be edited: {list(body)}")
        if not (message := self.messages.get(request.match_info["id"])):
            return refusal(404, 10008)
        return self._show(message, body) if self._is_good(body) else refusal(400, 50035)

    def _is_good(self, body):
        mentions = body["allowed_mentions"]
        self.require("parse" in mentions and not any(mentions.values()), "mentions would notify")
        self.require(body["flags"] & 4, "links would be fetched")
        buttons = [button for row in body.get("components", ()) for button in row["components"]]
        fit = all(len(button["label"]) <= 80 and len(button["custom_id"]) <= 100 for button in buttons)
        distinct = len({button["custom_id"] for button in buttons}) == len(buttons) <= 5
        return fit and distinct and len(body["content"]) <= 2000 and bool(body["content"].strip() or "file" in body)

    def _show(self, message, body):
        message |= {"content": body["content"], "components": body.get("components", [])}
        place = self._shown[message["id"]]
        self.sent[place] = Sent(self.sent[place].chat, body["content"], self.sent[place].file)
        self.buttons |= {
            each["label"]: (dict(message), each) for row in message["components"] for each in row["components"]
        }
        return message

    def _callback(self, request, body):
        if not (message := self._interactions.pop(request.match_info["id"], None)):
            return refusal(400, 40060)
        self.require(body["type"] in (6, 7), "not an answer to a press")
        self.messages[message["id"]] |= body.get("data", {})
        self.acknowledged.append(body["type"])
        return web.Response(status=204)


STAND_INS = [Discord]
