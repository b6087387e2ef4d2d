"""The journal of a run of the agent loop, from which it resumes. It is deleted when the run ends."""

from sqlalchemy import Column, Table, Text, bindparam, delete, select

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, insert_or_replace, metadata
from yizhan.db.connection import Db

steps = Table(
    "steps",
    metadata,
    Column("run", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("record", JsonText, nullable=False),
)

_PUT = insert_or_replace(steps)
_ALL = select(steps.c.name, steps.c.record).where(steps.c.run == bindparam("run"))
_CLEAR = delete(steps).where(steps.c.run == bindparam("run"))


def put(db: Db, run: str, name: str, record: Json) -> None:
    db.run(_PUT, run=run, name=name, record=record)


def of(db: Db, run: str) -> dict[str, Json]:
    return dict(db.all(_ALL, run=run))


def clear(db: Db, run: str) -> None:
    db.run(_CLEAR, run=run)
