"""The send job: paces and retries the parts of a reply, in order within a chat."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import cast
from uuid import uuid4

from yizhan.channels.wire import NoAnswer
from yizhan.config.settings import CurrentSettings
from yizhan.core.channel import Channel, Limits, MarksRead, SendLater, SendsEphemeral, Undeliverable, WindowShut
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem, describe
from yizhan.core.events import Attachment, File, Reply
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase, language_of
from yizhan.db.connection import Db
from yizhan.db.database import DatabaseDamaged
from yizhan.db.store import Store
from yizhan.db.tables import blobs
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.jobs.job import Job, RetryAt
from yizhan.pipeline import outbox
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.outbox import SendMessageJob
from yizhan.pipeline.pacing import Send, SendRateLimiter
from yizhan.pipeline.reply_parts import Part, Text, split_reply
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.unanswered import Unanswered, report_unanswered

POSSIBLE_REPEAT = Phrase("(possible repeat)")
LONG_TEXT = 2000
"""Splitting more than this takes long enough to hold up other chats."""
KEYS_LAST = 3300.0
"""Platforms forget an idempotency key after an hour."""
SEND_DEADLINE = 120.0
NOTICE_DEADLINE = 30.0
FALL_BACK_AFTER = 120.0
LONGEST_RETRY = 60.0
STILL_WATCHING = 120.0
"""An ephemeral message reaches only someone who has the app open, so a later answer goes to their direct chat."""

log = logging.getLogger(__name__)


@frozen
class Delivery:
    store: Store
    settings: CurrentSettings
    clock: Clock
    channels: ChannelRegistry
    hooks: PipelineHooks
    pacer: SendRateLimiter

    async def send(self, job: Job[SendMessageJob]) -> None:
        """Sends the next part of a message. The job goes round again while parts remain."""
        channel, row = self._ready_channel(job), job.row
        try:
            inherited = row.epoch > 1 or row.created < self.pacer.started
            pace = self._pace(channel, job.work.chat, row.id, background=row.background, inherited=inherited)
            if pace and (wait := self.pacer.take(pace)):
                raise RetryAt(self.clock.now() + wait, row.error)
            await self._send_next(job, channel, pace)
        except DatabaseDamaged:
            if not row.background:
                report_unanswered(self.store, Unanswered(job.work.chat, had_reply=True))
            raise

    async def send_unrecorded(self, chat: Chat, text: str) -> bool:
        """For when the database has failed, and the outbox with it: one try, at the channel's pace."""
        if (channel := self.channels.get(chat.channel)) is None:
            return False
        reply = Reply(uuid4().hex, chat.platform_id, text, group=chat.is_group, route=chat.route or {})
        pace = self._pace(channel, chat.id, reply.key)
        while pace and (wait := self.pacer.take(pace)):  # noqa: ASYNC110 (the pacer says for how long)
            await asyncio.sleep(wait)
        try:
            with self._counted(pace, channel, chat):
                async with asyncio.timeout(NOTICE_DEADLINE):
                    await channel.send(reply)
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.warning("%s could not be told of the database's failure: %s", chat.id, describe(error))
            return False
        return True

    async def _send_next(self, job: Job[SendMessageJob], channel: Channel, pace: Send | None) -> None:
        chat, message = await job.commit_in([job.work.chat], _begin, job.work)
        if message is None:
            return
        if message.parts_sent == 0 and (reason := await self._veto(chat, message)):
            await job.finish(outbox.cancel_reply, message, reason)
            return
        cut = partial(split_reply, message, self._limits(channel, chat), self._language(chat, message))
        parts = cut() if len(message.text) < LONG_TEXT else await asyncio.to_thread(cut)
        work = job.work
        try:
            with self._counted(pace, channel, chat):
                if await self._sent_ephemerally(channel, work, message, parts):
                    work = replace(work, report=())
                elif message.parts_sent < len(parts):
                    await self._send_part(channel, chat, message, parts[message.parts_sent])
        except WindowShut:
            await job.finish(self._hold, job.work, chat, message)
            return
        except SendLater as refusal:
            if message.state != "sending":
                await job.commit_in([chat.id], messages.note_progress, message.id, "queued", message.parts_sent)
            raise self._retry_at(job, str(refusal), refusal.after) from None
        except NoAnswer as unknown:
            # A Problem would end the job, and this send may only have been cut off.
            raise ConnectionError(str(unknown)) from None
        if message.parts_sent + 1 < len(parts):
            await job.commit_in([chat.id], messages.note_progress, message.id, "queued", message.parts_sent + 1)
            raise RetryAt(self.clock.now())
        await job.finish_in([chat.id], self._delivered, work, message, len(parts))
        await _mark_read(channel, chat, message)

    def give_up(self, db: Db, work: SendMessageJob, error: str) -> None:
        """The job is now a dead letter. A reply that was cancelled meanwhile stays so."""
        if (message := messages.get(db, work.message)) and message.state != "recalled":
            messages.note_progress(db, message.id, "failed", message.parts_sent)
            self._forward(db, work, message)

    def _ready_channel(self, job: Job[SendMessageJob]) -> Channel:
        settings, now, channel_id = self.settings(), self.clock.now(), job.work.chat.partition(":")[0]
        if job.work.expires and now - job.row.created > settings.chat.reply_expiry:
            hours = (now - job.row.created) / 3600
            raise Problem(
                "The reply to {chat} expired unsent after {hours:.1f} hours. {error:phrase}",
                next_step="Replay it if it is still worth sending.",
                chat=job.work.chat,
                hours=hours,
                error=job.row.error,
            )
        channel = self.channels.get(channel_id)
        if channel is None:
            raise self._retry_at(job, Phrase("The channel {channel} is not running.", channel=channel_id).en)
        return channel

    def _pace(
        self, channel: Channel, chat: str, key: int | str, *, background: bool = False, inherited: bool = False
    ) -> Send | None:
        """None if the channel is not paced. The chat is held for the longer interval until it has been read."""
        configured = self.settings().channel(chat.partition(":")[0])
        if configured is None or configured.sends_per_second == 0:
            return None
        limits = channel.limits
        rate = configured.sends_per_second or limits.sends_per_second
        return Send(key, chat, background, rate, max(limits.chat_interval, limits.group_interval), inherited)

    @contextmanager
    def _counted(self, pace: Send | None, channel: Channel, chat: Chat) -> Iterator[None]:
        try:
            yield
        finally:
            if pace:
                interval = channel.limits.group_interval if chat.is_group else channel.limits.chat_interval
                self.pacer.sent(replace(pace, chat_interval=interval))

    def _limits(self, channel: Channel, chat: Chat) -> Limits:
        configured = self.settings().channel(chat.channel)
        return replace(channel.limits, buttons=False) if configured and not configured.buttons else channel.limits

    def _retry_at(self, job: Job[SendMessageJob], reason: str, after: float | None = None) -> Exception:
        waited = self.clock.now() - job.row.created
        if job.work.fallbacks and waited > FALL_BACK_AFTER:
            return Problem("{reason:phrase} It was passed on to {chat}.", reason=reason, chat=job.work.fallbacks[0])
        return RetryAt(self.clock.now() + (after or min(LONGEST_RETRY, max(1.0, waited / 2))), reason)

    def _language(self, chat: Chat, message: Message) -> Language:
        return language_of(message.text, chat.language or self.settings().language)

    async def _veto(self, chat: Chat, message: Message) -> str | None:
        for check in self.hooks.before_send:
            if reason := await check(chat, message):
                return reason
        return None

    async def _sent_ephemerally(
        self, channel: Channel, work: SendMessageJob, message: Message, parts: list[Part]
    ) -> bool:
        """Shows a private answer to its asker alone, in the group where they have just asked."""
        if not (work.report and getattr(channel, "ephemeral", False) and len(parts) == 1):
            return False
        [part], asked = parts, await self.store.read(_question_of, message)
        if not (isinstance(part, Text) and asked and (asked.chat, asked.sender) == (work.report[0], work.chat)):
            return False
        if asked.injected or self.clock.now() - asked.at > STILL_WATCHING:
            return False
        group, asker = asked.chat.partition(":")[2], asked.sender.partition(":")[2]
        reply = Reply(message.key, group, part.markdown, True, asked.route, asked.platform_id, buttons=part.buttons)
        try:
            async with asyncio.timeout(SEND_DEADLINE):
                await cast(SendsEphemeral, channel).send_ephemeral(reply, to=asker)
        except Undeliverable as refusal:
            log.info("An ephemeral answer goes to the direct chat instead. %s", refusal)
            return False
        return True

    async def _send_part(self, channel: Channel, chat: Chat, message: Message, part: Part) -> None:
        reply = _reply_for(chat, message)
        if message.parts_sent:
            reply = replace(reply, key=outbox.reply_key(message.key, str(message.parts_sent)))
        if isinstance(part, Attachment):
            data = await self.store.read(blobs.get, part.ref)
            if data is None:
                raise Problem("The file {name} was erased before it could be sent.", name=part.name)
            reply = replace(reply, file=File(part.kind, part.name, data))
        elif isinstance(part, File):
            reply = replace(reply, file=part)
        elif message.state == "sending" and not (
            channel.limits.idempotent and self.clock.now() - message.at < KEYS_LAST
        ):
            mark = POSSIBLE_REPEAT.say(self._language(chat, message))
            reply = replace(reply, text=f"{mark}\n\n{part.markdown}", buttons=part.buttons)
        else:
            reply = replace(reply, text=part.markdown, buttons=part.buttons)
        async with asyncio.timeout(SEND_DEADLINE):
            sent_as = await channel.send(reply)
        if sent_as and channel.limits.quotes_by_id:
            await self.store.write_in([chat.id], messages.note_sent_as, message.id, sent_as)

    def _delivered(self, db: Db, work: SendMessageJob, message: Message, parts: int) -> None:
        messages.note_progress(db, message.id, "sent", parts)
        for other in filter(None, (messages.get(db, each) for each in work.instead_of)):
            if other.state == "held":
                outbox.cancel_reply(db, other, f"delivered to {work.chat.partition(':')[0]} instead")
        if work.report:
            self._report(db, work.report[0], work.report[1], message)

    def _hold(self, db: Db, work: SendMessageJob, chat: Chat, message: Message) -> None:
        log.info("The platform takes nothing for %s until they write again.", work.chat)
        messages.note_progress(db, message.id, "held", message.parts_sent)
        if chats.get(db, chat.id) == chat:
            self._forward(db, work, message)
        else:  # They wrote while this was being refused.
            outbox.release_held(db, chat.id, self.clock.now())

    def _forward(self, db: Db, work: SendMessageJob, message: Message) -> None:
        if work.fallbacks:
            copy = outbox.post(
                db,
                work.fallbacks[0],
                message.text,
                self.clock.now(),
                cause=f"fallback:{message.key}",
                files=message.attachments,
                buttons=message.buttons,
                trace=message.trace,
                provenance=message.provenance,
                fallbacks=work.fallbacks[1:],
                report=work.report,
                expires=work.expires,
                instead_of=[*work.instead_of, message.id],
                scheduled=outbox.Scheduled.of(message),
            )
            if copy and message.conversation is None:
                outbox.keep_out_of_prompts(db, copy, trace=message.trace)
        elif work.report:
            self._report(db, work.report[0], work.report[2], message)

    def _report(self, db: Db, chat: str, text: str, about: Message) -> None:
        asked = _question_of(db, about)
        outbox.post(db, chat, text, self.clock.now(), cause=f"report:{about.key}", answering=asked, trace=about.trace)


def _question_of(db: Db, reply: Message) -> Message | None:
    said = [] if reply.trace is None else messages.of_trace(db, reply.trace)
    return next((message for message in said if message.role == "user"), None)


def _begin(db: Db, work: SendMessageJob) -> tuple[Chat, Message | None]:
    """Returns the message as it was. One that was already `sending` was cut off, with an unknown outcome."""
    chat, message = db.together(lambda: chats.get(db, work.chat), lambda: messages.get(db, work.message))
    if message is None or message.state in ("sent", "recalled"):
        return chat, None
    messages.note_progress(db, message.id, "sending", message.parts_sent)
    return chat, message


def _reply_for(chat: Chat, message: Message) -> Reply:
    route = message.route or chat.route or {}
    return Reply(message.key, chat.platform_id, group=chat.is_group, route=route, reply_to=message.reply_to)


async def _mark_read(channel: Channel, chat: Chat, message: Message) -> None:
    if message.reply_to and hasattr(channel, "mark_read"):
        try:
            await cast(MarksRead, channel).mark_read(_reply_for(chat, message))
        except Exception as error:  # noqa: BLE001 (a channel is supervised here)
            log.debug("A message could not be marked as read: %s", describe(error))
