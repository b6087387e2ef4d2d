"""A GeWeChat gateway with one account logged in."""

import json

from aiohttp import web

from tests.support.channels.contract import Platform, Sent
from yizhan.core.channel import Callback

SECRET = "0123456789abcdef0123"
IMAGE_XML = '<msg><img cdnmidimgurl="305f"/></msg>'


class GeWeChat(Platform):
    name = "gewechat"
    lacks = frozenset({"acknowledgement", "rate_limit", "link", "silence", "token", "media_out", "replay"})
    wrong_credentials = {"token": "wrong-token"}  # noqa: RUF012
    user, group, me = "wxid_li", "123@chatroom", "wxid_me"
    online, path, count = True, None, 0

    async def start(self):
        app = web.Application()
        app.router.add_post("/v2/api/{area}/{name}", self._call)
        app.router.add_get("/download/2026/a.png", self._image)
        url = await self.serve(app)
        addresses = {"base_url": f"{url}/v2/api", "download_url": f"{url}/download", "public_url": url}
        return {"type": "gewechat", "token": "gewe-token", "app_id": "wx_app", "callback_secret": SECRET, **addresses}

    async def say(self, text, *, group=False, mention=False):
        if not group:
            return self.spawn(self.push(self.message(self.user, self.me, text)))
        content = f"{self.user}:\n" + (f"@Wang Fang\u2005{text}" if mention else text)
        source = f"<msgsource><atuserlist><![CDATA[,{self.me if mention else 'wxid_me2'}]]></atuserlist></msgsource>"
        return self.spawn(self.push(self.message(self.group, self.me, content, MsgSource=source)))

    async def say_unknown(self):
        self.spawn(self.push(self.message(self.user, self.me, "<msg/>", MsgType=42)))

    async def say_file(self, kind, data):
        self.image = data
        self.spawn(self.push(self.message(self.user, self.me, IMAGE_XML, MsgType=3)))

    async def redeliver(self):
        await self.push(self.latest)

    async def forge(self, text):
        paths = ("", "wrong", SECRET[:-1], SECRET + "0", "密" * 20)
        return [await self.push(self.message(self.user, self.me, text), path) for path in paths]

    def message(self, source, target, content, **fields):
        self.count += 1
        names = {"FromUserName": {"string": source}, "ToUserName": {"string": target}, "Content": {"string": content}}
        data = {"MsgType": 1, "NewMsgId": 7773749793478223000 + self.count, "CreateTime": int(self.around.clock.now())}
        self.latest = {"TypeName": "AddMsg", "Appid": "wx_app", "Wxid": self.me, "Data": data | names | fields}
        return self.latest

    async def push(self, body, path=None):
        request = Callback("POST", self.path if path is None else path, {}, {}, json.dumps(body).encode())
        return (await self.around.hook(request)).status

    async def _call(self, request):
        body = await request.json()
        if request.headers.get("X-GEWE-TOKEN") != "gewe-token" or body.get("appId", "wx_app") != "wx_app":
            return web.json_response({"ret": 500, "msg": "header:X-GEWE-TOKEN 不可用"})
        match request.match_info["area"], request.match_info["name"], sorted(body):
            case "tools", "setCallback", ["callbackUrl", "token"]:
                self.path = body["callbackUrl"].rpartition("/")[2]
                data = None
            case "login", "checkOnline", ["appId"]:
                data = self.online
            case "message", "downloadImage", ["appId", "type", "xml"] if body["xml"] == IMAGE_XML:
                data = {"fileUrl": "2026/a.png"}
            case "message", "postText", ["appId", "content", "toWxid"]:
                if self.next_refusal() or not self.online:
                    return web.json_response({"ret": 500, "msg": "发送失败"})
                self.sent.append(Sent(body["toWxid"], body["content"]))
                # The echo can arrive before the answer does.
                await self.push(self.message(self.me, body["toWxid"], body["content"]))
                data = {"newMsgId": self.latest["Data"]["NewMsgId"]}
            case unknown:
                self.violations.append(f"an unknown call or field, such as `ats`: {unknown}")
                return web.json_response({"ret": 500})
        return web.json_response({"ret": 200, "msg": "操作成功", "data": data})

    async def _image(self, request):
        return web.Response(body=self.image)


STAND_INS = [GeWeChat]
