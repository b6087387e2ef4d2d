"""Files, by the hash of their content. They live in the database so that every process can read them."""

import hashlib
from collections.abc import Iterable

from sqlalchemy import Column, Double, LargeBinary, Table, Text, bindparam, delete, select, update

from yizhan.db.columns import metadata, upsert
from yizhan.db.connection import Db

REF_PREFIX = "blob:"
RELEASED = 0.0
"""The `at` of a file whose message is gone. It is older than any grace period, so the next sweep may take it."""

blobs = Table(
    "blobs",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

_new = upsert(blobs)
_PUT = _new.on_conflict_do_update(index_elements=["hash"], set_={"at": _new.excluded.at})
_GET = select(blobs.c.data).where(blobs.c.hash == bindparam("hash"))


def ref_of(data: bytes) -> str:
    """The `Attachment.ref` for these bytes."""
    return REF_PREFIX + hashlib.sha256(data).hexdigest()


def put(db: Db, data: bytes, now: float) -> str:
    ref = ref_of(data)
    db.run(_PUT, hash=ref.removeprefix(REF_PREFIX), at=now, data=data)
    return ref


def get(db: Db, ref: str) -> bytes | None:
    data = db.value(_GET, hash=ref.removeprefix(REF_PREFIX))
    return None if data is None else bytes(data)


def release(db: Db, refs: Iterable[str]) -> None:
    """The same bytes may be in use elsewhere, which only a sweep can tell."""
    db.run_many(update(blobs).where(blobs.c.hash == bindparam("of")).values(at=RELEASED), _hashes(refs))


def remove(db: Db, refs: Iterable[str]) -> None:
    db.run_many(delete(blobs).where(blobs.c.hash == bindparam("of")), _hashes(refs))


def _hashes(refs: Iterable[str]) -> list[dict[str, str]]:
    return [{"of": ref.removeprefix(REF_PREFIX)} for ref in refs]
