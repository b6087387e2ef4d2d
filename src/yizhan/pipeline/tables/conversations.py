"""A chat's conversations, numbered from 1. The current one is `chats.conversation`, and needs no row until it ends."""

from sqlalchemy import (
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    false,
    func,
    insert,
    literal,
    select,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, metadata, upsert
from yizhan.db.connection import Db, Row
from yizhan.identity.tables import chats
from yizhan.pipeline.tables.exchanges import exchanges
from yizhan.pipeline.tables.messages import END, Message, messages
from yizhan.pipeline.tables.traces import traces

LONGEST_TITLE = 60

conversations = Table(
    "conversations",
    metadata,
    Column("chat", Text, primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("title", Text, nullable=False, server_default=""),
    Column("at", Double, nullable=False),
    Column("parent", Integer),
    Column("fork", Id),
    Column("deleted", Boolean, nullable=False, server_default=false()),
)

Index("ix_messages_conversation", messages.c.chat, messages.c.conversation, messages.c.id)


@frozen
class Conversation:
    number: int
    title: str
    """Plain text: the one it was given, else its first words. Empty while nothing has been said."""
    last_at: float
    current: bool
    parent: int | None
    """The conversation that it is a branch of."""


_this = (conversations.c.chat == bindparam("of"), conversations.c.number == bindparam("which"))
_ADD = upsert(conversations).on_conflict_do_nothing()
_ROW = select(conversations).where(*_this)
_HIGHEST = select(func.max(conversations.c.number)).where(conversations.c.chat == bindparam("of"))
_NUMBERS = (
    select(conversations.c.number)
    .where(conversations.c.chat == bindparam("of"), conversations.c.number < bindparam("before"))
    .where(~conversations.c.deleted)
    .order_by(conversations.c.number.desc())
    .limit(bindparam("most"))
)
_in_it = (messages.c.chat == bindparam("of"), messages.c.conversation == bindparam("which"))
_OPENING = (
    select(messages.c.text)
    .where(*_in_it, messages.c.role == "user", messages.c.state == "done", messages.c.text != "")
    .where(func.substr(messages.c.text, 1, 1).not_in([literal("/"), literal("／")]))
    .order_by(messages.c.id)
    .limit(1)
)
_LATEST = (
    select(messages)
    .where(*_in_it, messages.c.id < bindparam("before"), messages.c.state != "recalled")
    .order_by(messages.c.id.desc())
    .limit(bindparam("most"))
)


def get(db: Db, chat: str, number: int) -> Conversation | None:
    row, current = db.first(_ROW, of=chat, which=number), chats.get(db, chat).conversation == number
    if row.deleted if row else not current:
        return None
    title = (row and row.title) or db.value(_OPENING, of=chat, which=number) or ""
    last = db.first(_LATEST, of=chat, which=number, before=END, most=1) or row
    return Conversation(number, as_title(title), last.at if last else 0.0, current, row.parent if row else None)


def of_chat(db: Db, chat: str, *, before: int = 2**31 - 1, limit: int = 20) -> list[Conversation]:
    """Highest number first."""
    numbers = {row.number for row in db.all(_NUMBERS, of=chat, before=before, most=limit)}
    numbers.add(chats.get(db, chat).conversation)
    page = sorted((number for number in numbers if number < before), reverse=True)[:limit]
    return [found for number in page if (found := get(db, chat, number))]


def messages_of(db: Db, chat: str, number: int, most: int, *, before: int = END) -> list[Message]:
    """The last few, oldest first, with what a branch took over. One that still waits for its turn is in none."""
    found: list[Row] = []
    which: int | None = number
    while which is not None and len(found) < most:
        found += db.all(_LATEST, of=chat, which=which, before=before, most=most - len(found))
        row = db.first(_ROW, of=chat, which=which)
        which, before = (row.parent, min(before, row.fork or END)) if row else (None, before)
    return [Message(*row) for row in reversed(found)]


def as_title(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= LONGEST_TITLE else line[: LONGEST_TITLE - 1] + "…"


def next_number(db: Db, chat: str) -> int:
    return max(int(db.value(_HIGHEST, of=chat) or 0), chats.get(db, chat).conversation) + 1


def start(db: Db, chat: str, now: float, title: str = "") -> int:
    """Begin an empty conversation, and make it the current one."""
    number = next_number(db, chat)
    _keep_current(db, chat, now)
    db.run(_ADD, chat=chat, number=number, title=as_title(title), at=now)
    chats.set_conversation(db, chat, number)
    return number


def branch(db: Db, chat: str, now: float, title: str = "") -> int:
    """Begin a conversation that goes on from the current one, which stays as it is."""
    parent = chats.get(db, chat).conversation
    last = messages_of(db, chat, parent, 1)
    number = start(db, chat, now, title)
    fork = last[0].id + 1 if last else 1
    db.run(update(conversations).where(*_this).values(parent=parent, fork=fork), of=chat, which=number)
    same = [column for column in exchanges.c if column.name not in ("id", "conversation")]
    theirs = select(*same).where(exchanges.c.chat == chat, exchanges.c.conversation == parent).order_by(exchanges.c.id)
    db.run_many(insert(exchanges), ({**row._asdict(), "conversation": number} for row in db.all(theirs)))
    return number


def switch(db: Db, chat: str, number: int, now: float) -> bool:
    if found := get(db, chat, number):
        _keep_current(db, chat, now)
        chats.set_conversation(db, chat, number)
    return found is not None


def rename(db: Db, chat: str, number: int, title: str, now: float) -> bool:
    _keep_current(db, chat, now)
    named = update(conversations).where(*_this, ~conversations.c.deleted).values(title=as_title(title))
    return bool(db.run(named, of=chat, which=number))


def move_message(db: Db, chat: str, message: int) -> None:
    """Into the current conversation."""
    db.run(update(messages).where(messages.c.id == message).values(conversation=chats.get(db, chat).conversation))


def remove(db: Db, chat: str, number: int, now: float) -> list[Message]:
    """Delete a conversation's title and prompts. Returns its messages, which the caller takes back.

    Those that a branch shares with it become the branch's own.
    """
    if chats.get(db, chat).conversation == number:
        start(db, chat, now)
    _leave_to_branches(db, chat, number)
    said = [Message(*row) for row in db.all(select(messages).where(*_in_it), of=chat, which=number)]
    its_traces = select(messages.c.trace).where(*_in_it)
    db.run(update(traces).where(traces.c.id.in_(its_traces)).values(steps=[], sources=[]), of=chat, which=number)
    db.run(update(conversations).where(*_this).values(title="", deleted=True), of=chat, which=number)
    db.run(delete(exchanges).where(exchanges.c.chat == chat, exchanges.c.conversation == number))
    return said


def branches_of(db: Db, chat: str, number: int) -> dict[int, int]:
    """For each branch of it that is not deleted, the id below which the two share their messages."""
    rows = {row.number: row for row in db.all(select(conversations).where(conversations.c.chat == chat))}
    forks = {}
    for row in rows.values():
        parent, fork = row.parent, row.fork
        while parent not in (None, number) and parent in rows and rows[parent].deleted:
            parent, fork = rows[parent].parent, min(fork, rows[parent].fork or END)
        if parent == number and not row.deleted:
            forks[row.number] = fork
    return forks


def _leave_to_branches(db: Db, chat: str, number: int) -> None:
    """The branch that shares the most takes its place, and the others become branches of that one."""
    forks = branches_of(db, chat, number)
    if not forks:
        return
    heir, (old,) = max(forks, key=forks.__getitem__), db.all(_ROW, of=chat, which=number)
    shared = update(messages).where(*_in_it, messages.c.id < forks[heir])
    db.run(shared.values(conversation=heir), of=chat, which=number)
    for branch, fork in forks.items():
        parent, below = (old.parent, old.fork and min(fork, old.fork)) if branch == heir else (heir, fork)
        db.run(update(conversations).where(*_this).values(parent=parent, fork=below), of=chat, which=branch)


def _keep_current(db: Db, chat: str, now: float) -> None:
    db.run(_ADD, chat=chat, number=chats.get(db, chat).conversation, at=now)
