"""The processes that share a database, and the lanes that each has reserved. On SQLite both tables stay empty."""

from collections.abc import Collection

from sqlalchemy import Column, Double, Table, Text, bindparam, column, delete, func, select, text

from yizhan.db.columns import insert_or_replace, metadata, upsert
from yizhan.db.connection import Db

BEAT_EVERY = 3.0
LATE_AFTER = 5.0
"""A process that has been silent this long is given no share of new work."""
DEAD_AFTER = 15.0

processes = Table(
    "processes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("roles", Text, nullable=False),
    Column("seen", Double, nullable=False),
)

leases = Table(
    "leases",
    metadata,
    Column("lanes", Text, primary_key=True),
    Column("holder", Text, nullable=False),
)
"""Jobs whose lane begins with `lanes` are claimed by this holder alone."""

# The database's own clock, so that machines need not agree on the time.
_NOW = text("SELECT date_part('epoch', clock_timestamp())").columns(column("now"))
_BEAT = insert_or_replace(processes)
_BURY = delete(processes).where(processes.c.seen < bindparam("before"))
_LEAVE = delete(processes).where(processes.c.id == bindparam("process"))
_HEARD = select(processes).where(processes.c.seen >= bindparam("since")).order_by(processes.c.id)
_ours = leases.c.holder == bindparam("process")
_FREE = delete(leases).where(leases.c.holder.not_in(select(processes.c.id)))
_GIVE_UP = delete(leases).where(_ours, leases.c.lanes == bindparam("named"))
_TAKE = upsert(leases).on_conflict_do_nothing()
_LEASES = select(leases)
_newest = select(func.max(processes.c.seen)).scalar_subquery()
_SERVING = select(func.count()).where(
    processes.c.roles.contains(bindparam("role")), processes.c.seen > _newest - LATE_AFTER
)


def heartbeat(db: Db, process: str, roles: Collection[str]) -> None:
    db.run(_BEAT, id=process, roles=" ".join(roles), seen=db.value(_NOW))


def expire_dead_processes(db: Db) -> int:
    return db.run(_BURY, before=db.value(_NOW) - DEAD_AFTER)


def leave(db: Db, process: str) -> None:
    db.run(_LEAVE, process=process)


def alive(db: Db) -> dict[str, str]:
    """Each process's roles."""
    return {row.id: row.roles for row in db.all(_HEARD, since=db.value(_NOW) - DEAD_AFTER)}


def serving(db: Db, role: str) -> int:
    return int(db.value(_SERVING, role=role))


def holders(db: Db) -> dict[str, str]:
    return dict(db.all(_LEASES))


def reserve(db: Db, process: str, wanted: Collection[str]) -> set[str]:
    """Hold these, as far as no living process does, and no others. Returns those held."""
    db.run(_FREE)
    held = holders(db)
    for lanes in held.keys() - wanted:
        db.run(_GIVE_UP, process=process, named=lanes)
    db.run_many(_TAKE, ({"lanes": lanes, "holder": process} for lanes in wanted if lanes not in held))
    return {lanes for lanes in wanted if held.get(lanes, process) == process}
