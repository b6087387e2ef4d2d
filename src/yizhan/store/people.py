"""What is known of each account. Accounts that share a `person` are linked."""

from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Index, Table, Text, bindparam, false, select

from yizhan.store.db import Db
from yizhan.store.tables import metadata, upsert

identities = Table(
    "identities",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("person", Text, nullable=False),
    Column("name", Text),
    Column("timezone", Text),
    Column("owner", Boolean, nullable=False, server_default=false()),
    Index(None, "person"),
)


@dataclass(frozen=True)
class Account:
    identity: str
    person: str
    name: str | None
    timezone: str | None
    owner: bool
    """Made an owner in the console, rather than in the config."""


_own = identities.alias("own")
_LINKED = select(identities).where(
    identities.c.person == select(_own.c.person).where(_own.c.identity == bindparam("identity")).scalar_subquery()
)


def linked(db: Db, identity: str) -> list[Account]:
    """This account and those linked to it; empty if nothing was ever noted of it."""
    return [Account(*row) for row in db.all(_LINKED, identity=identity)]


def set_owner(db: Db, identity: str, owner: bool) -> None:
    new = upsert(identities).values(identity=identity, person=identity, owner=owner)
    db.run(new.on_conflict_do_update(index_elements=["identity"], set_={"owner": owner}))
