"""In a chat where every reply is reviewed, so are reminders and the messages of workflows and sensors."""

import hashlib
import re
from dataclasses import replace
from itertools import count, takewhile

from yizhan.approvals import service as desk
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.config.settings import Settings
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.outbox import Scheduled
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db
from yizhan.plugins.drafts import repository as drafts
from yizhan.plugins.drafts.repository import ReplyDraft
from yizhan.plugins.reminders import formatting
from yizhan.plugins.reminders import repository as book
from yizhan.plugins.reminders import tables as reminders
from yizhan.plugins.reminders.tables import Reminder

HELD = "every message in this chat is reviewed first, so it became a draft"
STILL_WAITING = "an earlier ring of this reminder still waits for review"
REJECTED = "a reviewer rejected this reminder, so it was cancelled"


def hold(db: Db, settings: Settings, chat: Chat, message: Message, scheduled: Scheduled, now: float) -> str | None:
    """Why it is not sent now, or None. A reminder's words are reviewed once, however often it rings."""
    cause = f"unsent:{message.id}"
    reminder = reminders.get(db, scheduled.reminder)
    # If it was reworded since it rang, a decision on this message says nothing of its new words.
    if reminder and formatting.subject(reminder) in message.text:
        series = f"reminder:{reminder.key}:{hashlib.sha256(reminder.text.encode()).hexdigest()[:16]}"
        found = (approvals.by_cause(db, f"{series}:{number}") for number in count())
        earlier = list(filter(None, takewhile(bool, found)))
        last = earlier[-1] if earlier else _confirmation(db, reminder)
        if last and last.state == "approved" and not last.text:
            return None
        if last and last.state == "rejected":
            book.cancel(db, reminder.key)
            return REJECTED
        # A ring that waits for review is not one that failed to arrive.
        reminders.put(db, replace(reminder, message=None))
        if earlier and earlier[-1].state == "pending":
            if reminder.due is not None:
                return STILL_WAITING
            desk.withdraw(db, earlier[-1].id, now)
        cause = f"{series}:{len(earlier)}"
    files, language = [vars(file) for file in message.attachments], chat.language or settings.language
    draft = ReplyDraft(chat.id, message.text, files, message.grounds.to_json(), [], language, as_person=False)
    drafts.open_draft(db, settings, draft, now, cause=cause, chat=chat.id, asker=scheduled.by)
    return HELD


def _confirmation(db: Db, reminder: Reminder) -> Approval | None:
    """The draft of the reply that confirmed it, if that showed its words. A reminder's key begins with its turn's."""
    turn = re.match(r"turn:\d+", reminder.key)
    found = approvals.by_cause(db, f"draft:{turn[0]}") if turn else None
    return found if found and formatting.subject(reminder) in ReplyDraft(**found.arguments).text else None
