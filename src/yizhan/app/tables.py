"""Calls to a channel that another process holds. A row lasts only as long as its caller waits."""

from sqlalchemy import Boolean, Column, Double, LargeBinary, bindparam, delete, false, insert, update

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, numbered_table
from yizhan.db.connection import Db

FORGOTTEN_AFTER = 600

calls = numbered_table(
    "relayed_calls",
    Column("at", Double, nullable=False),
    Column("taken", Boolean, nullable=False, server_default=false()),
    Column("answered", Boolean, nullable=False, server_default=false()),
    Column("fields", JsonText, nullable=False),
    Column("body", LargeBinary, nullable=False),
)

RelayPayload = tuple[Json, bytes]
"""The question, and later the answer."""

_this = calls.c.id == bindparam("call")
_payload = (calls.c.fields, calls.c.body)
_ADD = insert(calls).returning(calls.c.id)
_TIDY = delete(calls).where(calls.c.at < bindparam("before"))
_TAKE = update(calls).where(_this, ~calls.c.taken).values(taken=True).returning(*_payload)
_ANSWER = update(calls).where(_this).values(answered=True, fields=bindparam("said"), body=bindparam("data"))
_COLLECT = delete(calls).where(_this, calls.c.answered).returning(*_payload)
_WITHDRAW = delete(calls).where(_this, ~calls.c.taken)


def add(db: Db, question: RelayPayload, now: float) -> int:
    db.run(_TIDY, before=now - FORGOTTEN_AFTER)
    return int(db.value(_ADD, at=now, fields=question[0], body=question[1]))


def take(db: Db, call: int) -> RelayPayload | None:
    """Only one taker gets it."""
    return db.first(_TAKE, call=call)


def answer(db: Db, call: int, payload: RelayPayload) -> None:
    db.run(_ANSWER, call=call, said=payload[0], data=payload[1])


def collect(db: Db, call: int) -> RelayPayload | None:
    return db.first(_COLLECT, call=call)


def withdraw(db: Db, call: int) -> bool:
    """Unless it has been taken."""
    return bool(db.run(_WITHDRAW, call=call))
