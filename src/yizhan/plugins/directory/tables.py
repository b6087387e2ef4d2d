"""What each directory last said of its people, and how its last sync went."""

from collections.abc import Iterable
from dataclasses import asdict

from sqlalchemy import Boolean, Column, Text, delete, select

from yizhan.core.frozen import frozen
from yizhan.core.json import decode, encode
from yizhan.core.language import StoredText
from yizhan.db.tables import key_value
from yizhan.plugin import Db, JsonText, table

MAILTO = "mailto:"
STATE = "directory sync"

handles = table(
    "directory_handles",
    Column("directory", Text, primary_key=True),
    Column("member", Text, primary_key=True),
    Column("handle", Text, primary_key=True),
    Column("groups", JsonText, nullable=False),
    Column("present", Boolean, nullable=False),
    person="handle",
    rewind="kept",
)


@frozen
class Handle:
    directory: str
    member: str
    handle: str
    """An identity, or `MAILTO` and an email address."""
    groups: tuple[str, ...]
    present: bool
    """False for the accounts that somebody had when they left, so that they get them back if they return."""


@frozen
class SyncState:
    synced_at: float | None = None
    people: int = 0
    problem: StoredText = ""
    needs_confirming: bool = False


def every_handle(db: Db) -> set[Handle]:
    return {Handle(r.directory, r.member, r.handle, tuple(r.groups), r.present) for r in db.all(select(handles))}


def remove(db: Db, rows: Iterable[Handle]) -> None:
    for row in rows:
        db.run(delete(handles).filter_by(directory=row.directory, member=row.member, handle=row.handle))


def add(db: Db, rows: Iterable[Handle]) -> None:
    for row in rows:
        db.run(handles.insert(), **asdict(row))


def state(db: Db, directory: str) -> SyncState:
    return SyncState(**decode(key_value.get(db, STATE, directory) or "{}"))


def set_state(db: Db, directory: str, new: SyncState) -> None:
    key_value.put(db, STATE, directory, encode(asdict(new)).decode())
