"""DingTalk's Stream mode, reply addresses, robot API and AI cards."""

import json
import re
from urllib.parse import unquote

from aiohttp import web

from tests.support.channels.contract import Sent
from tests.support.channels.platforms.pushing import TOKEN_SECONDS, Pushing

CLIENT_ID, CLIENT_SECRET = "dingdemo", "ding-secret"
MESSAGES = "/v1.0/im/bot/messages/get"
ADDRESS_SECONDS = 3600
LIVE_MENTION = re.compile(r"(?<![\w/])@\w")


def refusal(status, code):
    return web.json_response({"code": code, "message": "refused"}, status=status)


def old_answer(code=0, **more):
    return web.json_response({"errcode": code, "errmsg": "refused" if code else "ok", **more})


class DingTalk(Pushing):
    name = "dingtalk"
    lacks = frozenset({"unaddressed", "callbacks", "replay"})
    quick = {"yizhan.channels.dingtalk.stream.PING_SECONDS": 0.4}  # noqa: RUF012
    wrong_credentials = {"client_secret": "wrong"}  # noqa: RUF012
    media_in = ("image", "voice", "video", "file")
    user = "u1001"
    group = "cidB2+/=="

    def __init__(self, around):
        super().__init__(around)
        self.ways = []
        """How each of `sent` came: "address", "card", or the API's template."""
        self.cards = {}
        self.addresses = {}
        self.frames = []
        self.acknowledgements = {}
        self.may_use_cards = self.delivers_cards = True
        self._tickets = set()
        self._waiting = {}

    @property
    def unacknowledged(self):
        return len(self._waiting)

    async def start(self):
        app = web.Application(client_max_size=2**25)
        app.router.add_post("/v1.0/oauth2/accessToken", self._token)
        app.router.add_post("/v1.0/gateway/connections/open", self._open)
        app.router.add_get("/connect", self._connect)
        app.router.add_post("/robot/sendBySession", self._at_address)
        app.router.add_post("/media/upload", self._upload)
        app.router.add_get("/files/{code}", self._file)
        for method, path, handler in [
            ("POST", "robot/oToMessages/batchSend", self._to_person),
            ("POST", "robot/groupMessages/send", self._to_group),
            ("POST", "robot/messageFiles/download", self._locate),
            ("POST", "card/instances/createAndDeliver", self._new_card),
            ("PUT", "card/instances", self._set_card),
            ("PUT", "card/streaming", self._stream_card),
        ]:
            app.router.add_route(method, f"/v1.0/{path}", self._authorised(handler))
        self.url = await self.serve(app)
        credentials = {"client_id": CLIENT_ID, "client_secret": CLIENT_SECRET}
        return {"type": "dingtalk", **credentials, "base_url": self.url, "upload_url": self.url}

    async def say(self, text, *, group=False, mention=False):
        await self.post({"msgtype": "text", "text": {"content": f" {text}" if group else text}}, group=group)

    async def say_unknown(self):
        await self.post({"msgtype": "unknownMsgType", "content": {"unknownMsgType": "暂不支持"}})

    async def say_file(self, kind, data):
        message_type = {"image": "picture", "voice": "audio"}.get(kind, kind)
        await self.post({"msgtype": message_type, "content": {"downloadCode": self.keep(data)}})

    async def press(self, label):
        chat, url = self.buttons[label]
        before, _, text = url.partition("?content=")
        self.require(before == "dtmd://dingtalkclient/sendMessage" and re.fullmatch(r"[\w%.~-]+", text), url)
        await self.say(unquote(text), group=chat == self.group)

    async def post(self, body, *, group=False, outsider=False):
        session, sender = self.new_id("session"), "$:LWCP_v1:$x"
        self.addresses[session] = (self.group if group else sender if outsider else self.user, self.now())
        self._latest = {
            "msgId": self.new_id("msg"),
            "conversationId": self.group if group else "cidDirect==",
            "conversationType": "2" if group else "1",
            "senderId": sender,
            "senderNick": "Li",
            "robotCode": CLIENT_ID,
            "createAt": int(self.now() * 1000),
            "sessionWebhook": f"{self.url}/robot/sendBySession?session={session}",
            "sessionWebhookExpiredTime": int((self.now() + ADDRESS_SECONDS) * 1000),
            **({} if outsider else {"senderStaffId": self.user}),
            **({"conversationTitle": "Ops", "isInAtList": True} if group else {}),
            **body,
        }
        await self.redeliver()

    async def redeliver(self):
        frame_id = self.new_id("frame")
        self._waiting[self._latest["msgId"]] = frame_id
        await self.push("CALLBACK", MESSAGES, self._latest, messageId=frame_id)

    async def push(self, kind, topic, data, **headers):
        headers |= {"topic": topic, "contentType": "application/json", "time": str(int(self.now() * 1000))}
        self.frames.append({"specVersion": "1.0", "type": kind, "headers": headers, "data": json.dumps(data)})
        await (await self.live_socket()).send_json(self.frames[-1])

    async def ask_to_move(self):
        await self.push("SYSTEM", "disconnect", {"reason": "connection is expired"})

    async def _token(self, request):
        if await request.json() != {"appKey": CLIENT_ID, "appSecret": CLIENT_SECRET}:
            return refusal(400, "invalidClientIdOrSecret")
        return web.json_response({"accessToken": self.issue_token(), "expireIn": TOKEN_SECONDS})

    async def _open(self, request):
        body = await request.json()
        if (body["clientId"], body["clientSecret"]) != (CLIENT_ID, CLIENT_SECRET):
            return refusal(401, "authFailed")
        self.require({"type": "CALLBACK", "topic": MESSAGES} in body["subscriptions"], "not subscribed")
        self._tickets.add(ticket := self.new_id("ticket+/="))
        return web.json_response({"endpoint": f"{self.url.replace('http', 'ws')}/connect", "ticket": ticket})

    async def _connect(self, request):
        if request.query["ticket"] not in self._tickets:
            self.violations.append("a ticket was garbled or used twice")
            raise web.HTTPUnauthorized
        self._tickets.remove(request.query["ticket"])
        return await self.hold(request, self._acknowledged)

    async def _acknowledged(self, socket, text):
        frame = json.loads(text)
        self.require(frame["code"] == 200 and isinstance(frame["data"], str), f"a bad acknowledgement: {text}")
        self.acknowledgements[frame["headers"]["messageId"]] = frame
        self._waiting = {said: sent for said, sent in self._waiting.items() if sent not in self.acknowledgements}

    def _authorised(self, handler):
        async def checked(request):
            if not self.is_valid(request.headers.get("x-acs-dingtalk-access-token")):
                return refusal(401, "InvalidAuthentication")
            if "/card/" in request.path and not self.may_use_cards:
                return refusal(403, "Forbidden.AccessDenied.AccessTokenPermissionDenied")
            body = await request.json()
            self.require("/card/" in request.path or body["robotCode"] == CLIENT_ID, "the wrong robotCode")
            return handler(body)

        return checked

    async def _at_address(self, request):
        chat, issued = self.addresses.get(request.query["session"], (None, 0))
        if self.now() > issued + ADDRESS_SECONDS:
            return old_answer(300001)
        if len(await request.read()) > 20_000:
            return old_answer(460101)
        if refused := self.next_refusal():
            return old_answer(130101 if refused == "rate" else 430101)
        body = await request.json()
        self.require(body.keys() == {"msgtype", body["msgtype"]}, f"unexpected keys: {list(body)}")
        self._show_markdown(chat, body[body["msgtype"]], "address")
        self.buttons |= {
            each["title"]: (chat, each["actionURL"]) for each in body.get("actionCard", {}).get("btns", ())
        }
        return old_answer()

    def _to_person(self, body):
        [person], refused = body["userIds"], self.next_refusal()
        if refused or person != self.user:
            unsent = "flowControlledStaffIdList" if refused == "rate" else "invalidStaffIdList"
            return web.json_response({"processQueryKey": self.new_id("query"), unsent: [person]})
        return self._by_template(person, body)

    def _to_group(self, body):
        if refused := self.next_refusal():
            return refusal(400, "send.too.fast" if refused == "rate" else "contain.notAllowed.text")
        if body["openConversationId"] != self.group:
            return refusal(400, "invalid.openConversationId")
        return self._by_template(self.group, body)

    def _by_template(self, chat, body):
        if len(body["msgParam"].encode()) > 15_000:
            return refusal(400, "invalidParameter.msgParam.tooLong")
        template, values = body["msgKey"], json.loads(body["msgParam"])
        if template == "sampleMarkdown":
            self._show_markdown(chat, values, template)
        elif template.startswith("sampleActionCard"):
            self._show_markdown(chat, values, template)
            count = int(template.removeprefix("sampleActionCard") or 0)
            names = [(f"actionTitle{n + 1}", f"actionURL{n + 1}") for n in range(count)] or [
                ("singleTitle", "singleURL")
            ]
            self.buttons |= {values[label]: (chat, values[url]) for label, url in names}
        else:
            names = {"sampleImageMsg": ["photoURL"], "sampleFile": ["mediaId", "fileName", "fileType"]}[template]
            self.require(list(values) == names and all(values.values()), f"bad values for {template}: {values}")
            self.sent.append(Sent(chat, values.get("fileName", ""), self.media[values[names[0]]]))
            self.ways.append(template)
        return web.json_response({"processQueryKey": self.new_id("query"), "invalidStaffIdList": []})

    def _show_markdown(self, chat, markdown, way):
        self.require(markdown["title"], "no title")
        self.require(not LIVE_MENTION.search(f"{markdown['title']} {markdown['text']}"), f"a live mention: {markdown}")
        self.sent.append(Sent(chat, markdown["text"]))
        self.ways.append(way)

    async def _upload(self, request):
        if not self.is_valid(request.query["access_token"]):
            return old_answer(40014)
        form = await request.post()
        self.require(form["type"] in ("image", "voice", "video", "file"), "an unknown type of upload")
        with form["media"].file as file:
            return old_answer(media_id=self.keep(file.read(), "@media"))

    def _locate(self, body):
        if body["downloadCode"] not in self.media:
            return refusal(400, "invalidParameter.robotCode.downloadCode")
        return web.json_response({"downloadUrl": f"{self.url}/files/{body['downloadCode']}"})

    async def _file(self, request):
        return web.Response(body=self.media[request.match_info["code"]])

    def _new_card(self, body):
        space, _, chat = body["openSpaceId"].removeprefix("dtv1.card//").partition(".")
        model = {"IM_GROUP": "imGroupOpenDeliverModel", "IM_ROBOT": "imRobotOpenDeliverModel"}[space]
        self.require(chat == (self.group if space == "IM_GROUP" else self.user), f"no such space: {chat}")
        self.require("atUserIds" not in body[model], "a card mentions people")
        if self.delivers_cards:
            self.require(body["outTrackId"] not in self.cards, "a card was delivered twice")
            self.cards[body["outTrackId"]] = {"at": len(self.sent), **body["cardData"]["cardParamMap"]}
            self.cards[body["outTrackId"]]["template"] = body["cardTemplateId"]
            self.sent.append(Sent(chat))
            self.ways.append("card")
        return web.json_response({"success": True, "result": {"deliverResults": [{"success": self.delivers_cards}]}})

    def _set_card(self, body):
        values = body["cardData"]["cardParamMap"]
        self.require(all(isinstance(value, str) for value in values.values()), "a card's values must be strings")
        return self._write_card(body["outTrackId"], values)

    def _stream_card(self, body):
        self.require(self.cards[body["outTrackId"]]["flowStatus"] == "2", "streamed to a card that is not typing")
        self.require(body["isFull"] and body["guid"], "Markdown must be streamed whole")
        self.cards[body["outTrackId"]]["finalized"] = body["isFinalize"]
        return self._write_card(body["outTrackId"], {body["key"]: body["content"]})

    def _write_card(self, track, values):
        if self.next_refusal():
            return refusal(403, "Forbidden.AccessDenied.QpsLimitForApi")
        if card := self.cards.get(track):
            card |= values
            buttons = json.loads(card["sys_full_json_obj"]).get("msgButtons", ())
            self.buttons |= {each["text"]: (self.sent[card["at"]].chat, each["url"]) for each in buttons}
            self.require(not LIVE_MENTION.search(card["msgContent"]), "a live mention in a card")
            self.sent[card["at"]] = Sent(self.sent[card["at"]].chat, card["msgContent"])
        return web.json_response({"success": True, "result": True})


STAND_INS = [DingTalk]
