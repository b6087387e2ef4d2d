"""Splits a reply into the texts and files that a channel can take, each of which is one send."""

from dataclasses import replace
from functools import lru_cache

from yizhan.channels.markup import split
from yizhan.core.channel import Limits
from yizhan.core.events import Attachment, Button, File
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase
from yizhan.core.markdown import escape
from yizhan.pipeline import buttons
from yizhan.pipeline.tables.messages import Message

ROOM_FOR_MARK = 32
"""For "(possible repeat)", which a part gets if it is sent again."""
NO_FILES = Phrase("(This app cannot take the file {name}.)")
LONGEST_IN_MESSAGES = 20_000
"""A longer reply, unless one message can hold it, would flood the chat."""
OPENING = 500
AS_FILE = Phrase("This reply has {length:,} characters, so the whole of it is in the file.")
CUT_SHORT = Phrase(
    "This reply has {length:,} characters and this app takes no files, so here is its start. Ask for it in parts."
)
REPLY_FILE = "reply.md"


@frozen
class Text:
    markdown: str
    buttons: tuple[Button, ...] = ()


Part = Text | Attachment | File


def split_reply(message: Message, limits: Limits, language: Language) -> list[Part]:
    files = [file if file.kind in limits.files else replace(file, kind="file") for file in message.attachments]
    notices = [NO_FILES.say(language, name=escape(file.name)) for file in files if file.kind not in limits.files]
    shown, whole = _shortened(message, limits, language)
    if not (limits.buttons or limits.as_person):
        notices.append(buttons.as_text(message.buttons, message.text))
    text = "\n\n".join(filter(None, [*notices, shown] if shown != message.text else [shown, *notices]))
    texts = [Text(each) for each in split(text, _with_room_for_mark(limits))] if text else []
    if texts and limits.buttons:
        texts[-1] = replace(texts[-1], buttons=message.buttons)
    return [*texts, *whole, *(file for file in files if file.kind in limits.files)]


@lru_cache
def _with_room_for_mark(limits: Limits) -> Limits:
    return replace(limits, max_length=limits.max_length - ROOM_FOR_MARK)


def _shortened(message: Message, limits: Limits, language: Language) -> tuple[str, list[File]]:
    """The notice comes first, because the cut may fall inside a block of code."""
    text, length = message.text, len(message.text)
    if length <= max(LONGEST_IN_MESSAGES, limits.max_length):
        return text, []
    if "file" in limits.files:
        file = File("file", REPLY_FILE, text.encode(errors="replace"))
        return f"{AS_FILE.say(language, length=length)}\n\n{text[:OPENING]}…", [file]
    if message.conversation is None:
        return text, []  # A request for approval must be seen whole.
    return f"{CUT_SHORT.say(language, length=length)}\n\n{text[:LONGEST_IN_MESSAGES]}…", []
