"""Answers at a message's reply address while that lasts, and through the robot's send API after it."""

from pathlib import PurePath

from yizhan.channels import wire
from yizhan.channels.cards import Cards
from yizhan.channels.context import ChannelContext
from yizhan.channels.dingtalk import buttons, stream
from yizhan.channels.dingtalk.ai_cards import AiCards
from yizhan.channels.dingtalk.api import PLATFORM, RATE_WAIT_SECONDS, Api
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.channels.markup import escape_mentions, render
from yizhan.channels.uploads import EVERY_KIND, is_native
from yizhan.core.channel import Limits, SendLater, Undeliverable, WindowShut
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase

ADDRESS_MARGIN_SECONDS = 60
TITLE_LENGTH = 40


class DingTalk:
    # 3,000 characters are the most that an AI card takes, and always fit a message's 15,000 bytes.
    limits = Limits(
        max_length=3000, dialect="dingtalk", sends_per_second=20, group_interval=3, files=EVERY_KIND, buttons=True
    )

    def __init__(self, settings: DingTalkSettings, context: ChannelContext) -> None:
        self._context, self._robot = context, settings.client_id
        self._api = Api(settings, context)
        self._cards = AiCards(self._api, settings, Cards(context.inbox)) if settings.streaming else None

    async def listen(self) -> None:
        await stream.listen(self._api, self._context)

    async def check(self) -> str:
        await self._api.tokens.get()
        return Phrase("DingTalk robot {robot}", robot=self._robot).en

    async def send(self, reply: Reply) -> str | None:
        if reply.file:
            return await self._send_file(reply, reply.file)
        text = render(reply.text, "dingtalk")
        if self._cards and await self._cards.finish(reply, text):
            return reply.key
        markdown = {"title": _title(reply.text), "text": text}
        if await self._answered_at_reply_address(reply, markdown):
            return None
        if _is_outsider(reply):
            raise WindowShut("DingTalk lets a robot write to someone outside the organisation only in reply.")
        return await self._send_by_api(reply, *buttons.for_send_api(reply, markdown))

    @property
    def preview_interval(self) -> float | None:
        return 1.0 if self._cards else None

    async def preview(self, reply: Reply) -> None:
        text = render(reply.text, "dingtalk")
        if self._cards and not _is_outsider(reply) and len(text) <= self.limits.max_length:
            await self._cards.show(reply, text)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        body = {"robotCode": self._robot, "downloadCode": attachment.ref}
        found = await self._api.call("POST", "/v1.0/robot/messageFiles/download", body)
        url = str(found.get("downloadUrl"))
        return await wire.download(self._context.http, url, platform=PLATFORM, max_bytes=max_bytes)

    async def _answered_at_reply_address(self, reply: Reply, markdown: Json) -> bool:
        address, until = reply.route.get("webhook"), float(reply.route.get("until", 0))
        if not address or self._context.clock.now() > until - ADDRESS_MARGIN_SECONDS:
            return False
        try:
            await self._api.post_to_reply_address(address, buttons.for_reply_address(reply, markdown))
        except Undeliverable:
            # An address can lapse before its time, and the code for that is not documented.
            return False
        return True

    async def _send_file(self, reply: Reply, file: File) -> str | None:
        if _is_outsider(reply):
            raise Undeliverable("DingTalk does not let a robot send files to someone outside the organisation.")
        if file.kind != "file" and is_native(file, "png", "jpeg", "gif", mib=20):
            return await self._send_by_api(reply, "sampleImageMsg", {"photoURL": await self._api.upload(file, "image")})
        described = {"fileName": file.name, "fileType": PurePath(file.name).suffix.lstrip(".") or "file"}
        return await self._send_by_api(
            reply, "sampleFile", {"mediaId": await self._api.upload(file, "file"), **described}
        )

    async def _send_by_api(self, reply: Reply, template: str, values: Json) -> str | None:
        body: Json = {"robotCode": self._robot, "msgKey": template, "msgParam": encode(values).decode()}
        if reply.group:
            path, body["openConversationId"] = "/v1.0/robot/groupMessages/send", reply.chat
        else:
            path, body["userIds"] = "/v1.0/robot/oToMessages/batchSend", [reply.chat]
        sent = await self._api.call("POST", path, body)
        if sent.get("flowControlledStaffIdList"):
            raise SendLater("DingTalk is limiting our rate to this person.", after=RATE_WAIT_SECONDS)
        if sent.get("invalidStaffIdList") or sent.get("filteredStaffIdList"):
            raise Undeliverable(
                "DingTalk did not deliver to {chat}.",
                next_step="Check that this is a member's user id, and that the app is visible to them.",
                chat=reply.chat,
            )
        return sent.get("processQueryKey")


def _is_outsider(reply: Reply) -> bool:
    """Someone with no staff id is known only by an opaque one, which no API takes."""
    return not reply.group and reply.chat.startswith("$:")


def _title(markdown: str) -> str:
    """What the chat list and notifications show."""
    return escape_mentions(" ".join(render(markdown, "plain").split())[:TITLE_LENGTH]) or "…"
