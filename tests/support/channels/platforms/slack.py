"""Slack's Socket Mode and Web API. It grants only the scopes and events of our manifest, and takes blocks only if
Slack's own SDK finds them valid."""

import html
import json
import re

from aiohttp import web
from slack_sdk.models.blocks import Block

from tests.support.channels.contract import Sent
from tests.support.channels.platforms.pushing import Pushing
from yizhan.channels.slack.manifest import MANIFEST

BOT_TOKEN, APP_TOKEN = "xoxb-stand-in", "xapp-stand-in"
BOT, BOT_ID, TEAM, DIRECT = "UBOT", "BBOT", "T1", "D1"
LIVE_MARKUP = re.compile(r"<[@#!]\w")
MEDIA_TYPES = {"image": "image/png", "voice": "audio/mp4", "video": "video/mp4", "file": "application/pdf"}
# Each method's scope, its required arguments, and the others that we may give.
PAGING, CONTENT = {"cursor", "limit"}, {"text", "blocks"}
METHODS = {
    "auth.test": (None, set(), set()),
    "apps.connections.open": (None, set(), set()),
    "users.info": ("users:read", {"user"}, set()),
    "users.conversations": ("im:read", set(), {"types", "exclude_archived", *PAGING}),
    "conversations.info": ("groups:read", {"channel"}, set()),
    "conversations.open": ("im:write", {"users"}, set()),
    "conversations.members": ("groups:read", {"channel"}, PAGING),
    "conversations.history": ("groups:history", {"channel"}, PAGING),
    "conversations.replies": ("groups:history", {"channel", "ts"}, {"oldest", *PAGING}),
    "chat.postMessage": ("chat:write", {"channel"}, {"thread_ts", "unfurl_links", "unfurl_media", *CONTENT}),
    "chat.postEphemeral": ("chat:write", {"channel", "user"}, {"thread_ts", *CONTENT}),
    "chat.update": ("chat:write", {"channel", "ts"}, CONTENT),
    "files.info": ("files:read", {"file"}, set()),
    "files.getUploadURLExternal": ("files:write", {"filename", "length"}, set()),
    "files.completeUploadExternal": ("files:write", {"files"}, {"channel_id", "thread_ts"}),
}


class SlackError(Exception):
    pass


