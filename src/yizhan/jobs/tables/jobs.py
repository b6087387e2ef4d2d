"""Durable work. A finished job is deleted, and a failed one stays as a dead letter."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import (
    BindParameter,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    ScalarSelect,
    Text,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    select,
    text,
    true,
    update,
)

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.db.columns import JsonText, numbered_table, partial_index, upsert
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

SHORT_LANE = 3
"""Live jobs are marked `behind` only past this place in their lane, so that a stray mark cannot delay a reply."""

_UNCLAIMED = text("epoch = 0")

jobs = numbered_table(
    "jobs",
    Column("kind", Text, nullable=False),
    Column("queue", Text, nullable=False),
    Column("lane", Text),
    Column("key", Text),
    Column("payload", JsonText, nullable=False),
    Column("state", Text, nullable=False, server_default="waiting"),
    Column("due", Double, nullable=False),
    Column("latest", Double, nullable=False),
    Column("created", Double, nullable=False),
    Column("epoch", Integer, nullable=False, server_default="0"),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("replayed", Boolean, nullable=False, server_default=false()),
    Column("error", Text, nullable=False, server_default=""),
    Column("holder", Text, nullable=False, server_default=""),
    Column("background", Boolean, nullable=False, server_default=false()),
    Column("behind", Boolean, nullable=False, server_default=false()),
    Column("planned", Double, nullable=False, server_default="0"),
    Index("ix_jobs_ready", "queue", "state", "behind", "background", "due"),
    Index(None, "lane", "state", "id"),
    Index(None, "key"),
    partial_index("ix_jobs_unclaimed", "kind", "key", unique=True, where=_UNCLAIMED),
)


@frozen
class JobRow:
    id: int
    kind: str
    queue: str
    lane: str | None
    key: str | None
    payload: Json
    state: str
    """waiting, running or failed."""
    due: float
    latest: float
    """Adding the same key again moves `due`, but never past this."""
    created: float
    epoch: int
    """Rises at each claim, so that a worker which has lost the job cannot commit."""
    failures: int
    replayed: bool
    error: str
    holder: str = ""
    """In a cluster, the engine's task that claimed it last."""
    background: bool = False
    """Nobody is waiting for it, so live jobs go first."""
    behind: bool = False
    """Others were before it in its lane. This only keeps long lanes out of a claim's way: the ids decide the order."""
    planned: float = 0.0
    """What the clock said when `due` was set."""


@frozen
class Outlook:
    next_live: float | None
    next_background: float | None
    """When the next of each falls due, after now."""
    background_is_due: bool
    some_are_behind: bool


_candidate, _other = jobs.alias("candidate"), jobs.alias("other")
# "running" and "waiting" sort after "failed", and a range can use the index.
_others_before = (
    select(_other.c.id)
    .where(_other.c.lane == bindparam("in_lane"), _other.c.state > "failed")
    .limit(1)
    .offset(bindparam("place", type_=Integer))
)
_new = upsert(jobs).values(behind=_others_before.scalar_subquery().is_not(None))
_add = _new.on_conflict_do_update(
    index_elements=["kind", "key"],
    index_where=_UNCLAIMED,
    set_={
        "payload": _new.excluded.payload,
        "due": case((_new.excluded.due < jobs.c.latest, _new.excluded.due), else_=jobs.c.latest),
        "planned": _new.excluded.planned,
        "background": jobs.c.background & _new.excluded.background,
    },
)
# Whoever adds to a chat's lanes holds its lock, so their ids commit in order. A claim and a fence lock the row itself.
_ADD = under_lock(_add)

_kinds: BindParameter[str] = bindparam("kinds", expanding=True)
_in_its_lane = exists().where(_other.c.lane == _candidate.c.lane)
_lane_is_taken = _in_its_lane.where(_other.c.state == "running") | _in_its_lane.where(
    _other.c.state == "waiting", _other.c.id < _candidate.c.id
)
_waiting = (_candidate.c.queue == bindparam("of"), _candidate.c.state == "waiting")
_in_front = (*_waiting, _candidate.c.behind == false(), _candidate.c.kind.in_(_kinds))
_is_due, _is_ahead = _candidate.c.due <= bindparam("now"), _candidate.c.due > bindparam("now")
_of_priority = _candidate.c.background == bindparam("of_background")
_ready = select(_candidate.c.id).where(*_in_front, _is_due, _of_priority, ~_lane_is_taken).order_by(_candidate.c.due)
_OLDEST_READY = _ready.limit(1)
# Materialised, or PostgreSQL may choose again for each row that it updates, and so pass the limit.
_chosen = _ready.limit(bindparam("most")).with_for_update(of=_candidate, skip_locked=True).cte("chosen")
_CLAIM = under_lock(
    update(jobs)
    .where(jobs.c.id.in_(select(_chosen.prefix_with("MATERIALIZED", dialect="postgresql").c.id)))
    .values(state="running", epoch=jobs.c.epoch + 1)
    .returning(jobs)
)
_RELEASE_RUNNING = (
    update(jobs)
    .where(jobs.c.queue == bindparam("of"), jobs.c.state == "running")
    .where(jobs.c.id.not_in(bindparam("known", expanding=True)))
    .values(state="waiting")
)


