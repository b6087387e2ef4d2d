"""Recent wrong passwords and codes, which every web process counts together. Kept in the main space."""

from sqlalchemy import Column, Double, Text, delete, insert, select

from yizhan.db.columns import numbered_table
from yizhan.db.connection import Db

# Both are hashes, since a name that was typed may be somebody's password.
attempts = numbered_table(
    "sign_in_attempts",
    Column("account", Text, nullable=False, index=True),
    Column("address", Text, nullable=False, index=True),
    Column("at", Double, nullable=False, index=True),
)


def times(db: Db, **matching: str) -> list[float]:
    """Oldest first."""
    return [row.at for row in db.all(select(attempts.c.at).filter_by(**matching).order_by(attempts.c.at))]


def add(db: Db, account: str, address: str, now: float) -> int:
    return int(db.value(insert(attempts).returning(attempts.c.id), account=account, address=address, at=now))


def remove(db: Db, attempt: int) -> None:
    db.run(delete(attempts).where(attempts.c.id == attempt))


def remove_before(db: Db, time: float) -> None:
    db.run(delete(attempts).where(attempts.c.at <= time))
