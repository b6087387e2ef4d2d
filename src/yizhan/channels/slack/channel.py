"""The link to Slack."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from yizhan.channels import wire
from yizhan.channels.cards import Cards, EditedPreviews
from yizhan.channels.catch_up import CatchUp
from yizhan.channels.checking import skip_malformed
from yizhan.channels.context import ChannelContext
from yizhan.channels.markup import split
from yizhan.channels.slack.api import PLATFORM, SlackError, WebApi
from yizhan.channels.slack.history import said_since
from yizhan.channels.slack.inbound import LOOKUP_SECONDS, Inbound
from yizhan.channels.slack.manifest import SCOPES
from yizhan.channels.slack.outbound import Outbound
from yizhan.channels.slack.settings import SlackSettings
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.bodies import object_in
from yizhan.core.channel import Limits, Members
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Event, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

PING_SECONDS = 15.0
SETTLED_SECONDS = 10
INVITE_ME = "Invite me to this channel first, or write to me directly. 请先把我加入这个频道，或直接私聊我。"


class Slack:
    # A Markdown block holds 12,000 characters, and a message shows one table.
    limits = Limits(
        max_length=12_000,
        unit="utf16",
        dialect="slack",
        max_tables=1,
        sends_per_second=5,
        chat_interval=1,
        group_interval=1,
        files=EVERY_KIND,
        buttons=True,
    )

    def __init__(self, settings: SlackSettings, context: ChannelContext) -> None:
        self._id, self._context = settings.id, context
        self._api = WebApi(settings, context)
        self._inbound, self._outbound, self._catch_up = Inbound(self._api), Outbound(self._api), CatchUp(context)
        self._previews = EditedPreviews(Cards(context.inbox), self._outbound.post, self._outbound.edit)
        self.preview_interval = 1.5 if settings.streaming else None
        self.ephemeral = settings.ephemeral

    async def listen(self) -> None:
        await self._inbound.identity()
        # Slack asks us to move every few hours, and sends again whatever we did not acknowledge meanwhile.
        moved = False
        while True:
            opened = self._context.clock.now()
            await self._hold_until_asked_to_move(moved=moved)
            if moved and self._context.clock.now() - opened < SETTLED_SECONDS:
                raise Problem("Slack ended a new connection at once.")
            moved = True

    async def check(self) -> str:
        answer = await self._api.request("auth.test", {})
        await self._api.socket_url()
        granted = answer.headers.get("x-oauth-scopes")
        if granted and (missing := [scope for scope in SCOPES if scope not in granted.replace(" ", "").split(",")]):
            what = Phrase("The Slack app lacks the scopes {missing}.", missing=", ".join(missing))
            raise Problem(what, next_step="Add them under OAuth & Permissions, and install the app again.")
        return f"@{answer.body['user']} in {answer.body['team']}"

    async def send(self, reply: Reply) -> str | None:
        if reply.file:
            await self._outbound.post_file(reply, reply.file)
            return None
        return await self._previews.finish(reply) or await self._outbound.post(reply)

    async def send_ephemeral(self, reply: Reply, *, to: str) -> None:
        await self._outbound.post_ephemeral(reply, to)

    async def preview(self, reply: Reply) -> None:
        if len(split(reply.text, self.limits)) == 1:
            await self._previews.show(reply)

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await self._api.download(attachment.ref, max_bytes)

    async def members(self, group: str, expected: Sequence[str]) -> Members:
        about = (await self._api.call("conversations.info", channel=group))["channel"]
        if not about.get("is_private"):
            what = Phrase("Anyone in the workspace can read a public Slack channel without joining it.")
            raise Problem(what, next_step="Make it private.")
        us, pages = await self._inbound.identity(), self._api.pages("conversations.members", "members", channel=group)
        return Members([user async for page in pages for user in page if user != us["user_id"]], complete=True)

    async def _hold_until_asked_to_move(self, *, moved: bool) -> None:
        url, history = await self._api.socket_url(), partial(said_since, self._api, self._inbound)
        async with (
            wire.websocket(self._context.http, url, platform=PLATFORM, heartbeat=PING_SECONDS) as socket,
            self._catch_up.running(history, resumed=moved),
        ):
            while True:
                frame = object_in(await wire.receive(socket, platform=PLATFORM, silence=None)) or {}
                if frame.get("type") == "hello":
                    self._context.inbox.connected()
                elif frame.get("reason") == "link_disabled":
                    raise Problem("Socket Mode is off for this Slack app.", next_step="Turn it on in its settings.")
                elif frame.get("type") == "disconnect":
                    return
                elif "envelope_id" in frame:
                    await self._handle(frame, socket)

    async def _handle(self, frame: Json, socket: wire.Socket) -> None:
        event, acknowledgement = None, {"envelope_id": frame["envelope_id"]}
        with skip_malformed(self._id):
            event = await self._event_in(frame)
        if event and event.group and frame["type"] == "slash_commands" and not await self._is_member(event.group):
            event, acknowledgement["payload"] = None, {"text": INVITE_ME}
        if event:
            await self._catch_up.accept([event])
        await socket.send_json(acknowledgement)
        if event and event.kind == "press" and not event.group:
            with suppress(Problem, TimeoutError, KeyError):
                async with asyncio.timeout(LOOKUP_SECONDS):
                    payload = frame["payload"]
                    await self._outbound.remove_buttons(payload["container"]["channel_id"], payload["message"])

    async def _event_in(self, frame: Json) -> Event | None:
        match frame["type"]:
            case "events_api":
                return await self._inbound.event(frame["payload"]["event"])
            case "interactive":
                return self._inbound.press(frame["payload"])
            case "slash_commands":
                return self._inbound.command(frame["payload"])
        return None

    async def _is_member(self, group: str) -> bool:
        """A slash command can be typed in any channel, and its reply could not go to one that we are not in."""
        try:
            async with asyncio.timeout(LOOKUP_SECONDS):
                about = await self._api.call("conversations.info", channel=group)
        except (Problem, TimeoutError) as error:
            return not isinstance(error, SlackError)
        return bool(about["channel"].get("is_member", True))
