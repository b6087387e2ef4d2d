"""The journal of a run of the agent loop, from which it resumes. It is deleted when the run ends."""

from sqlalchemy import Column, Table, Text, bindparam, delete, select

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, insert_or_replace, metadata
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

steps = Table(
    "steps",
    metadata,
    Column("run", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("record", JsonText, nullable=False),
)

# Under a lock, only the job that holds a run writes its journal.
_PUT = under_lock(insert_or_replace(steps))
_ALL = select(steps.c.name, steps.c.record).where(steps.c.run == bindparam("run"))
_CLEAR = under_lock(delete(steps).where(steps.c.run == bindparam("run")))


def put(db: Db, run: str, name: str, record: Json) -> None:
    db.send(_PUT, run=run, name=name, record=record)


def of(db: Db, run: str) -> dict[str, Json]:
    return dict(db.all(_ALL, run=run))


def clear(db: Db, run: str) -> None:
    db.send(_CLEAR, run=run)
