"""All that the screen shows, read in one go. The database is the truth, so a restart shows the same."""

from dataclasses import dataclass

from yizhan.approvals import desk
from yizhan.config.settings import Settings
from yizhan.people.directory import person_of
from yizhan.store import chats, conversations, messages, tool_calls
from yizhan.store.approvals import Approval
from yizhan.store.conversations import Conversation
from yizhan.store.db import Db
from yizhan.store.messages import Message
from yizhan.store.tool_calls import Logged

MOST_MESSAGES = 100
MOST_CONVERSATIONS = 100
MOST_CALLS = 12
CALLS_LOOKED_AT = 200


@dataclass(frozen=True)
class View:
    conversations: list[Conversation]
    messages: list[Message]
    calls: list[Logged]
    """Newest first."""
    approvals: list[Approval]
    """Oldest first."""
    busy: bool


def read_view(db: Db, settings: Settings, chat: str) -> View:
    waiting = messages.waiting(db, chat)
    said = conversations.messages_of(db, chat, chats.get(db, chat).conversation, MOST_MESSAGES)
    pending = desk.inbox(db, person_of(db, settings, chat))
    return View(
        conversations.of_chat(db, chat, limit=MOST_CONVERSATIONS),
        [message for message in [*said, *waiting] if message.text or message.attachments],
        [call for call in tool_calls.page(db, limit=CALLS_LOOKED_AT) if call.chat == chat][:MOST_CALLS],
        [approval for approval in reversed(pending) if approval.series == "approval"],
        busy=bool(waiting),
    )
