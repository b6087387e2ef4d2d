"""When a person's allowance is whole again, and when a chat's cooldown ends."""

from typing import Literal

from sqlalchemy import Boolean, Column, Double, Text, bindparam, select

from yizhan.core.frozen import frozen
from yizhan.db.columns import insert_or_replace
from yizhan.db.locks import under_lock
from yizhan.plugin import Db, table

Kind = Literal["person", "chat"]

rate_limits = table(
    "paces",
    Column("subject", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("free_at", Double, nullable=False),
    Column("told", Boolean, nullable=False),
    person="subject",
    rewind="momentary",
)


@frozen
class RateLimitState:
    free_at: float = 0.0
    told: bool = False
    """The person has been told about this flood."""


_PUT = under_lock(insert_or_replace(rate_limits), by="subject")
_GET = select(rate_limits.c.free_at, rate_limits.c.told).where(
    rate_limits.c.subject == bindparam("named"), rate_limits.c.kind == bindparam("of")
)


def get(db: Db, kind: Kind, subject: str) -> RateLimitState:
    return RateLimitState(*db.first(_GET, of=kind, named=subject) or ())


def put(db: Db, kind: Kind, subject: str, pace: RateLimitState) -> None:
    db.send(_PUT, kind=kind, subject=subject, free_at=pace.free_at, told=pace.told)
