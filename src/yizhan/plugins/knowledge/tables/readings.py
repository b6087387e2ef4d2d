"""The files that some process is reading now, so that any console can show how far each has got."""

from sqlalchemy import Column, Double, Integer, Text, delete, or_, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import insert_or_replace
from yizhan.plugin import Db, table

TOPIC = "readings"
STALE_SECONDS = 30
"""A row that is not renewed for this long was left by a process that died."""

readings = table(
    "document_readings",
    Column("source", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("pages_read", Integer, nullable=False),
    Column("pages", Integer, nullable=False),
    Column("at", Double, nullable=False),
    person=None,
    rewind="momentary",
)

_PUT = insert_or_replace(readings)


@frozen
class Reading:
    source: str
    title: str
    pages_read: int = 0
    pages: int = 0
    """0 where the format has no pages."""


def put(db: Db, reading: Reading, now: float) -> None:
    db.run(_PUT, **vars(reading), at=now)
    db.signal(TOPIC)


def finish(db: Db, source: str, now: float) -> None:
    db.run(delete(readings).where(or_(readings.c.source == source, readings.c.at < now - STALE_SECONDS)))
    db.signal(TOPIC)


def current(db: Db, now: float) -> list[Reading]:
    rows = db.all(select(readings).where(readings.c.at >= now - STALE_SECONDS).order_by(readings.c.source))
    return [Reading(row.source, row.title, row.pages_read, row.pages) for row in rows]
