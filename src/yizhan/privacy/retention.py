"""Removes old records, and files that nothing refers to."""

import re
from collections.abc import Collection, Iterator, Mapping

from sqlalchemy import Column, Table, Text, bindparam, delete, func, select, type_coerce

from yizhan.db.connection import Db
from yizhan.db.schema import all_tables, kernel_tables
from yizhan.db.tables.blobs import REF_PREFIX, blobs
from yizhan.media.tables import media_texts

AT_ONCE = 500

_LARGE_AND_DERIVED = ("entry_changes", "vectors")
_REFERENCE = re.compile(f"{REF_PREFIX}([0-9a-f]{{64}})")


def remove_some(db: Db, table: str, before: float) -> bool:
    """Whether more may be left."""
    rows = kernel_tables().tables[table]
    oldest = select(rows.c.id).where(rows.c.at < before).limit(AT_ONCE)
    return db.run(delete(rows).where(rows.c.id.in_(oldest))) == AT_ONCE


def last_ids(db: Db) -> dict[str, int]:
    """For a write that locks the whole space, since different chats' rows do not commit in the order of their ids."""
    numbered = [table for table in _tables(db) if _is_numbered(table)]
    last = (select(func.coalesce(func.max(table.c.id), 0)).scalar_subquery().label(table.name) for table in numbered)
    return dict(zip((table.name for table in numbered), db.all(select(*last))[0], strict=True))


def unused_blobs(db: Db, before: float) -> list[str]:
    """Of those stored before then. It reads every table."""
    old = {row.hash for row in db.all(select(blobs.c.hash).where(blobs.c.at < before))}
    return sorted(old.difference(_references(db, {}))) if old else []


def remove_blobs(db: Db, hashes: Collection[str], seen: Mapping[str, int], before: float) -> None:
    """With the text read from them. Less any that has been stored again, or used, since `last_ids` gave `seen`."""
    unused = [{"of": digest} for digest in set(hashes).difference(_references(db, seen))]
    db.run_many(delete(blobs).where(blobs.c.hash == bindparam("of"), blobs.c.at < before), unused)
    db.run_many(delete(media_texts).where(media_texts.c.hash == bindparam("of")), unused)


def _references(db: Db, seen: Mapping[str, int]) -> Iterator[str]:
    """Any text of any table may hold one, so that a new feature's files are safe without its saying so."""
    for table in _tables(db):
        for text in (type_coerce(column, Text).label("text") for column in table.c if _is_text(column)):
            query = select(text).where(text.contains(REF_PREFIX))
            for row in db.all(query.where(table.c.id > seen[table.name]) if table.name in seen else query):
                yield from _REFERENCE.findall(row.text)


def _tables(db: Db) -> list[Table]:
    return [table for table in all_tables(db) if table.name not in _LARGE_AND_DERIVED]


def _is_numbered(table: Table) -> bool:
    return bool(table.dialect_options["sqlite"]["autoincrement"])


def _is_text(column: Column[object]) -> bool:
    return isinstance(getattr(column.type, "impl_instance", column.type), Text)