class Slack(Pushing):
    name = "slack"
    lacks = frozenset({"token", "callbacks", "replay"})
    quick = {"yizhan.channels.slack.channel.PING_SECONDS": 0.4}  # noqa: RUF012
    wrong_credentials = {"app_token": "xapp-revoked"}  # noqa: RUF012
    media_in = tuple(MEDIA_TYPES)
    user, group = "ULI", "C1"

    def __init__(self, around):
        super().__init__(around)
        self.scopes = list(MANIFEST["oauth_config"]["scopes"]["bot"])
        self.history = {DIRECT: [], self.group: []}
        self.members = []
        """The people in the group. None makes asking about them fail."""
        self.private = True
        self.calls, self.ephemeral, self.acknowledgements, self.files = [], [], [], {}
        self.errors = {}
        """Method to the error that its next call gets."""
        self._tickets, self._waiting, self._shown, self._last_ts = set(), {}, {}, 0

    @property
    def unacknowledged(self):
        return len(self._waiting)

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_route("*", "/api/{method}", self._call)
        app.router.add_get("/link/", self._connect)
        app.router.add_post("/upload/{id}", self._upload)
        app.router.add_get("/files/{id}", self._file)
        self.url = await self.serve(app)
        return {"type": "slack", "bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "base_url": f"{self.url}/api"}

    def write(self, text, *, group=False, **fields):
        """Only into the history, as during an outage. Returns its event."""
        conversation = self.group if group else DIRECT
        message = {"type": "message", "user": self.user, "text": text, "ts": self._new_ts()} | fields
        if parent := self.find(message.get("thread_ts")):
            parent |= {"thread_ts": parent["ts"], "latest_reply": message["ts"]}
            message["parent_user_id"] = parent["user"]
        self.history[conversation].append(message)
        return message | {"channel": conversation, "channel_type": "group" if group else "im"}

    def find(self, ts):
        return next((each for messages in self.history.values() for each in messages if each["ts"] == ts), None)

    async def say(self, text, *, group=False, mention=False):
        await self.post(self.write(f"<@{BOT}> " * mention + html.escape(text, quote=False), group=group))

    async def say_unknown(self):
        await self.post(self.write("") | {"blocks": [{"type": "hologram"}]})

    async def say_file(self, kind, data):
        file = {"id": self.keep(data, "F"), "name": "a", "mimetype": MEDIA_TYPES[kind]}
        self.files[file["id"]] = file | {"url_private": f"{self.url}/files/{file['id']}"}
        await self.post(self.write("", subtype="file_share", files=[self.files[file["id"]]]))

    async def post(self, event):
        kind = {"im": "im", "group": "groups"}[event["channel_type"]]
        self.require(f"message.{kind}" in MANIFEST["settings"]["event_subscriptions"]["bot_events"], "not subscribed")
        self._latest = {"type": "event_callback", "team_id": TEAM, "event_id": self.new_id("Ev"), "event": event}
        await self.redeliver()

    async def redeliver(self):
        self._waiting[self._latest["event_id"]] = envelope = self.new_id("envelope")
        await self.push("events_api", self._latest, envelope)

    async def push(self, kind, payload, envelope=None):
        frame = {"type": kind, "envelope_id": envelope or self.new_id("envelope"), "payload": payload}
        await (await self.live_socket()).send_json(frame | {"accepts_response_payload": kind == "slash_commands"})

    async def press(self, label):
        conversation, message, button = self.buttons[label]
        container = {"type": "message", "message_ts": message["ts"], "channel_id": conversation}
        payload = {"type": "block_actions", "user": {"id": self.user}, "container": container, "message": message}
        await self.push("interactive", payload | {"actions": [button | {"action_ts": self._new_ts()}]})

    async def command(self, command, text, conversation=DIRECT):
        assert command in [each["command"] for each in MANIFEST["features"]["slash_commands"]]
        payload = {"command": command, "text": text, "user_id": self.user, "channel_id": conversation}
        await self.push("slash_commands", payload | {"trigger_id": self.new_id("13345224609.738474920.")})

    async def ask_to_move(self):
        await (await self.live_socket()).send_json({"type": "disconnect", "reason": "refresh_requested"})

    def _new_ts(self):
        self._last_ts = max(self._last_ts, round(self.now() * 10**6)) + 100
        return f"{self._last_ts // 10**6}.{self._last_ts % 10**6:06}"

    async def _connect(self, request):
        if request.query["ticket"] not in self._tickets:
            self.violations.append("an address was used twice")
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        return await self.hold(request, self._acknowledged, greeting={"type": "hello", "num_connections": 1})

    async def _acknowledged(self, socket, text):
        self.acknowledgements.append(frame := json.loads(text))
        self._waiting = {event: sent for event, sent in self._waiting.items() if sent != frame["envelope_id"]}

    async def _upload(self, request):
        file, data = self.files[request.match_info["id"]], await request.read()
        self.require(len(data) == file["size"], "an upload of another length than was announced")
        self.media[file["id"]] = data
        return web.Response(text=f"OK - {len(data)}")

    async def _file(self, request):
        if request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(text="<html>Sign in</html>")
        return web.Response(body=self.media[request.match_info["id"]])

    async def _call(self, request):
        method, given = request.match_info["method"], {**request.query, **await request.post()}
        if request.content_type == "application/json" and method.startswith("chat."):
            given = {k: v if isinstance(v, str) else json.dumps(v) for k, v in (await request.json()).items()}
        self.calls.append((method, given))
        scope, required, optional = METHODS[method]
        self.require(required <= given.keys() <= required | optional, f"{method} with {list(given)}")
        token = APP_TOKEN if method.startswith("apps.") else BOT_TOKEN
        try:
            if request.headers.get("Authorization") != f"Bearer {token}":
                raise SlackError("invalid_auth")
            if scope and scope not in self.scopes:
                raise SlackError("missing_scope")
            if method in self.errors:
                raise SlackError(self.errors.pop(method))
            if given.get("channel", DIRECT) not in self.history:
                raise SlackError("channel_not_found")
            answer = {"ok": True, **getattr(self, "_" + method.replace(".", "_").lower())(given)}
        except SlackError as error:
            answer = {"ok": False, "error": str(error)}
        if answer.get("error") == "ratelimited":
            return web.json_response(answer, status=429, headers={"Retry-After": "1"})
        return web.json_response(answer, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _page(self, field, items, given):
        start = int(given.get("cursor", 0))
        end = start + min(int(given.get("limit", 100)), 50)
        return {field: items[start:end], "response_metadata": {"next_cursor": str(end) * (end < len(items))}}

    def _auth_test(self, given):
        return {"team": "Acme", "user": "yizhan", "team_id": TEAM, "user_id": BOT, "bot_id": BOT_ID}

    def _apps_connections_open(self, given):
        self._tickets.add(ticket := self.new_id("ticket"))
        return {"url": f"{self.url.replace('http', 'ws')}/link/?ticket={ticket}"}

    def _users_info(self, given):
        name = given["user"][1:].title()
        return {"user": {"id": given["user"], "name": name.lower(), "real_name": name, "profile": {"display_name": ""}}}

    def _users_conversations(self, given):
        return self._page("channels", [{"id": each} for each in self.history], given)

    def _conversations_info(self, given):
        return {"channel": {"id": given["channel"], "name": "ops", "is_private": self.private, "is_member": True}}

    def _conversations_open(self, given):
        if given["users"] != self.user:
            raise SlackError("user_not_found")
        return {"channel": {"id": DIRECT}}

    def _conversations_members(self, given):
        if self.members is None:
            raise SlackError("fetch_members_failed")
        return self._page("members", [BOT, *self.members], given)

    def _conversations_history(self, given):
        tops = [each for each in self.history[given["channel"]] if each.get("thread_ts", each["ts"]) == each["ts"]]
        return self._page("messages", tops[::-1], given)

    def _conversations_replies(self, given):
        opening, *replies = (each for each in self.history[given["channel"]] if each.get("thread_ts") == given["ts"])
        later = [each for each in replies if float(each["ts"]) > float(given.get("oldest", 0))]
        return self._page("messages", [opening, *later], given)

    def _chat_postmessage(self, given):
        self._refuse_if_told()
        self.require(given.get("unfurl_links") == given.get("unfurl_media") == "false", "links would be fetched")
        self.require("thread_ts" not in given or self.find(given["thread_ts"]), "no such thread")
        text, thread = self._text_of(given), {"thread_ts": given["thread_ts"]} if "thread_ts" in given else {}
        ts = self.write("", group=given["channel"] == self.group, user=BOT, bot_id=BOT_ID, **thread)["ts"]
        self._shown[ts] = len(self.sent)
        self.sent.append(Sent(self._chat_of(given["channel"]), text))
        return self._fill(given, self.find(ts))

    def _chat_update(self, given):
        if not self.find(given["ts"]):
            raise SlackError("message_not_found")
        self.sent[self._shown[given["ts"]]] = Sent(self._chat_of(given["channel"]), self._text_of(given))
        return self._fill(given, self.find(given["ts"]))

    def _chat_postephemeral(self, given):
        self.ephemeral.append((given["channel"], given["user"], given.get("thread_ts"), self._text_of(given)))
        return {"message_ts": self._new_ts()}

    def _files_info(self, given):
        return {"file": self.files[given["file"]]}

    def _files_getuploadurlexternal(self, given):
        file = self.new_id("F")
        self.files[file] = {"id": file, "name": given["filename"], "size": int(given["length"])}
        return {"upload_url": f"{self.url}/upload/{file}", "file_id": file}

    def _files_completeuploadexternal(self, given):
        self._refuse_if_told()
        [file] = json.loads(given["files"])
        self.sent.append(Sent(self._chat_of(given["channel_id"]), file=self.media[file["id"]]))
        return {"files": [file]}

    def _refuse_if_told(self):
        if refused := self.next_refusal():
            raise SlackError("ratelimited" if refused == "rate" else "is_archived")

    def _chat_of(self, conversation):
        return {DIRECT: self.user, self.group: self.group}[conversation]

    def _text_of(self, given):
        blocks = json.loads(given.get("blocks", "[]"))
        for block in blocks:
            self.require(Block.parse(block).to_dict() == block, f"Slack's SDK reads this block otherwise: {block}")
        text = "\n".join(block["text"] for block in blocks if block["type"] == "markdown") or given["text"]
        self.require(not LIVE_MARKUP.search(f"{text} {given['text']}"), f"live markup: {given}")
        return text

    def _fill(self, given, message):
        message |= {"text": given["text"], "blocks": json.loads(given.get("blocks", "[]"))}
        for button in (each for block in message["blocks"] for each in block.get("elements", ())):
            self.buttons[button["text"]["text"]] = given["channel"], dict(message), button
        return {"channel": given["channel"], "ts": message["ts"]}


STAND_INS = [Slack]
