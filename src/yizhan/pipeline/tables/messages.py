"""Everything said in every chat, in both directions. The inbox and the outbox are states of these rows."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Column, Double, Index, Integer, Text, bindparam, func, select, text, update

from yizhan.core.events import Attachment, Button, Route
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.db.columns import Id, JsonText, numbered_table, partial_index, upsert
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock
from yizhan.identity.tables.chats import chats

Role = Literal["user", "assistant", "owner"]
"""`owner` is the signed-in person whose account a channel uses."""

State = Literal["waiting", "done", "refused", "recalled", "queued", "sending", "held", "sent", "failed"]
"""Inbound: waiting, then done, refused (the sender was shut out), recalled or failed.

Outbound: queued, sending, or held until the person writes again; then sent or failed.
"""

# Literals, because neither database uses a partial index for a bound value.
_WAITING = text("state = 'waiting'")
_HELD = text("state = 'held'")
_OWNER = text("role = 'owner'")

messages = numbered_table(
    "messages",
    Column("chat", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("role", Text, nullable=False),
    Column("sender", Text, nullable=False, server_default=""),
    Column("sender_name", Text, nullable=False, server_default=""),
    Column("text", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("details", JsonText, nullable=False),
    Column("conversation", Integer),
    Column("trace", Id),
    Column("parts_sent", Integer, nullable=False, server_default="0"),
    Index(None, "chat", "key", unique=True),
    Index(None, "chat", "id"),
    Index(None, "trace"),
    Index(None, "sender"),
    partial_index("ix_messages_owner", "id", where=_OWNER),
    partial_index("ix_messages_waiting", "chat", "id", where=_WAITING),
    partial_index("ix_messages_held", "chat", "id", where=_HELD),
)


@frozen
class Message:
    id: int
    chat: str
    key: str
    """The platform's id for an inbound message, and the idempotency key of an outbound one."""
    role: Role
    sender: str
    """An identity; empty for our own."""
    sender_name: str
    text: str
    """Plain text inbound, Markdown outbound."""
    at: float
    state: State
    details: Json
    """The rarely set values that the properties below read."""
    conversation: int | None
    trace: int | None
    parts_sent: int

    @property
    def mentioned(self) -> bool:
        return bool(self.details.get("mentioned"))

    @property
    def from_bot(self) -> bool:
        return bool(self.details.get("bot"))

    @property
    def immediate(self) -> bool:
        """A person typed it, and it is a command that does not queue."""
        return bool(self.details.get("immediate"))

    @property
    def injected(self) -> bool:
        """We made it ourselves, in its sender's name."""
        return bool(self.details.get("injected"))

    @property
    def platform_id(self) -> str | None:
        """The message that an answer to this one replies to. For a press, that is the one with the button."""
        return None if self.injected else str(self.details.get("pressed", self.key))

    @property
    def buttons(self) -> tuple[Button, ...]:
        return tuple(Button(**fields) for fields in self.details.get("buttons", ()))

    @property
    def stops(self) -> bool:
        """It was taken as `/stop`, in whatever words."""
        return self.immediate and bool(self.details.get("stops"))

    @property
    def is_progress(self) -> bool:
        """It says only that we are still working, and is for the people in the chat, not for a model."""
        return bool(self.details.get("progress"))

    @property
    def quoted(self) -> str:
        return str(self.details.get("quoted", ""))

    @property
    def route(self) -> Route:
        return dict(self.details.get("route", ()))

    @property
    def reply_to(self) -> str | None:
        return self.details.get("reply_to")

    @property
    def provenance(self) -> Provenance:
        """What one of our replies rests on."""
        return Provenance.from_json(self.details.get("grounds"))

    @property
    def attachments(self) -> tuple[Attachment, ...]:
        stored = self.details.get("attachments")
        return tuple(Attachment(**fields) for fields in stored) if stored else ()


def details(*, attachments: Iterable[Attachment] = (), route: Route | None = None, **others: object) -> Json:
    every = {"attachments": [vars(attachment) for attachment in attachments], "route": dict(route or ()), **others}
    return {name: value for name, value in every.items() if value}


_ADD = under_lock(upsert(messages).on_conflict_do_nothing().returning(messages.c.id), by="chat")
_its_conversation = select(chats.c.conversation).where(chats.c.id == bindparam("chat")).scalar_subquery()
_ADD_TO_CURRENT = _ADD.values(chat=bindparam("chat"), conversation=func.coalesce(_its_conversation, 1))
_GET = select(messages).where(messages.c.id == bindparam("message"))
_in_chat = select(messages).where(messages.c.chat == bindparam("chat"))
_BY_KEY = _in_chat.where(messages.c.key == bindparam("key"))
_WAITING_IN = _in_chat.where(_WAITING).order_by(messages.c.id).limit(100)
_HELD_IN = _in_chat.where(_HELD).order_by(messages.c.id)
_OF_TRACE = select(messages).where(messages.c.trace == bindparam("trace")).order_by(messages.c.id)
_BETWEEN = _in_chat.where(messages.c.id > bindparam("after"), messages.c.id < bindparam("before"))
_LATEST = _BETWEEN.order_by(messages.c.id.desc()).limit(bindparam("most"))
_recent = _LATEST.with_only_columns(*messages.c["id", "sender", "text", "at", "state", "conversation"]).subquery()
_RECENTLY_SAID = (
    select(_recent.c.text)
    .where(_recent.c.sender == bindparam("by"), _recent.c.conversation == bindparam("within"))
    .where(_recent.c.state == "done", _recent.c.at > bindparam("since"))
    .order_by(_recent.c.id.desc())
)
_EARLIEST = _BETWEEN.order_by(messages.c.id).limit(bindparam("most"))
_this = update(messages).where(messages.c.id == bindparam("message"))
# A turn settles only its own messages, and a send job changes only its own. Each holds the lock on that chat.
_SETTLE = under_lock(
    _this.where(messages.c.state != "recalled").values(
        state=bindparam("state"), trace=bindparam("trace"), conversation=bindparam("conversation")
    )
)
_REWRITE = _this.values(text=bindparam("text"), details=bindparam("details"), state=bindparam("state"))
_PROGRESS = under_lock(_this.values(state=bindparam("state"), parts_sent=bindparam("parts_sent")))
_SET_DETAILS = under_lock(_this.where(messages.c.chat == bindparam("of")).values(details=bindparam("details")), by="of")

