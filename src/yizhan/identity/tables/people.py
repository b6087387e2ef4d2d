"""What is known of each account. Accounts that share a `person` are linked."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from typing import Literal

from sqlalchemy import Boolean, Column, ForeignKey, Index, Table, Text, bindparam, delete, false, insert, select, text

from yizhan.core.frozen import frozen
from yizhan.db.columns import JsonText, metadata, partial_index, upsert
from yizhan.db.connection import Db

ZONE_CHANGED = "people:zone"

Detail = Literal["name", "timezone", "browser_zone", "language"]

_DEPARTED = text("departed")

identities = Table(
    "identities",
    metadata,
    Column("identity", Text, primary_key=True),
    Column("person", Text, nullable=False),
    Column("name", Text),
    Column("timezone", Text),
    Column("owner", Boolean, nullable=False, server_default=false()),
    Column("browser_zone", Text),
    Column("language", Text),
    Column("granted", JsonText),
    Column("departed", Boolean, nullable=False, server_default=false()),
    Index(None, "person"),
    partial_index("ix_identities_departed", "identity", where=_DEPARTED),
)

# What `identities.granted` says, so that a group's members can be found without reading everybody's row.
granted_members = Table(
    "granted_members",
    metadata,
    Column("group_name", Text, primary_key=True),
    Column("identity", Text, ForeignKey(identities.c.identity, ondelete="CASCADE"), primary_key=True),
    Index(None, "identity"),
)


@frozen
class Account:
    identity: str
    person: str
    name: str | None
    timezone: str | None
    owner: bool
    """Made an owner in the console, rather than in the config."""
    browser_zone: str | None
    """What its browser last reported. `timezone`, which the person chose, comes first."""
    language: str | None
    granted: dict[str, list[str]] | None
    """Groups from outside the config, under the name of what gave them: a directory, or single sign-on."""
    departed: bool
    """A directory says that its holder has left."""


_own = identities.alias("own")
_LINKED = select(identities).where(
    identities.c.person == select(_own.c.person).where(_own.c.identity == bindparam("identity")).scalar_subquery()
)
_GRANTED = (
    select(granted_members.c.identity)
    .join(identities)
    .where(granted_members.c.group_name == bindparam("group"), ~identities.c.departed)
    .order_by(granted_members.c.identity)
)
_ADD_MEMBER = insert(granted_members)
_REMOVE_MEMBER = delete(granted_members).where(granted_members.c.identity == bindparam("identity"))
_DEPARTED_AMONG = select(identities.c.identity).where(
    identities.c.identity.in_(bindparam("accounts", expanding=True)), identities.c.departed
)


def linked(db: Db, identity: str) -> list[Account]:
    """This account and those linked to it; empty if nothing was ever noted of it."""
    return [Account(*row) for row in db.all(_LINKED, identity=identity)]


def set_owner(db: Db, identity: str, owner: bool) -> None:
    _set(db, [identity], owner=owner)


def set_detail(db: Db, accounts: Collection[str], detail: Detail, value: str | None) -> None:
    _set(db, accounts, **{detail: value})
    if detail in ("timezone", "browser_zone"):
        for identity in accounts:
            db.signal(ZONE_CHANGED, identity)


def with_grants(db: Db) -> list[Account]:
    query = select(identities).where(identities.c.granted.is_not(None)).order_by(identities.c.identity)
    return [Account(*row) for row in db.all(query)]


def granted(db: Db, group: str) -> list[str]:
    """Those who were given this group from outside the config, and have not left."""
    return [row.identity for row in db.all(_GRANTED, group=group)]


def grant(db: Db, identity: str, giver: str, groups: Sequence[str]) -> None:
    """Replaces the groups that this giver gave before."""
    before = db.value(select(identities.c.granted).where(identities.c.identity == identity)) or {}
    after = {name: each for name, each in {**before, giver: sorted(groups)}.items() if each}
    if after != before:
        _set(db, [identity], granted=after or None)
        db.run(_REMOVE_MEMBER, identity=identity)
        names = sorted(set().union(*after.values()))
        db.run_many(_ADD_MEMBER, ({"group_name": name, "identity": identity} for name in names))


def set_departed(db: Db, accounts: Iterable[str], departed: bool) -> None:
    _set(db, accounts, departed=departed)


def departed(db: Db, *, after: str = "", most: int | None = None) -> list[str]:
    query = select(identities.c.identity).where(_DEPARTED, identities.c.identity > after)
    return [row.identity for row in db.all(query.order_by(identities.c.identity).limit(most))]


def departed_among(db: Db, accounts: Sequence[str]) -> set[str]:
    return {row.identity for row in db.all(_DEPARTED_AMONG, accounts=list(accounts))} if accounts else set()


def has_departed(db: Db, identity: str) -> bool:
    return any(account.departed for account in linked(db, identity))


def link(db: Db, first: str, second: str) -> None:
    """Join both, and all that either is linked to. Where both have a name or a time zone, the first's stays."""
    known = [*linked(db, first), *linked(db, second)]
    _set(
        db,
        {first, second, *(account.identity for account in known)},
        person=_new_person(),
        name=next((account.name for account in known if account.name), None),
        timezone=next((account.timezone for account in known if account.timezone), None),
    )


def unlink(db: Db, identity: str) -> None:
    _set(db, [identity], person=_new_person())


def erase(db: Db, accounts: frozenset[str]) -> None:
    """An owner stays one, or the only owner could lock themselves out. Somebody who has left stays shut out."""
    db.run(delete(identities).where(identities.c.identity.in_(accounts), ~identities.c.owner, ~identities.c.departed))
    for row in db.all(select(identities.c.identity).where(identities.c.identity.in_(accounts))):
        _set(
            db,
            [row.identity],
            person=_new_person(),
            name=None,
            timezone=None,
            browser_zone=None,
            language=None,
            granted=None,
        )
        db.run(_REMOVE_MEMBER, identity=row.identity)


def _set(db: Db, accounts: Iterable[str], **values: object) -> None:
    for identity in sorted(accounts):
        new = upsert(identities).values({"identity": identity, "person": _new_person(), **values})
        db.run(new.on_conflict_do_update(index_elements=["identity"], set_=values))


def _new_person() -> str:
    """Never an identity, which would tie the others to an account that has left."""
    return secrets.token_hex(12)


def stored_owners(db: Db) -> list[str]:
    return [row.identity for row in db.all(select(identities.c.identity).where(identities.c.owner))]
