"""What each model call used, whether for a turn or in the background."""

from typing import Any

from sqlalchemy import Column, Double, Index, Integer, Select, Text, func, insert, select

from yizhan.core.model import Completion, ModelRequest
from yizhan.db.columns import numbered_table
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

spending = numbered_table(
    "spending",
    Column("at", Double, nullable=False),
    Column("model", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Column("unpriced_calls", Integer, nullable=False, server_default="0"),
    Index(None, "at"),
)

_ADD = under_lock(insert(spending), by="chat")


def add(db: Db, request: ModelRequest, completion: Completion, now: float) -> None:
    whose = {"purpose": request.purpose, "chat": request.chat, "person": request.person}
    db.send(_ADD, at=now, model=completion.model, **whose, **vars(completion.usage))


def sums(start: float, end: float, *, chat: str = "", person: str = "", channel: str = "") -> Select[Any]:
    """Tokens and cost: in all, or of one chat, one account or one channel."""
    amounts = (spending.c.prompt_tokens + spending.c.completion_tokens, spending.c.cost)
    whose = [column == value for column, value in ((spending.c.chat, chat), (spending.c.person, person)) if value]
    if channel:
        whose.append(func.substr(spending.c.chat, 1, len(channel) + 1) == f"{channel}:")
    query = select(*(func.coalesce(func.sum(amount), 0) for amount in amounts))
    return query.where(spending.c.at >= start, spending.c.at < end, *whose)


def between(db: Db, start: float, end: float) -> tuple[int, float]:
    ((tokens, cost),) = db.all(sums(start, end))
    return int(tokens), float(cost)


def unpriced_between(db: Db, start: float, end: float) -> int:
    query = select(func.sum(spending.c.unpriced_calls)).where(spending.c.at >= start, spending.c.at < end)
    return int(db.value(query) or 0)
