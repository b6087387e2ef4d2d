"""Watches a mailbox, and answers through SMTP."""

import asyncio
import json
import logging
from dataclasses import asdict, replace

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.email import inbound, mime, outbound
from yizhan.channels.email.mailbox import Mailbox, StoredMail
from yizhan.channels.email.settings import EmailSettings
from yizhan.channels.uploads import EVERY_KIND
from yizhan.core.channel import Limits
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Attachment, Event, Reply
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

SHORTEST_WAIT, LONGEST_WAIT = 1.0, 30.0
"""The folder is searched this often even with IDLE, which can miss a mail that arrives just as it begins."""

log = logging.getLogger(__name__)


@frozen
class Cursor:
    validity: int
    uid: int
    at: float
    """When the newest mail that we have seen arrived, or when we began."""


class Email:
    limits = Limits(max_length=100_000, sends_per_second=1, files=EVERY_KIND)

    def __init__(self, settings: EmailSettings, context: ChannelContext) -> None:
        self._settings, self._inbox, self._clock = settings, context.inbox, context.clock
        self._cursor_name = f"cursor {settings.login.lower()} {settings.folder}"
        context.secrets.add(settings.password.get_secret_value())

    async def listen(self) -> None:
        async with Mailbox.open(self._settings) as mailbox:
            cursor, wait = await self._resume(mailbox), SHORTEST_WAIT
            self._inbox.connected()
            while True:
                for uid in await mailbox.after(cursor.uid):
                    cursor, wait = await self._accept(await mailbox.fetch(uid), replace(cursor, uid=uid)), SHORTEST_WAIT
                await mailbox.wait(wait)
                wait = min(2 * wait, LONGEST_WAIT)

    async def send(self, reply: Reply) -> str:
        return await outbound.deliver(reply, self._settings, self._clock.now())

    async def download(self, attachment: Attachment, *, max_bytes: int) -> bytes:
        validity, uid, which = attachment.ref.split(":")
        async with Mailbox.open(self._settings) as mailbox:
            stored = await mailbox.fetch(int(uid)) if mailbox.validity == int(validity) else None
        if stored is None:
            raise Problem("The mail is no longer in the folder.", next_step="Send it again.")
        data = await asyncio.to_thread(inbound.read_part, stored, which)
        if len(data) > max_bytes:
            raise wire.too_large(max_bytes)
        return data

    async def check(self) -> str:
        settings = self._settings
        async with Mailbox.open(settings) as mailbox:
            newest = await mailbox.newest()
            stored = await mailbox.fetch(newest, header_only=True) if newest else None
        async with outbound.connect(settings):
            pass
        seen = inbound.results_of(mime.parse_header(stored.data)).server if stored else ""
        hint = Phrase("; the newest mail's Authentication-Results names {seen}", seen=seen).en if seen else ""
        if not settings.authserv_id:
            return Phrase(
                "{address} (every sender is a stranger until `authserv_id` is set{hint:phrase})",
                address=settings.address,
                hint=hint,
            ).en
        if seen and seen != settings.authserv_id.strip().lower():
            return Phrase(
                "{address} (`authserv_id` is {authserv_id}; the newest mail's Authentication-Results names {seen})",
                address=settings.address,
                authserv_id=settings.authserv_id,
                seen=seen,
            ).en
        return settings.address

    async def _resume(self, mailbox: Mailbox) -> Cursor:
        noted = await self._inbox.note(self._cursor_name)
        before = Cursor(**json.loads(noted)) if noted else None
        if before and before.validity == mailbox.validity:
            return before
        cursor = Cursor(mailbox.validity, await mailbox.newest(), before.at if before else self._clock.now())
        # The folder was numbered anew, so only its times say what came since. The inbox drops what it already has.
        for uid in await mailbox.around_or_after(before.at) if before else ():
            if (stored := await mailbox.fetch(uid)) and stored.at >= int(cursor.at):
                await self._inbox.accept(await self._events(stored, replace(cursor, uid=uid)))
        return await self._accept(None, cursor)

    async def _accept(self, stored: StoredMail | None, cursor: Cursor) -> Cursor:
        events = await self._events(stored, cursor) if stored else []
        cursor = replace(cursor, at=max(cursor.at, stored.at)) if stored else cursor
        await self._inbox.accept(events, notes={self._cursor_name: json.dumps(asdict(cursor))})
        return cursor

    async def _events(self, stored: StoredMail, at: Cursor) -> list[Event]:
        try:
            found = await asyncio.to_thread(inbound.read_mail, stored, self._settings, place=f"{at.validity}:{at.uid}")
        except Exception as error:  # noqa: BLE001 (anybody can send a mail, and none may hold up those behind it)
            log.warning("%s: skipped the mail with UID %s (%s).", self._settings.id, at.uid, describe(error))
            return []
        if isinstance(found, inbound.Skipped):
            log.info("%s: the mail with UID %s is not answered: %s.", self._settings.id, at.uid, found.reason)
            return []
        return [found]