def _earliest(*conditions: ColumnElement[bool]) -> ScalarSelect[Any]:
    return select(_candidate.c.due).where(*conditions).order_by(_candidate.c.due).limit(1).scalar_subquery()


_OUTLOOK = select(
    _earliest(*_in_front, _candidate.c.background == false(), _is_ahead).label("next_live"),
    _earliest(*_in_front, _candidate.c.background == true(), _is_ahead).label("next_background"),
    _earliest(*_in_front, _candidate.c.background == true(), _is_due).is_not(None).label("background_is_due"),
    exists().where(*_waiting, _candidate.c.behind == true()).label("some_are_behind"),
)
_next_in_lane = (
    select(_other.c.id).where(_other.c.lane == bindparam("in_lane"), _other.c.state == "waiting").order_by(_other.c.id)
)
_ADVANCE = under_lock(update(jobs).where(jobs.c.id == _next_in_lane.limit(1).scalar_subquery()).values(behind=False))
_strays = select(_candidate.c.id).where(*_waiting, _candidate.c.behind == true(), ~_lane_is_taken)
_FREE_STRAYS = update(jobs).where(jobs.c.id.in_(_strays)).values(behind=False)

_ours = (jobs.c.id == bindparam("job"), jobs.c.epoch == bindparam("claim"), jobs.c.state == "running")
_HOLDS = select(jobs.c.id).where(*_ours).with_for_update()
_REMOVE = under_lock(delete(jobs).where(*_ours))
_RELEASE_JOB = under_lock(
    update(jobs)
    .where(*_ours)
    .values({name: bindparam(name) for name in ("state", "due", "planned", "failures", "error")})
)
_LANE_WAITS = select(jobs.c.id).where(jobs.c.lane == bindparam("lane"), jobs.c.state != "failed").limit(1)
_keyed = (jobs.c.kind == bindparam("of"), jobs.c.key == bindparam("named"))
_IS_WAITING = select(jobs.c.id).where(*_keyed, jobs.c.state == "waiting").limit(1)
_CANCEL = delete(jobs).where(*_keyed, jobs.c.state != "failed").returning(jobs)
_move = update(jobs).values(state="waiting", due=bindparam("due"), planned=bindparam("due")).returning(jobs)
_MOVE = _move.where(*_keyed, jobs.c.state == "waiting")
_RESTART = _move.where(*_keyed, jobs.c.state == "running")
_BRING_FORWARD = (
    update(jobs)
    .where(jobs.c.id == bindparam("job"))
    .values(due=jobs.c.due - bindparam("by"), latest=jobs.c.latest - bindparam("by"), planned=bindparam("now"))
)
_LAST_PLANNED = select(func.max(jobs.c.planned)).where(jobs.c.queue == bindparam("of"), jobs.c.state == "waiting")


def add(
    db: Db,
    kind: str,
    payload: Json,
    *,
    queue: str,
    lane: str | None,
    key: str | None,
    due: float,
    latest: float,
    now: float,
    background: bool = False,
) -> None:
    times = {"due": due, "latest": latest, "created": now, "planned": now}
    place = {"in_lane": lane, "place": 0 if background else SHORT_LANE}
    db.send(_ADD, kind=kind, queue=queue, lane=lane, key=key, payload=payload, background=background, **times, **place)


def claim(db: Db, queue: str, kinds: list[str], now: float, most: int, *, background: bool = False) -> list[JobRow]:
    """Oldest first. Jobs of other kinds wait untouched: their plugin may be back."""
    claimed = db.all(_CLAIM, of=queue, kinds=kinds, now=now, most=most, of_background=background)
    return sorted((JobRow(*row) for row in claimed), key=lambda row: (row.due, row.id))


def oldest_ready(db: Db, queue: str, kinds: list[str], due_by: float, *, background: bool) -> int | None:
    """The id of the job that a claim would take first."""
    job: int | None = db.value(_OLDEST_READY, of=queue, kinds=kinds, now=due_by, of_background=background)
    return job


def any_left(db: Db, queue: str, created_by: float, due_by: float) -> bool:
    """Whether a job that old is running, or is first in its lane and due by then."""
    is_next = (_candidate.c.state == "waiting") & (_candidate.c.due <= due_by) & ~_lane_is_taken
    left = select(_candidate.c.id).where(_candidate.c.queue == queue, _candidate.c.created <= created_by)
    return db.value(left.where(is_next | (_candidate.c.state == "running")).limit(1)) is not None


