"""Which messages are searchable, their order in the chat, and the summaries of stretches of them."""

from collections.abc import Iterable, Sequence

from sqlalchemy import (
    BindParameter,
    Column,
    Double,
    Index,
    Integer,
    Text,
    bindparam,
    delete,
    func,
    insert,
    select,
)

from yizhan.core.frozen import frozen
from yizhan.core.sources import Entry
from yizhan.db.columns import Id, insert_or_replace, upsert
from yizhan.db.connection import Row
from yizhan.db.locks import under_lock
from yizhan.identity.tables.chats import chats
from yizhan.pipeline.tables.messages import Message, messages
from yizhan.plugin import Db, table
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry
from yizhan.search.tables.listed import ListedRows

HISTORY = "history"
SUMMARIES = "summaries"
INDEXED, DIGESTED = "indexed", "digested"
"""The tasks that keep a cursor in each chat."""

lines = table(
    "history_lines",
    Column("message", Id, primary_key=True, autoincrement=False),
    Column("entry", Id, nullable=False),
    Column("chat", Text, nullable=False),
    Column("place", Id, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "entry"),
    Index(None, "chat", "place"),
    Index(None, "chat", "at"),
    person="chat",
    rewind="at",
    parents={"message": "messages.id"},
    entry="entry",
)

