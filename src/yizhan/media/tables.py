"""The text of images, voice and files, by the hash of their content."""

from sqlalchemy import Column, Double, Table, Text, bindparam, select

from yizhan.db.columns import insert_or_replace, metadata
from yizhan.db.connection import Db

media_texts = Table(
    "media_texts",
    metadata,
    Column("hash", Text, primary_key=True),
    Column("method", Text, primary_key=True),
    Column("at", Double, nullable=False),
    Column("text", Text, nullable=False),
)

_PUT = insert_or_replace(media_texts)
_GET = select(media_texts.c.text).where(
    media_texts.c.hash == bindparam("hash"), media_texts.c.method == bindparam("method")
)


def put(db: Db, digest: str, method: str, text: str, now: float) -> None:
    db.run(_PUT, hash=digest, method=method, at=now, text=text)


def get(db: Db, digest: str, method: str) -> str | None:
    text: str | None = db.value(_GET, hash=digest, method=method)
    return text