def outlook(db: Db, queue: str, kinds: list[str], now: float) -> Outlook:
    return Outlook(*db.all(_OUTLOOK, of=queue, kinds=kinds, now=now)[0])


def still_held(db: Db, job: JobRow) -> bool:
    return db.value(_HOLDS, job=job.id, claim=job.epoch) is not None


def remove(db: Db, job: JobRow) -> bool:
    return bool(db.run(_REMOVE, job=job.id, claim=job.epoch))


def release_job(db: Db, job: JobRow, state: str, now: float, *, due: float, failures: int, error: str) -> bool:
    values = {"state": state, "due": due, "planned": now, "failures": failures, "error": error}
    return bool(db.run(_RELEASE_JOB, job=job.id, claim=job.epoch, **values))


def advance_lane(db: Db, lane: str | None) -> bool:
    """After a job has left its lane. False if no other waits there."""
    return lane is not None and bool(db.run(_ADVANCE, in_lane=lane))


def free_strays(db: Db, queue: str) -> None:
    """Those marked `behind` a job that left while they were being added."""
    db.run(_FREE_STRAYS, of=queue)


def lane_has_work(db: Db, lane: str) -> bool:
    return db.value(_LANE_WAITS, lane=lane) is not None


def in_lane(db: Db, lane: str) -> list[JobRow]:
    """Waiting or running."""
    return [JobRow(*row) for row in db.all(select(jobs).where(jobs.c.lane == lane, jobs.c.state != "failed"))]


def is_waiting(db: Db, kind: str, key: str) -> bool:
    return db.value(_IS_WAITING, of=kind, named=key) is not None


def cancel(db: Db, kind: str, key: str) -> list[JobRow]:
    return [JobRow(*row) for row in db.all(_CANCEL, of=kind, named=key)]


def move(db: Db, kind: str, key: str, due: float) -> list[JobRow]:
    return [JobRow(*row) for row in db.all(_MOVE, of=kind, named=key, due=due)]


def restart(db: Db, kind: str, key: str, due: float) -> list[JobRow]:
    return [JobRow(*row) for row in db.all(_RESTART, of=kind, named=key, due=due)]


def last_planned(db: Db, queue: str) -> float:
    return float(db.value(_LAST_PLANNED, of=queue) or 0)


def planned_after(db: Db, queue: str, time: float) -> list[JobRow]:
    query = select(jobs).where(jobs.c.queue == queue, jobs.c.state == "waiting", jobs.c.planned > time)
    return [JobRow(*row) for row in db.all(query)]


def bring_forward(db: Db, job: int, seconds: float, now: float) -> None:
    db.run(_BRING_FORWARD, job=job, by=seconds, now=now)


def keep_ages(db: Db, queue: str, now: float, jump: float) -> None:
    """After the clock jumped ahead: no job has waited any longer for that."""
    from_before = (jobs.c.queue == queue, jobs.c.created <= now - jump + 1)
    db.run(update(jobs).where(*from_before).values(created=jobs.c.created + jump))


def limit_ages(db: Db, queue: str, now: float) -> None:
    """After the clock jumped back: no job was created in the future."""
    db.run(update(jobs).where(jobs.c.queue == queue, jobs.c.created > now).values(created=now))


def release_running(db: Db, queue: str, known: Iterable[int] = ()) -> int:
    """All but those that this process is `known` to be running."""
    return db.run(_RELEASE_RUNNING, of=queue, known=list(known))


def dead_letters(db: Db, *, before: int | None = None, limit: int = 100) -> list[JobRow]:
    """Newest first."""
    query = select(jobs).where(jobs.c.state == "failed").order_by(jobs.c.id.desc()).limit(limit)
    return [JobRow(*row) for row in db.all(query if before is None else query.where(jobs.c.id < before))]


def requeue_dead(db: Db, job: int, now: float) -> JobRow | None:
    fresh = {"state": "waiting", "due": now, "created": now, "planned": now, "failures": 0, "replayed": True}
    row = db.first(update(jobs).where(jobs.c.id == job, jobs.c.state == "failed").values(fresh).returning(jobs))
    return JobRow(*row) if row else None


def discard(db: Db, job: int) -> bool:
    return bool(db.run(delete(jobs).where(jobs.c.id == job, jobs.c.state == "failed")))


def remove_all(db: Db) -> None:
    db.run(delete(jobs))


def counts(db: Db) -> dict[str, int]:
    """By state."""
    return dict(db.all(select(jobs.c.state, func.count()).group_by(jobs.c.state)))
