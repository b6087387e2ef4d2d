"""Long polling for messages, and sending while the window is open."""

import asyncio
import json
from functools import partial

from yizhan.channels.checking import skip_malformed
from yizhan.channels.context import ChannelContext
from yizhan.channels.ilink import media
from yizhan.channels.ilink.api import LOGIN_NOTE, STALE_LOGIN, WINDOW_SHUT, ILinkSettings, Login, call, code_of, refusal
from yizhan.channels.ilink.incoming import FROM_BOT, event_of
from yizhan.channels.markup import render
from yizhan.channels.wire import CONNECT_SECONDS, NoAnswer
from yizhan.core.channel import Limits, SendLater, Undeliverable, WindowShut
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment, Reply
from yizhan.core.json import Json
from yizhan.core.language import Phrase

HOLD = 35.0
"""How long WeChat holds a poll, until it says otherwise."""
GRACE = 5.0
SETTLED = CONNECT_SECONDS + 1.0
"""A poll that has not failed by now is being held, so the link is up."""
IDLE_PAUSE = 0.2
STALE_PAUSE = 3600.0
"""Tencent's own client leaves a stale login alone for this long."""
FINISHED = 2


class ILink:
    # Three messages in a second can shut the window for an hour.
    limits = Limits(
        4000,
        unit="utf16",
        dialect="markdown",
        chat_interval=1.5,
        files=frozenset({"image", "video", "file"}),
        quotes_by_id=True,
    )

    def __init__(self, settings: ILinkSettings, context: ChannelContext) -> None:
        self._settings = settings
        self._context = context
        self._inbox = context.inbox
        self._stale_token, self._stale_until = "", 0.0

    async def listen(self) -> None:
        hold = HOLD
        while True:
            login = await self._login()
            cursor = f"cursor:{login.bot}"
            answer = await self._poll(login, await self._inbox.note(cursor) or "", hold + GRACE)
            messages = answer.get("msgs") or ()
            notes, events = {}, []
            for message in messages:
                with skip_malformed(self._settings.id):
                    if message.get("context_token") and message.get("from_user_id"):
                        notes[f"context:{message['from_user_id']}"] = str(message["context_token"])
                    if event := event_of(message):
                        events.append(event)
            if answer.get("get_updates_buf"):
                notes[cursor] = answer["get_updates_buf"]
            if notes or messages:
                await self._inbox.accept(events, notes=notes)
            hold = (answer.get("longpolling_timeout_ms") or 0) / 1000 or hold
            if not messages:
                await asyncio.sleep(IDLE_PAUSE)

    async def send(self, reply: Reply) -> str | None:
        login = await self._login()
        item: Json = {"type": 1, "text_item": {"text": render(reply.text, self.limits.dialect)}}
        if reply.file:
            ask_address = partial(self._upload_address, login)
            item = await media.upload(self._context.http, self._settings.cdn_url, reply.file, reply.chat, ask_address)
        message = {
            "to_user_id": reply.chat,
            "client_id": reply.key,
            "message_type": FROM_BOT,
            "message_state": FINISHED,
            "item_list": [item],
        }
        context = await self._context_of(reply.chat, reply.route.get("context"))
        answer = await self._call(login, "sendmessage", {"msg": message | context})
        if code_of(answer) == WINDOW_SHUT and context:
            # Sometimes only the chat's token has gone stale, and a message without one gets through.
            answer = await self._call(login, "sendmessage", {"msg": message})
        return str(_accepted(answer).get("message_id") or "") or None

    async def typing(self, reply: Reply) -> None:
        login, user = await self._login(), {"ilink_user_id": reply.chat}
        config = await self._call(login, "getconfig", user | await self._context_of(reply.chat))
        if ticket := config.get("typing_ticket"):
            await self._call(login, "sendtyping", {**user, "typing_ticket": ticket, "status": 1})

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        return await media.fetch(self._context.http, self._settings.cdn_url, attachment.ref, max_bytes)

    async def check(self) -> str:
        login = await self._login()
        # Any other complaint is about the user, whose chat may be idle, and shows that the token was taken.
        await self._call(login, "getconfig", {"ilink_user_id": login.user} | await self._context_of(login.user))
        return login.bot or Phrase("a WeChat bot").en

    async def _login(self) -> Login:
        """Read at each use, so that a running server picks up a new login."""
        if note := await self._inbox.note(LOGIN_NOTE):
            login = Login(**json.loads(note))
        elif self._settings.token:
            login = Login(self._settings.token.get_secret_value(), self._settings.base_url)
        else:
            raise self._log_in_again(Phrase("Nobody has logged in to WeChat.").en)
        self._context.secrets.add(login.token)
        if login.token == self._stale_token and self._context.clock.now() < self._stale_until:
            raise self._log_in_again(Phrase("The WeChat login has expired.").en)
        return login

    def _log_in_again(self, what: str) -> SendLater:
        return SendLater("{what:phrase} Run `yizhan login {id}`.", what=what, id=self._settings.id)

    async def _context_of(self, user: str, of_question: str | None = None) -> Json:
        """The latest token. An erasure removes it, and is then confirmed with the token of the message that asked."""
        token = await self._inbox.note(f"context:{user}") or of_question
        return {"context_token": token} if token else {}

    async def _call(self, login: Login, name: str, body: Json, *, seconds: float = 30) -> Json:
        answer = await call(self._context.http, login, name, body, seconds=seconds)
        if code_of(answer) == STALE_LOGIN:
            self._stale_token, self._stale_until = login.token, self._context.clock.now() + STALE_PAUSE
            raise self._log_in_again(Phrase("The WeChat login has expired.").en)
        return answer

    async def _poll(self, login: Login, cursor: str, seconds: float) -> Json:
        settling = asyncio.get_running_loop().call_later(SETTLED, self._inbox.connected)
        try:
            async with asyncio.timeout(seconds):
                answer = await self._call(login, "getupdates", {"get_updates_buf": cursor}, seconds=2 * seconds)
        except TimeoutError:
            return {}  # This is one way of saying "nothing new", and the next poll opens a new connection.
        finally:
            settling.cancel()
        if code_of(answer):
            raise Problem(refusal(answer))
        self._inbox.connected()
        return answer

    async def _upload_address(self, login: Login, request: Json) -> Json:
        try:
            return _accepted(await self._call(login, "getuploadurl", request))
        except NoAnswer as error:
            raise SendLater(error.what) from None


def _accepted(answer: Json) -> Json:
    if code_of(answer) == WINDOW_SHUT:
        raise WindowShut("WeChat takes no more messages for this person until they write again.")
    if code_of(answer):
        raise Undeliverable(refusal(answer))
    return answer
