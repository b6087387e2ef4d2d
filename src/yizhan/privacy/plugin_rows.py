"""Exports and removes plugins' rows by what is on record of their tables, so it needs none of their code."""

from base64 import b64encode
from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, delete, false, or_, select, true

from yizhan.core.json import Json
from yizhan.db.connection import Db
from yizhan.db.plugin_tables import KEPT, MOMENTARY, RecordedTable, recorded
from yizhan.pipeline.hooks import DataHooks
from yizhan.pipeline.tables.messages import Message
from yizhan.search.tables import entries


def export(db: Db, who: frozenset[str], hooks: Sequence[DataHooks]) -> Json:
    own = {each.plugin: each.export for each in hooks if each.export}
    held: Json = {}
    for each in recorded(db):
        if each.policy.person and each.plugin not in own:
            rows = db.all(select(each.table).where(_theirs(each, who)))
            held[each.name] = [dict(zip(each.columns, map(_as_json, row), strict=True)) for row in rows]
    return held | {key: value for write in own.values() for key, value in write(db, who).items()}


def erase(db: Db, who: frozenset[str], hooks: Sequence[DataHooks]) -> None:
    for own in hooks:
        if own.erase:
            own.erase(db, who)
    for each in (tables := recorded(db)):
        if each.policy.person:
            erasable = each.table.c[each.policy.unless].is_not(true()) if each.policy.unless else true()
            _remove(db, tables, each, _theirs(each, who) & erasable)


def rewind(db: Db, time: float, hooks: Sequence[DataHooks]) -> None:
    for own in hooks:
        if own.rewind:
            own.rewind(db, time)
    for each in (tables := recorded(db)):
        if (column := each.policy.rewind) != KEPT:
            _remove(db, tables, each, true() if column == MOMENTARY else each.table.c[column] >= time)


def forget(db: Db, said: Sequence[Message], hooks: Sequence[DataHooks], *, but: Collection[str] = ()) -> None:
    """Removes what plugins made from these messages."""
    for own in hooks:
        if own.forget and own.plugin not in but:
            own.forget(db, said)
    tables = [each for each in recorded(db) if each.plugin not in but]
    for start in range(0, len(said), entries.IDS_PER_STATEMENT):
        _remove_children(
            db, tables, "messages.id", [each.id for each in said[start : start + entries.IDS_PER_STATEMENT]]
        )


def _theirs(of: RecordedTable, who: frozenset[str]) -> ColumnElement[bool]:
    return or_(false(), *(of.table.c[column].in_(who) for column in of.policy.person))


def _remove(db: Db, tables: Sequence[RecordedTable], of: RecordedTable, which: ColumnElement[bool]) -> None:
    gone = db.all(delete(of.table).where(which).returning(*of.table.c))
    rows = [dict(zip(of.columns, row, strict=True)) for row in gone]
    if entry := of.policy.entry:
        entries.remove(db, [row[entry] for row in rows if row[entry]])
    for collection, parent in of.policy.entry_parents.items():
        for row in rows:
            entries.remove_parent(db, collection, parent.format_map(row))
    for start in range(0, len(rows), entries.IDS_PER_STATEMENT):
        some = rows[start : start + entries.IDS_PER_STATEMENT]
        for column in of.columns:
            _remove_children(db, tables, f"{of.name}.{column}", [row[column] for row in some])


def _remove_children(db: Db, tables: Sequence[RecordedTable], parent: str, keys: Sequence[Any]) -> None:
    for each in tables:
        for column, target in each.policy.parents.items():
            if target == parent:
                _remove(db, tables, each, each.table.c[column].in_(keys))


def _as_json(value: object) -> object:
    return b64encode(value).decode() if isinstance(value, bytes) else value
