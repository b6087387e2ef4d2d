"""When a person's allowance is whole again, and when a chat's cooldown ends."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Boolean, Column, Double, Text, bindparam, select

from yizhan.db.columns import insert_or_replace
from yizhan.plugin import Db, table

Kind = Literal["person", "chat"]

paces = table(
    "paces",
    Column("subject", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
    Column("told", Boolean, nullable=False),
    person="subject",
    rewind="momentary",
)


@dataclass(frozen=True)
class RateLimitState:
    free_at: float = 0.0
    told: bool = False
    """The person has been told about this flood."""


_PUT = insert_or_replace(paces)
_GET = select(paces.c.free_at, paces.c.told).where(
    paces.c.subject == bindparam("named"), paces.c.kind == bindparam("of")
)


def get(db: Db, kind: Kind, subject: str) -> RateLimitState:
    return RateLimitState(*db.first(_GET, of=kind, named=subject) or ())


def put(db: Db, kind: Kind, subject: str, pace: RateLimitState) -> None:
    db.run(_PUT, kind=kind, subject=subject, free_at=pace.free_at, told=pace.told)
