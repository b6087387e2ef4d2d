"""Files, by the hash of their content. They live in the database so that every process can read them."""

import hashlib

from sqlalchemy import Column, Double, LargeBinary, Table, Text, bindparam, select

from yizhan.store.db import Db
from yizhan.store.tables import metadata, upsert

REF_PREFIX = "blob:"

blobs = Table(
    "blobs",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

_PUT = upsert(blobs).on_conflict_do_nothing()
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
