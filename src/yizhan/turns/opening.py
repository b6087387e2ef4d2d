"""Makes a turn from a chat's oldest waiting messages."""

from itertools import takewhile

from yizhan.config.settings import Settings
from yizhan.conversation.inbox import turn_key
from yizhan.conversation.turn import Expectation, Turn, parse_command
from yizhan.core.language import language_of
from yizhan.people.directory import person_of, readers_of
from yizhan.store import chats, expectations, messages
from yizhan.store.chats import Chat
from yizhan.store.db import Db
from yizhan.store.messages import Message

FOLLOW_UP_SECONDS = 600
FOLLOW_UP_MESSAGES = 6
LONGEST_TEXT = 32_000


def open_turn(db: Db, settings: Settings, chat_id: str, now: float) -> Turn | None:
    waiting = messages.waiting(db, chat_id)
    if not waiting:
        return None
    burst, chat = _burst(waiting), chats.get(db, chat_id)
    asker = person_of(db, settings, burst[0].sender, burst[0].sender_name)
    text = "\n".join(filter(None, (message.text.strip() for message in burst)))[:LONGEST_TEXT]
    expected = expectations.get(db, asker.identity, chat_id, now)
    return Turn(
        key=turn_key(burst[0].id),
        chat=chat,
        messages=burst,
        text=text,
        asker=asker,
        readers=readers_of(settings, chat, asker),
        language=language_of(text, chat.language or settings.language),
        now=now,
        expected=Expectation(*expected) if expected else None,
        previous=_previous_question(db, chat, burst[0]),
    )


def _burst(waiting: list[Message]) -> tuple[Message, ...]:
    """One person's messages in a row. A command, or a message that we made ourselves, stands alone."""

    def merges(message: Message) -> bool:
        return message.sender == waiting[0].sender and not message.injected and not parse_command(message.text)

    return tuple(takewhile(merges, waiting)) or (waiting[0],)


def _previous_question(db: Db, chat: Chat, first: Message) -> str:
    for message in reversed(messages.latest(db, chat.id, FOLLOW_UP_MESSAGES, before=first.id)):
        recent = first.at - message.at < FOLLOW_UP_SECONDS and message.conversation == chat.conversation
        if recent and message.sender == first.sender and message.state == "done" and not parse_command(message.text):
            return message.text
    return ""
