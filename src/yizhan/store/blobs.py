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


def put(db: Db, data: bytes, now: float) -> str:
    """Returns the `Attachment.ref` for these bytes."""
    digest = hashlib.sha256(data).hexdigest()
    db.run(_PUT, hash=digest, at=now, data=data)
    return REF_PREFIX + digest


def get(db: Db, ref: str) -> bytes | None:
    data = db.value(_GET, hash=ref.removeprefix(REF_PREFIX))
    return None if data is None else bytes(data)
