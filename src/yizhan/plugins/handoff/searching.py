"""Lets the console's search find what staff answered."""

from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.pipeline.chat_view import ChatHistory
from yizhan.pipeline.outbox import reply_key
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.plugin import Db
from yizhan.plugins.handoff.repository import KIND
from yizhan.plugins.handoff.tables import staff_replies

STAFF_REPLIES = ChatHistory(staff_replies.COLLECTION, staff_replies.message_ids, for_authors=True)


def index_answer(db: Db, posted: int | None, handoff: Approval, asker: str) -> None:
    if posted and (message := messages.get(db, posted)):
        staff_replies.add(db, message, handoff.text, author=handoff.decided_by, name=handoff.decided_name, asker=asker)


def unindexed_answers(db: Db) -> list[tuple[Approval, Message]]:
    """Those that an earlier version stored."""
    answered = approvals.of_kind(db, KIND, "approved") if staff_replies.is_empty(db) else []
    return [
        (handoff, message)
        for handoff in answered
        for chat in {handoff.chat, handoff.asker}
        if handoff.decided_by
        and (message := messages.by_key(db, chat, reply_key(chat, f"handoff:{handoff.id}")))
        and message.text
    ]


def index_earlier_answers(db: Db) -> None:
    for handoff, message in unindexed_answers(db):
        index_answer(db, message.id, handoff, handoff.asker)
