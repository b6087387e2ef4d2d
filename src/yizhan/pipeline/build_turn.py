"""Makes a turn from a chat's oldest waiting messages."""

from collections.abc import Sequence

from yizhan.config.settings import Settings
from yizhan.core.language import reply_language
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.attachments import MOST_ATTACHMENTS
from yizhan.pipeline.inbox import TakeTurn, turn_key
from yizhan.pipeline.tables import expectations, messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import ExpectedReply, Turn, parse_command

FOLLOW_UP_SECONDS = 600
FOLLOW_UP_MESSAGES = 6
LONGEST_TEXT = 32_000


def build_turn(db: Db, settings: Settings, work: TakeTurn, now: float) -> Turn | None:
    waiting = [message for message in messages.waiting(db, work.chat) if message.immediate or not work.immediate]
    return turn_of(db, settings, _burst(waiting), now) if waiting else None


def turn_of(db: Db, settings: Settings, burst: tuple[Message, ...], now: float) -> Turn:
    first, text = burst[0], text_of(burst)
    chat, asker, expected = db.together(
        lambda: chats.get(db, first.chat),
        lambda: person_of(db, settings, first.sender, first.sender_name),
        lambda: expectations.get(db, first.sender, first.chat, now),
    )
    return Turn(
        key=turn_key(burst[0].id),
        chat=chat,
        messages=burst,
        text="/stop" if burst[0].stops else text,
        asker=asker,
        readers=readers_of(settings, chat, asker),
        language=asker.language or reply_language(text, chat.language, settings.language),
        now=now,
        expected=ExpectedReply(*expected) if expected else None,
        previous=_previous_question(db, chat, burst[0]),
    )


def text_of(burst: Sequence[Message]) -> str:
    return "\n".join(filter(None, (message.text.strip() for message in burst)))[:LONGEST_TEXT]


def _burst(waiting: list[Message]) -> tuple[Message, ...]:
    """One person's messages in a row, as many as a turn can read. A command, or one that we made, stands alone."""
    length = files = 0
    for place, message in enumerate(waiting):
        length, files = length + len(message.text) + 1, files + len(message.attachments)
        alone = message.injected or message.stops or parse_command(message.text)
        full = length > LONGEST_TEXT or (message.attachments and files > MOST_ATTACHMENTS)
        if alone or full or message.sender != waiting[0].sender:
            return tuple(waiting[: place or 1])
    return tuple(waiting)


def _previous_question(db: Db, chat: Chat, first: Message) -> str:
    since = first.at - FOLLOW_UP_SECONDS
    said = messages.said_before(db, first, chat.conversation, most=FOLLOW_UP_MESSAGES, since=since)
    # An API client may give the history itself.
    return next((text for text in said if not parse_command(text)), str(first.details.get("previous", "")))
