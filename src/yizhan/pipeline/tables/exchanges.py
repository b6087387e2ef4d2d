"""A conversation as the model saw it. An exchange is one question with all the steps that answered it.

Exchanges are only ever dropped whole, which is what keeps a tool call and its result together.
"""

from sqlalchemy import Boolean, Column, Index, Integer, Text, bindparam, delete, false, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.sources import Provenance
from yizhan.db.columns import Id, JsonText, numbered_table
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock
from yizhan.search.tables import entries

exchanges = numbered_table(
    "exchanges",
    Column("chat", Text, nullable=False),
    Column("conversation", Integer, nullable=False),
    Column("upto", Id, nullable=False),
    Column("reply", Id, nullable=False),
    Column("messages", JsonText, nullable=False),
    Column("tokens", Integer, nullable=False),
    Column("shown", JsonText, nullable=False),
    Column("grounds", JsonText),
    Column("is_summary", Boolean, nullable=False, server_default=false()),
    Index(None, "chat", "conversation", "id"),
)


@frozen
class Exchange:
    upto: int
    """The id of the newest inbound message that it covers."""
    reply: int
    """The id of the message that its answer was sent as."""
    messages: list[Json]
    tokens: int
    shown: dict[int, int]
    """The label number of each entry whose text it holds, by entry id."""
    provenance: Provenance
    is_summary: bool = False
    id: int = 0


_ADD = under_lock(insert(exchanges), by="chat")
_thread = (exchanges.c.chat == bindparam("chat"), exchanges.c.conversation == bindparam("conversation"))
_ALL = select(exchanges).where(*_thread).order_by(exchanges.c.id)
_DROP_FROM = under_lock(delete(exchanges).where(*_thread, exchanges.c.id >= bindparam("first")), by="chat")


def _columns(exchange: Exchange) -> Json:
    return {
        "upto": exchange.upto,
        "reply": exchange.reply,
        "messages": exchange.messages,
        "tokens": exchange.tokens,
        "shown": list(exchange.shown.items()),
        "grounds": exchange.provenance.to_json(),
        "is_summary": exchange.is_summary,
    }


def add(db: Db, chat: str, conversation: int, exchange: Exchange) -> None:
    db.send(_ADD, chat=chat, conversation=conversation, **_columns(exchange))


def of(db: Db, chat: str, conversation: int) -> list[Exchange]:
    return [
        Exchange(
            r.upto, r.reply, r.messages, r.tokens, dict(r.shown), Provenance.from_json(r.grounds), r.is_summary, r.id
        )
        for r in db.all(_ALL, chat=chat, conversation=conversation)
    ]


def drop_from(db: Db, chat: str, conversation: int, first: int = 0) -> None:
    db.send(_DROP_FROM, chat=chat, conversation=conversation, first=first)


def drop_since_message(db: Db, chat: str, message: int) -> None:
    """Forget every exchange that could have seen this message."""
    db.run(delete(exchanges).where(exchanges.c.chat == chat, exchanges.c.upto >= message))


def drop_withdrawn(db: Db, chat: str) -> None:
    """Those that rest on a removed entry, and all after them. No prompt would show them, but they hold its text."""
    query = select(exchanges.c.id, exchanges.c.conversation, exchanges.c.grounds).where(exchanges.c.chat == chat)
    rests_on = [(row.id, row.conversation, Provenance.from_json(row.grounds).entries) for row in db.all(query)]
    alive = entries.audiences(db, {entry for _, _, ids in rests_on for entry in ids}).keys()
    for exchange, conversation, ids in rests_on:
        if not ids <= alive:
            drop_from(db, chat, conversation, exchange)


def replace_with_summary(db: Db, replaced: list[int], summary: Exchange) -> None:
    """Does nothing if any of them was dropped while the summary was being written."""
    if len(db.all(select(exchanges.c.id).where(exchanges.c.id.in_(replaced)))) == len(replaced):
        db.run(delete(exchanges).where(exchanges.c.id.in_(replaced[:-1])))
        db.run(update(exchanges).where(exchanges.c.id == replaced[-1]).values(_columns(summary)))
