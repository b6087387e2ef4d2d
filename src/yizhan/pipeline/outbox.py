"""The one way to say something in a chat. What is posted is delivered, or becomes a dead letter."""

import hashlib
from collections.abc import Sequence
from functools import partial

from yizhan.config.settings import TERMINAL_CHANNEL
from yizhan.core.errors import Problem
from yizhan.core.events import MOST_BUTTONS, Attachment, Button
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.markdown import escape
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import messages
from yizhan.pipeline.tables.messages import Message
from yizhan.pipeline.turn import Outcome, PendingWrite, Turn

POSTED = "messages:posted"
"""Signalled with the chat's id."""

SENT_PRIVATELY = Phrase("{name}, I have sent you the answer privately.")
MESSAGE_ME = Phrase("{name}, please message me first, and I will answer there.")


@frozen
class SendMessageJob(jobs.JobSpec):
    kind = "send"
    chat: str
    message: int
    fallbacks: Sequence[str] = ()
    """Other chats to try in turn if this one cannot be reached."""
    report: Sequence[str] = ()
    """A chat, what to tell it once this is delivered, and what to tell it if this is refused."""
    expires: bool = True
    instead_of: Sequence[int] = ()
    """The same text, held in other chats. Once this is delivered they need not be."""
    is_ring: bool = False
    """A reminder has no place in the conversation, so replies need not wait behind it."""

    @property
    def queue(self) -> jobs.Queue:
        return "terminal" if self.chat.startswith(f"{TERMINAL_CHANNEL}:") else "gateway"

    @property
    def lane(self) -> str:
        return f"send:{self.chat} rings" if self.is_ring else f"send:{self.chat}"


@frozen
class Scheduled:
    """Marks a message that no turn's reviewers have seen, because a clock or an event caused it."""

    by: str
    series: str = ""
    """The key of its `Series`, if it has one."""

    @classmethod
    def of(cls, message: Message) -> "Scheduled | None":
        # Earlier versions stored the series under another name.
        stored = dict(message.details.get("scheduled", {}))
        return cls(stored.pop("by"), *stored.values()) if stored else None


@frozen
class Series:
    """Words that somebody asked to have sent later, perhaps many times."""

    id: str
    """It changes when the words do."""
    words: str
    """As each message shows them."""
    turn: str
    """The key of the turn that asked for it, if one did."""
    goes_on: bool
    cancel: PendingWrite
    note_held: PendingWrite
    """Its latest message waits for a person, and so has not failed to arrive."""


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
    buttons: Sequence[Button] = (),
    answering: Message | None = None,
    trace: int | None = None,
    provenance: Provenance | None = None,
    fallbacks: Sequence[str] = (),
    report: Sequence[str] = (),
    expires: bool = True,
    instead_of: Sequence[int] = (),
    scheduled: Scheduled | None = None,
    is_progress: bool = False,
) -> int | None:
    """Queue Markdown for a chat, and return its message id. The caller has applied the readers rule.

    `cause` names the occasion, such as `digest:2026-03-02`: a chat is told once for each, and None means it was.
    """
    if len(buttons) > MOST_BUTTONS:
        raise ValueError(f"A message takes up to {MOST_BUTTONS} buttons.")
    background = scheduled is not None
    if answering and answering.injected:
        answering, background = None, True
    details = messages.details(
        attachments=files,
        route=answering.route if answering else None,
        reply_to=answering.platform_id if answering else None,
        buttons=[vars(button) for button in buttons],
        grounds=provenance and provenance.to_json(),
        scheduled=scheduled and vars(scheduled),
        progress=is_progress,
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
        conversation=messages.CURRENT,
        trace=trace,
    )
    if message is not None:
        is_ring = bool(scheduled and scheduled.series)
        send = SendMessageJob(chat, message, tuple(fallbacks), tuple(report), expires, tuple(instead_of), is_ring)
        jobs.add(db, send, now, background=background)
        db.signal(POSTED, chat)
    return message


def answer(
    db: Db, turn: Turn, outcome: Outcome, now: float, *, trace: int | None, scheduled: Scheduled | None = None
) -> int | None:
    """Post a turn's reply under the readers rule: where it was asked if those readers may see it, else to the asker."""
    say = partial(
        post,
        db,
        text=outcome.text,
        now=now,
        cause=turn.key,
        files=outcome.files,
        buttons=outcome.buttons,
        trace=trace,
        provenance=outcome.provenance,
        scheduled=scheduled,
    )
    if turn.readers.may_see_all(outcome.needs):
        return say(turn.chat.id, answering=turn.messages[-1] if turn.messages else None)
    if not turn.asker_readers.may_see_all(outcome.needs):
        raise Problem("A reply rested on something that its asker may not see, and was not sent.")
    name = escape(turn.asker.name)
    report = (turn.chat.id, SENT_PRIVATELY.say(turn.language, name=name), MESSAGE_ME.say(turn.language, name=name))
    return say(turn.asker.identity, report=report)


def keep_out_of_prompts(db: Db, posted: int, *, trace: int | None = None) -> None:
    """It is in no conversation, so the people in the chat read it and the model does not."""
    messages.set_state(db, posted, "queued", trace=trace, conversation=None)


def cancel_reply(db: Db, reply: Message, reason: str) -> None:
    """It will not be sent after all, and its trace says why."""
    messages.rewrite(db, reply.id, text=reply.text, details=reply.details | {"called_off": reason}, state="recalled")


def send_after_all(db: Db, reply: int, now: float) -> None:
    """Takes back `cancel_reply`, unless its words have been erased since."""
    if (found := messages.get(db, reply)) and "called_off" in found.details and (found.text or found.attachments):
        details = {name: value for name, value in found.details.items() if name != "called_off"}
        messages.rewrite(db, reply, text=found.text, details=details, state="queued")
        jobs.add(db, SendMessageJob(found.chat, reply), now)
        db.signal(POSTED, found.chat)


def release_held(db: Db, chat: str, now: float) -> None:
    """The person has written, so the platform takes messages for them again."""
    for message in messages.held(db, chat):
        # Without its own route, which is stale, it takes the chat's latest.
        details = {name: value for name, value in message.details.items() if name != "route"}
        messages.rewrite(db, message.id, text=message.text, details=details, state="queued")
        jobs.add(db, SendMessageJob(chat, message.id), now)
