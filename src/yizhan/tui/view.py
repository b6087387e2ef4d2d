"""All that the screen shows, read in one go. The database is the truth, so a restart shows the same."""

from yizhan.approvals import service as approval_service
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.pipeline.tables import conversations, messages
from yizhan.pipeline.tables.conversations import Conversation
from yizhan.pipeline.tables.messages import Message
from yizhan.tools.tables import tool_calls
from yizhan.tools.tables.tool_calls import LoggedToolCall

MOST_MESSAGES = 100
MOST_CONVERSATIONS = 100
MOST_CALLS = 12
CALLS_LOOKED_AT = 200


@frozen
class View:
    conversations: list[Conversation]
    messages: list[Message]
    calls: list[LoggedToolCall]
    """Newest first."""
    approvals: list[Approval]
    """Oldest first."""
    busy: bool


def read_view(db: Db, settings: Settings, chat: str) -> View:
    waiting = messages.waiting(db, chat)
    said = conversations.messages_of(db, chat, chats.get(db, chat).conversation, MOST_MESSAGES)
    pending = approval_service.inbox(db, person_of(db, settings, chat))
    return View(
        conversations.of_chat(db, chat, limit=MOST_CONVERSATIONS),
        [message for message in [*said, *waiting] if message.text or message.attachments],
        [call for call in tool_calls.page(db, limit=CALLS_LOOKED_AT) if call.chat == chat][:MOST_CALLS],
        [approval for approval in reversed(pending) if approval.series == "approval"],
        busy=bool(waiting),
    )
