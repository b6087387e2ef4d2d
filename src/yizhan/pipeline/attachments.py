"""Turns a turn's images, voice and files into text, once it is known that the turn will be answered."""

import logging
from dataclasses import replace
from functools import partial

from yizhan.core.channel import Downloads
from yizhan.core.errors import Problem
from yizhan.core.events import Attachment
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase, language_of
from yizhan.core.readers import Audience
from yizhan.core.verdict import Verdict
from yizhan.media.media import Media
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.turn import Outcome, TraceStep, Turn

MOST_ATTACHMENTS = 10
UNREADABLE = Phrase("I could not read that. Please type your question, or send it in another format.")

log = logging.getLogger(__name__)

UNREADABLE_ATTACHMENT = Verdict(
    "answered",
    "unreadable_attachment",
    Phrase("what was sent could not be read"),
    counts_as="failed",
)
ONLY_STICKER = Verdict("ignored", "only_sticker", Phrase("it was only a sticker"))
EMPTY_MESSAGE = Verdict("ignored", "empty_message", Phrase("the message was empty"))
NO_QUESTION = Verdict("answered", "no_question", Phrase("it only quoted a message"), counts_as="other")
WHAT_ABOUT_IT = Phrase("What would you like to know about that?")


def _without_content(turn: Turn) -> Outcome:
    """No app lets a person send nothing, so in a direct chat this was something that its channel could not read."""
    last = turn.messages[-1]
    if last.from_bot or (turn.chat.is_group and not (last.mentioned and last.quoted)):
        return Outcome(EMPTY_MESSAGE)
    if last.quoted:
        return Outcome(NO_QUESTION, WHAT_ABOUT_IT.say(turn.language))
    return Outcome(UNREADABLE_ATTACHMENT, UNREADABLE.say(turn.language))


@frozen
class Attachments:
    media: Media
    channels: ChannelRegistry
    hooks: PipelineHooks

    async def to_text(self, turn: Turn) -> tuple[Turn, Outcome | None]:
        """Also gives the outcome, if nothing is left to answer."""
        attachments = [each for message in turn.messages for each in message.attachments][:MOST_ATTACHMENTS]
        if not attachments:
            return turn, None if turn.text else _without_content(turn)
        if not turn.text and all(each.kind == "sticker" for each in attachments):
            return turn, Outcome(ONLY_STICKER)
        parts, problems = [], []
        for attachment in attachments:
            try:
                parts.append(await self._read(turn, attachment))
            except Problem as problem:
                log.warning("A %s in %s could not be read: %s", attachment.kind, turn.chat.id, problem)
                problems.append(TraceStep("media", str(problem), Audience()))
                parts.append(f"[{attachment.kind} that could not be read]")
        if not turn.text and len(problems) == len(attachments):
            verdict = UNREADABLE_ATTACHMENT
            return turn, Outcome(verdict, UNREADABLE.say(turn.language), steps=tuple(problems))
        text = self.hooks.masked("\n".join([turn.text, *parts]).strip())
        spoken = "\n".join(part for part, each in zip(parts, attachments, strict=True) if each.kind == "voice")
        language = turn.asker.language or language_of(turn.text or spoken, turn.language)
        return replace(turn, text=text, language=language), None

    async def bytes_of(self, turn: Turn, attachment: Attachment) -> bytes:
        """For a feature that needs the file itself. Raises Problem."""
        return await self.media.bytes_of(attachment, partial(self._download, turn.chat.channel))

    async def _read(self, turn: Turn, attachment: Attachment) -> str:
        download = partial(self._download, turn.chat.channel)
        text = await self.media.to_text(attachment, download, chat=turn.chat.id, person=turn.asker.identity)
        label = " ".join(filter(None, [attachment.kind, attachment.name if attachment.kind == "file" else ""]))
        return text if attachment.kind == "voice" else f"[{label}]\n{text}"

    async def _download(self, channel_id: str, attachment: Attachment, max_bytes: int) -> bytes:
        channel = self.channels.get(channel_id)
        if not isinstance(channel, Downloads):
            raise Problem("The channel {channel_id} cannot fetch files just now.", channel_id=channel_id)
        return await channel.download(attachment, max_bytes=max_bytes)
