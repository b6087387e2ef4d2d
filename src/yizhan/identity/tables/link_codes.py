"""Codes that link accounts, and each account's attempts at them."""

import hashlib

from sqlalchemy import Column, Double, Integer, Table, Text, delete, update

from yizhan.core.frozen import frozen
from yizhan.db.columns import metadata, upsert
from yizhan.db.connection import Db

codes = Table(
    "link_codes",
    metadata,
    Column("selector", Text, primary_key=True),
    Column("digest", Text, nullable=False),
    Column("issuer", Text, nullable=False),
    Column("until", Double, nullable=False),
    Column("attempts", Integer, nullable=False, server_default="0"),
    Column("claimant", Text),
)

# By a hash of the identity, so that erasing a person need not, and cannot, give them fresh attempts.
attempts = Table(
    "link_attempts",
    metadata,
    Column("account", Text, primary_key=True),
    Column("count", Integer, nullable=False),
    Column("until", Double, nullable=False),
)


@frozen
class Code:
    selector: str
    """The code's first characters, by which a wrong guess is counted against it."""
    digest: str
    issuer: str
    until: float
    attempts: int
    claimant: str | None


def add(db: Db, selector: str, digest: str, issuer: str, now: float, until: float) -> bool:
    """It replaces the issuer's earlier code. False if the selector is taken."""
    db.run(delete(codes).where((codes.c.until <= now) | (codes.c.issuer == issuer)))
    new = upsert(codes).on_conflict_do_nothing()
    return bool(db.run(new, selector=selector, digest=digest, issuer=issuer, until=until))


def count_attempt_by(db: Db, identity: str, now: float, until: float) -> int:
    """How many this account has made, this one included, in the period that its first one began."""
    db.run(delete(attempts).where(attempts.c.until <= now))
    new = upsert(attempts).values(account=hashlib.sha256(identity.encode()).hexdigest(), count=1, until=until)
    counted = new.on_conflict_do_update(index_elements=["account"], set_={"count": attempts.c["count"] + 1})
    return int(db.value(counted.returning(attempts.c["count"])))


def count_attempt_on(db: Db, selector: str, now: float) -> Code | None:
    """None unless it is live and unclaimed."""
    live = update(codes).where(codes.c.selector == selector, codes.c.until > now, codes.c.claimant.is_(None))
    row = db.first(live.values(attempts=codes.c.attempts + 1).returning(codes))
    return Code(*row) if row else None


def claim(db: Db, selector: str, claimant: str) -> None:
    db.run(delete(codes).where(codes.c.claimant == claimant))
    db.run(update(codes).where(codes.c.selector == selector).values(claimant=claimant))


def take_claimed(db: Db, claimant: str, now: float) -> str | None:
    """Use up the code that this account claimed, and return its issuer."""
    claimed = delete(codes).where(codes.c.claimant == claimant, codes.c.until > now)
    issuer: str | None = db.value(claimed.returning(codes.c.issuer))
    return issuer


def remove(db: Db, digest: str) -> None:
    db.run(delete(codes).where(codes.c.digest == digest))


def revoke(db: Db, identities: frozenset[str]) -> None:
    db.run(delete(codes).where(codes.c.issuer.in_(identities) | codes.c.claimant.in_(identities)))