END = 2**62
CURRENT = -1
"""In place of a number, for `add`: the conversation that the chat is in."""


def add(
    db: Db,
    *,
    chat: str,
    key: str,
    role: Role,
    text: str,
    at: float,
    state: State,
    details: Json,
    sender: str = "",
    sender_name: str = "",
    conversation: int | None = None,
    trace: int | None = None,
) -> int | None:
    """Returns its id, or None if the chat already has a message with this key."""
    added: int | None = db.value(
        _ADD_TO_CURRENT if conversation == CURRENT else _ADD,
        chat=chat,
        key=key,
        role=role,
        sender=sender,
        sender_name=sender_name,
        text=text,
        at=at,
        state=state,
        details=details,
        conversation=conversation,
        trace=trace,
    )
    return added


def get(db: Db, message: int) -> Message | None:
    row = db.first(_GET, message=message)
    return Message(*row) if row else None


def by_key(db: Db, chat: str, key: str) -> Message | None:
    row = db.first(_BY_KEY, chat=chat, key=key)
    return Message(*row) if row else None


def waiting(db: Db, chat: str) -> list[Message]:
    """The oldest inbound messages that no turn has dealt with."""
    return [Message(*row) for row in db.all(_WAITING_IN, chat=chat)]


def is_waiting(db: Db, message: int) -> bool:
    return (found := get(db, message)) is not None and found.state == "waiting"


def of_trace(db: Db, trace: int) -> list[Message]:
    """A turn's messages and its replies."""
    return [Message(*row) for row in db.all(_OF_TRACE, trace=trace)]


def held(db: Db, chat: str) -> list[Message]:
    return [Message(*row) for row in db.all(_HELD_IN, chat=chat)]


def latest(db: Db, chat: str, most: int, *, after: int = 0, before: int = END) -> list[Message]:
    """The last few between two ids, oldest first."""
    return [Message(*row) for row in reversed(db.all(_LATEST, chat=chat, after=after, before=before, most=most))]


def said_before(db: Db, message: Message, conversation: int, *, most: int, since: float) -> list[str]:
    """Of the chat's last few messages before this one, the texts of its sender's that are done with. Newest first."""
    whose = {"chat": message.chat, "by": message.sender, "within": conversation}
    return [row.text for row in db.all(_RECENTLY_SAID, **whose, after=0, before=message.id, most=most, since=since)]


def repeats_of(db: Db, message: Message, *, most: int) -> list[Message]:
    """Earlier ones in its chat, with the same sender and text. Newest first."""
    same = _LATEST.where(messages.c.sender == message.sender, messages.c.text == message.text)
    return [Message(*row) for row in db.all(same, chat=message.chat, after=0, before=message.id, most=most)]


def name_in(db: Db, chat: str, sender: str) -> str:
    """The name that the platform last gave them there."""
    theirs = select(messages.c.sender_name).where(messages.c.sender == sender, messages.c.chat == chat)
    return str(db.value(theirs.where(messages.c.sender_name != "").order_by(messages.c.id.desc()).limit(1)) or "")


def following(db: Db, chat: str, after: int, most: int) -> list[Message]:
    return [Message(*row) for row in db.all(_EARLIEST, chat=chat, after=after, before=END, most=most)]


def set_state(db: Db, message: int, state: State, *, trace: int | None, conversation: int | None) -> None:
    db.send(_SETTLE, message=message, state=state, trace=trace, conversation=conversation)


def rewrite(db: Db, message: int, *, text: str, details: Json, state: State) -> None:
    db.run(_REWRITE, message=message, text=text, details=details, state=state)


def note_progress(db: Db, message: int, state: State, parts_sent: int) -> None:
    db.send(_PROGRESS, message=message, state=state, parts_sent=parts_sent)


def requeue_failed(db: Db, chat: str) -> None:
    """Put the chat's inbound messages whose turn failed back into its inbox."""
    failed = (messages.c.chat == chat, messages.c.role == "user", messages.c.state == "failed")
    db.run(update(messages).where(*failed).values(state="waiting"))


def note_sent_as(db: Db, message: int, platform_id: str) -> None:
    """Remember the platform's id for one part of a reply."""
    if sent := get(db, message):
        ids = [*sent.details.get("sent_as", ()), platform_id]
        db.send(_SET_DETAILS, message=message, of=sent.chat, details=sent.details | {"sent_as": ids})


def by_platform_id(db: Db, chat: str, platform_id: str) -> Message | None:
    """Any message that came in, or one of ours among the chat's last 200."""
    return by_key(db, chat, platform_id) or next(
        (message for message in latest(db, chat, 200) if platform_id in message.details.get("sent_as", ())), None
    )
