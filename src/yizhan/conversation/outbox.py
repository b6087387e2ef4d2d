"""The one way to say something in a chat. What is posted is delivered, or becomes a dead letter."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from yizhan.config.settings import TERMINAL_CHANNEL
from yizhan.core.events import Attachment
from yizhan.jobs import work as jobs
from yizhan.store import chats, messages
from yizhan.store.db import Db
from yizhan.store.messages import Message

POSTED = "messages:posted"
"""Signalled with the chat's id."""


@dataclass(frozen=True)
class Send(jobs.Work):
    kind = "send"
    chat: str
    message: int
    fallbacks: Sequence[str] = ()
    """Other chats to try in turn if this one cannot be reached."""
    report: Sequence[str] = ()
    """A chat, what to tell it once this is delivered, and what to tell it if this is refused."""
    expires: bool = True

    @property
    def queue(self) -> jobs.Queue:
        return "terminal" if self.chat.startswith(f"{TERMINAL_CHANNEL}:") else "gateway"

    @property
    def lane(self) -> str:
        return f"send:{self.chat}"


def reply_key(chat: str, cause: str) -> str:
    return hashlib.sha256(f"{chat}\n{cause}".encode(errors="replace")).hexdigest()[:32]


def post(
    db: Db,
    chat: str,
    text: str,
    now: float,
    *,
    cause: str,
    files: Sequence[Attachment] = (),
    answering: Message | None = None,
    trace: int | None = None,
    fallbacks: Sequence[str] = (),
    report: Sequence[str] = (),
    expires: bool = True,
) -> int | None:
    """Queue Markdown for a chat, and return its message id. The caller has applied the readers rule.

    `cause` names the occasion, such as `reminder:12:1772416800`: a chat is told once for each, and None means it was.
    """
    details = messages.details(
        attachments=files, route=answering.route if answering else None, reply_to=answering.key if answering else None
    )
    message = messages.add(
        db,
        chat=chat,
        key=reply_key(chat, cause),
        role="assistant",
        text=text,
        at=now,
        state="queued",
        details=details,
        conversation=chats.get(db, chat).conversation,
        trace=trace,
    )
    if message is not None:
        jobs.add(db, Send(chat, message, tuple(fallbacks), tuple(report), expires), now)
        db.signal(POSTED, chat)
    return message
