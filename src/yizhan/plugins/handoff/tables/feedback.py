"""What people thought of a reply: one opinion for each person and trace."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Double, Index, Text, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, insert_or_replace
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, table

feedback = table(
    "feedback",
    Column("trace", Id, primary_key=True),
    Column("person", Text, primary_key=True),
    Column("good", Boolean, nullable=False),
    Column("note", Text, nullable=False),
    Column("at", Double, nullable=False),
    Index(None, "person"),
    person="person",
    rewind="kept",
)


@frozen
class Rating:
    trace: int
    person: str
    good: bool
    note: str
    at: float


_PUT = insert_or_replace(feedback)


def put(db: Db, opinion: Rating) -> None:
    db.run(_PUT, **vars(opinion))


def page(db: Db, *, before: int = END, limit: int = 50) -> list[Rating]:
    """The newest replies first. `before` is a trace's id."""
    query = select(feedback).where(feedback.c.trace < before).order_by(feedback.c.trace.desc()).limit(limit)
    return [Rating(*row) for row in db.all(query)]


def given_by(db: Db, identities: Iterable[str]) -> list[Rating]:
    return [Rating(*row) for row in db.all(select(feedback).where(feedback.c.person.in_(sorted(identities))))]