speakers = table(
    "history_speakers",
    Column("chat", Text, primary_key=True),
    Column("sender", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Index(None, "sender"),
    person=["sender", "chat"],
    rewind="kept",
)

cursors = table(
    "history_cursors",
    Column("chat", Text, primary_key=True),
    Column("task", Text, primary_key=True),
    Column("message", Id, nullable=False),
    person="chat",
    rewind="kept",
)

summaries = table(
    "history_summaries",
    Column("entry", Id, primary_key=True, autoincrement=False),
    Column("chat", Text, nullable=False),
    Column("conversation", Integer, nullable=False),
    Column("first", Id, nullable=False),
    Column("last", Id, nullable=False),
    Index(None, "chat", "last"),
    person="chat",
    rewind="kept",
    parents={"first": "messages.id", "last": "messages.id"},
    entry="entry",
)


@frozen
class HistoryLine:
    """A searchable message."""

    entry: Entry
    message: int
    key: str
    sender: str
    place: int
    """Counts up within the chat, so that neighbours differ by one."""


_chat: BindParameter[str] = bindparam("chat")
_entry_columns = [column for column in entries.entries.c if column.name != "context"]
_line = (
    select(*_entry_columns, lines.c.message, messages.c.key, messages.c.sender, lines.c.place.label("line"))
    .join_from(lines, entries.entries, lines.c.entry == entries.entries.c.id)
    .join(messages, messages.c.id == lines.c.message)
)
_OF_ENTRIES = ListedRows(_line, lines.c.entry)
_AT_PLACES = ListedRows(_line.where(lines.c.chat == _chat), lines.c.place)
_DURING = (
    _line.where(lines.c.chat == _chat, lines.c.at >= bindparam("since"), lines.c.at <= bindparam("until"))
    .order_by(lines.c.at.desc())
    .limit(bindparam("most"))
)
_ADD_LINE = under_lock(insert(lines), by="chat")
_LAST_PLACE = select(func.max(lines.c.place)).where(lines.c.chat == _chat)
_PLACE_OF = select(lines.c.place).where(lines.c.message == bindparam("message"))
_REMOVE_LINE = delete(lines).where(lines.c.message == bindparam("message")).returning(lines.c.entry)
_PUT_SPEAKER = under_lock(insert_or_replace(speakers), by="chat")
_SPEAKERS = select(speakers.c.sender, speakers.c.name).where(speakers.c.chat == _chat)
_CURSOR = select(cursors.c.message).where(cursors.c.chat == _chat, cursors.c.task == bindparam("task"))
_PUT_CURSOR = under_lock(insert_or_replace(cursors), by="chat")
_ADD_SUMMARY = upsert(summaries)
_REMOVE_COVERING = (
    delete(summaries)
    .where(summaries.c.chat == _chat, summaries.c.last >= bindparam("message"))
    .where(summaries.c.first <= bindparam("message"))
    .returning(summaries.c.entry)
)
_LATEST_SUMMARIES = (
    select(summaries.c.entry, summaries.c.conversation)
    .where(summaries.c.chat == _chat)
    .order_by(summaries.c.last.desc())
    .limit(bindparam("most"))
)


def add(db: Db, chat: str, said: Sequence[tuple[Message, NewEntry]], *, place: int | None = None) -> None:
    """Each entry's title is its speaker's name. They go after the chat's last line, unless given a place."""
    first = (db.value(_LAST_PLACE, chat=chat) or 0) + 1 if place is None else place
    ids = entries.add(db, HISTORY, chat, [new for _, new in said])
    rows = (
        {"message": message.id, "entry": entry, "chat": chat, "place": first + n, "at": message.at}
        for n, ((message, _), entry) in enumerate(zip(said, ids, strict=True))
    )
    db.run_many(_ADD_LINE, rows)
    names = {message.sender: new.title for message, new in said if message.sender}
    db.run_many(_PUT_SPEAKER, ({"chat": chat, "sender": sender, "name": name} for sender, name in names.items()))


def place_of(db: Db, message: int) -> int | None:
    """None if the message is not searchable."""
    place: int | None = db.value(_PLACE_OF, message=message)
    return place


def remove(db: Db, chat: str, message_ids: Iterable[int]) -> None:
    """Take these messages out of search, with every summary that was made from one of them."""
    gone = []
    for message in message_ids:
        gone += db.all(_REMOVE_LINE, message=message) + db.all(_REMOVE_COVERING, chat=chat, message=message)
    entries.remove(db, [row.entry for row in gone])


def of_entries(db: Db, ids: Iterable[int]) -> list[HistoryLine]:
    return [_as_line(row) for row in _OF_ENTRIES(db, ids)]


def at_places(db: Db, chat: str, places: Iterable[int]) -> list[HistoryLine]:
    return [_as_line(row) for row in _AT_PLACES(db, places, chat=chat)]


def during(db: Db, chat: str, since: float, until: float, most: int) -> list[HistoryLine]:
    """Newest first."""
    return [_as_line(row) for row in db.all(_DURING, chat=chat, since=since, until=until, most=most)]


def speakers_in(db: Db, chat: str) -> dict[str, str]:
    """Names by identity."""
    return dict(db.all(_SPEAKERS, chat=chat))


def chats_of(db: Db, identities: Iterable[str]) -> set[str]:
    """Where these people have a searchable message."""
    return {row.chat for row in db.all(select(speakers.c.chat).where(speakers.c.sender.in_(list(identities))))}


def groups_active_since(db: Db, since: float) -> set[str]:
    return {row.id for row in db.all(select(chats.c.id).where(chats.c.last_at >= since, chats.c.is_group))}


def said_by(db: Db, chat: str, senders: Iterable[str], after: int, most: int) -> list[Message]:
    """Oldest first."""
    theirs = select(messages).where(messages.c.chat == chat, messages.c.id > after, messages.c.sender.in_(senders))
    return [Message(*row) for row in db.all(theirs.order_by(messages.c.id).limit(most))]


def cursor(db: Db, chat: str, task: str) -> int:
    """The last message that this task has dealt with."""
    return int(db.value(_CURSOR, chat=chat, task=task) or 0)


def move_cursor(db: Db, chat: str, task: str, message: int) -> None:
    db.send(_PUT_CURSOR, chat=chat, task=task, message=message)


def add_summary(db: Db, first: Message, last: Message, new: NewEntry) -> None:
    (entry,) = entries.add(db, SUMMARIES, last.chat, [new])
    db.run(_ADD_SUMMARY, entry=entry, chat=last.chat, conversation=last.conversation or 0, first=first.id, last=last.id)


def latest_summaries(db: Db, chat: str, most: int) -> list[tuple[Entry, int]]:
    """Newest first, each with its conversation."""
    rows = db.all(_LATEST_SUMMARIES, chat=chat, most=most)
    found = entries.get_many(db, [row.entry for row in rows])
    return [(found[row.entry], row.conversation) for row in rows if row.entry in found]


def remove_summaries(db: Db, ids: Sequence[int]) -> None:
    db.run_many(delete(summaries).where(summaries.c.entry == bindparam("gone")), ({"gone": id_} for id_ in ids))
    entries.remove(db, ids)


def _as_line(row: Row) -> HistoryLine:
    return HistoryLine(Entry(*row[:-4]), *row[-4:])
