"""Who may sign in to the web server, and the hashes of the secrets that stand for them. Kept in the main space."""

from collections.abc import Iterable
from dataclasses import field
from typing import Literal

from sqlalchemy import BigInteger, Column, Double, Index, Table, Text, bindparam, delete, insert, or_, select, update

from yizhan.core.frozen import frozen
from yizhan.db.columns import metadata, numbered_table, upsert
from yizhan.db.connection import Db

TOPIC = "accounts"
"""Signalled when anyone's access changes."""

Role = Literal["member", "staff", "owner"]
Kind = Literal["session", "token", "link"]

accounts = Table(
    "accounts",
    metadata,
    Column("name", Text, primary_key=True),
    # Null once removed. The name stays taken, or its next holder would inherit the chats and the groups.
    Column("role", Text),
    Column("password", Text),
    Column("created", Double, nullable=False),
    Column("email", Text),
    Column("totp", Text),
    Column("totp_step", BigInteger),
)

credentials = numbered_table(
    "credentials",
    Column("hash", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double),
    Index(None, "hash", unique=True),
    Index(None, "account", "id"),
)


@frozen
class Account:
    name: str
    role: Role
    password: str | None = field(repr=False)
    """An argon2 hash."""
    created: float
    email: str | None
    """Only one that a sign-on provider has verified."""
    totp: str | None = field(repr=False)
    """The key of its second factor."""
    totp_step: int | None
    """The time step of the last code that was accepted, as each works only once."""


@frozen
class Credential:
    id: int
    account: str
    kind: Kind
    label: str
    """A token's name, or how a session began."""
    created: float


_active = select(accounts).where(accounts.c.role.is_not(None)).order_by(accounts.c.name)
_GET = _active.where(accounts.c.name == bindparam("account"))
_REMOVED = select(accounts.c.name).where(accounts.c.name == bindparam("account"), accounts.c.role.is_(None))
_OWNERS = _active.where(accounts.c.role == "owner")
_credential = select(*(column for column in credentials.c if column.name not in ("hash", "expires")))
_FIND = _credential.where(
    credentials.c.hash == bindparam("digest"),
    credentials.c.kind == bindparam("of"),
    or_(credentials.c.expires.is_(None), credentials.c.expires > bindparam("now")),
)


def is_taken(db: Db, name: str) -> bool:
    return get(db, name) is not None or is_removed(db, name)


def is_removed(db: Db, name: str) -> bool:
    return db.value(_REMOVED, account=name) is not None


def add(db: Db, name: str, role: Role, now: float) -> bool:
    """False if the name is, or ever was, taken."""
    db.signal(TOPIC)
    return bool(db.run(upsert(accounts).on_conflict_do_nothing(), name=name, role=role, created=now))


def get(db: Db, name: str) -> Account | None:
    row = db.first(_GET, account=name)
    return Account(*row) if row else None


def owners(db: Db) -> list[Account]:
    return [Account(*row) for row in db.all(_OWNERS)]


def page(db: Db, after: str = "", most: int | None = None) -> list[Account]:
    """By name."""
    return [Account(*row) for row in db.all(_active.where(accounts.c.name > after).limit(most))]


def set_role(db: Db, name: str, role: Role | None) -> None:
    db.run(update(accounts).where(accounts.c.name == name).values(role=role))
    db.signal(TOPIC)


def set_password(db: Db, name: str, password: str | None) -> None:
    db.run(update(accounts).where(accounts.c.name == name).values(password=password))
    db.signal(TOPIC)


def set_email(db: Db, name: str, email: str | None) -> None:
    """An address that has passed to somebody else is taken from its earlier holder."""
    forget_emails(db, [email] if email else [])
    db.run(update(accounts).where(accounts.c.name == name).values(email=email))


def forget_emails(db: Db, emails: Iterable[str]) -> None:
    for email in emails:
        db.run(update(accounts).where(accounts.c.email == email).values(email=None))


def set_totp(db: Db, name: str, key: str | None, step: int | None) -> None:
    db.run(update(accounts).where(accounts.c.name == name).values(totp=key, totp_step=step))


def add_credential(db: Db, digest: str, account: str, kind: Kind, label: str, now: float, expires: float | None) -> int:
    db.run(delete(credentials).where(credentials.c.account == account, credentials.c.expires < now))
    db.signal(TOPIC)
    values = {"hash": digest, "account": account, "kind": kind, "label": label, "created": now, "expires": expires}
    return int(db.value(insert(credentials).returning(credentials.c.id), **values))


def find_credential(db: Db, digest: str, kind: Kind, now: float) -> Credential | None:
    row = db.first(_FIND, digest=digest, of=kind, now=now)
    return Credential(*row) if row else None


def tokens(db: Db, account: str | None, before: int | None = None, most: int | None = None) -> list[Credential]:
    """One account's or everyone's, newest first."""
    query = _credential.where(credentials.c.kind == "token").order_by(credentials.c.id.desc()).limit(most)
    if account is not None:
        query = query.where(credentials.c.account == account)
    return [Credential(*row) for row in db.all(query if before is None else query.where(credentials.c.id < before))]


def revoke(db: Db, credential: int, kind: Kind, account: str | None = None) -> bool:
    """With `account`, only if it is theirs."""
    query = delete(credentials).where(credentials.c.id == credential, credentials.c.kind == kind)
    db.signal(TOPIC)
    return bool(db.run(query if account is None else query.where(credentials.c.account == account)))


def revoke_all(db: Db, account: str, *kinds: Kind) -> None:
    db.run(delete(credentials).where(credentials.c.account == account, credentials.c.kind.in_(kinds)))
    db.signal(TOPIC)
