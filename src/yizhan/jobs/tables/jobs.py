"""Durable work. A finished job is deleted, and a failed one stays as a dead letter."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import (
    BindParameter,
    Boolean,
    Column,
    Double,
    Index,
    Integer,
    Text,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    or_,
    select,
    text,
    update,
)

from yizhan.core.json import Json
from yizhan.db.columns import JsonText, numbered_table, upsert
from yizhan.db.connection import Db
from yizhan.jobs.tables.cluster import leases, processes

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
    Index(None, "queue", "state", "due"),
    Index(None, "lane", "id"),
    Index(None, "key"),
    Index("ix_jobs_unclaimed", "kind", "key", unique=True, sqlite_where=_UNCLAIMED, postgresql_where=_UNCLAIMED),
)


@dataclass(frozen=True)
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
    """The process that claimed it last, where there can be several."""


_new = upsert(jobs)
_ADD = _new.on_conflict_do_update(
    index_elements=["kind", "key"],
    index_where=_UNCLAIMED,
    set_={
        "payload": _new.excluded.payload,
        "due": case((_new.excluded.due < jobs.c.latest, _new.excluded.due), else_=jobs.c.latest),
    },
)

_kinds: BindParameter[str] = bindparam("kinds", expanding=True)
_candidate, _other = jobs.alias("candidate"), jobs.alias("other")
_lane_is_taken = exists().where(
    _other.c.lane == _candidate.c.lane,
    _other.c.state != "failed",
    or_(_other.c.id < _candidate.c.id, _other.c.state == "running"),
)
_lane_is_reserved = exists().where(
    leases.c.holder != bindparam("process"),
    func.substr(_candidate.c.lane, 1, func.length(leases.c.lanes)) == leases.c.lanes,
)
_ready = select(_candidate.c.id).where(
    _candidate.c.queue == bindparam("of"),
    _candidate.c.state == "waiting",
    _candidate.c.kind.in_(_kinds),
    _candidate.c.due <= bindparam("now"),
    ~_lane_is_taken,
    ~_lane_is_reserved,
)
# Materialised, or PostgreSQL may choose again for each row that it updates, and so pass the limit.
_chosen = _ready.order_by(_candidate.c.due).limit(bindparam("most")).cte("chosen")
_CLAIM = (
    update(jobs)
    .where(jobs.c.id.in_(select(_chosen.prefix_with("MATERIALIZED", dialect="postgresql").c.id)))
    .values(state="running", epoch=jobs.c.epoch + 1, holder=bindparam("process"))
    .returning(jobs)
)
_is_running = (jobs.c.queue == bindparam("of"), jobs.c.state == "running")
_LOAD = select(
    select(func.count()).select_from(_ready.subquery()).scalar_subquery().label("ready"),
    select(func.count()).where(*_is_running).scalar_subquery().label("running"),
)
_release = update(jobs).values(state="waiting")
_RELEASE_ABANDONED = _release.where(
    jobs.c.queue.in_(bindparam("queues", expanding=True)),
    jobs.c.state == "running",
    jobs.c.holder.not_in(select(processes.c.id)),
)
_RELEASE_UNKNOWN = _release.where(
    *_is_running, jobs.c.holder == bindparam("process"), jobs.c.id.not_in(bindparam("known", expanding=True))
)
_NEXT_DUE = select(func.min(jobs.c.due)).where(
    jobs.c.queue == bindparam("of"), jobs.c.state == "waiting", jobs.c.due > bindparam("now"), jobs.c.kind.in_(_kinds)
)

_ours = (jobs.c.id == bindparam("job"), jobs.c.epoch == bindparam("claim"), jobs.c.state == "running")
_HOLDS = select(jobs.c.id).where(*_ours).with_for_update()
_REMOVE = delete(jobs).where(*_ours)
_PUT_DOWN = (
    update(jobs)
    .where(*_ours)
    .values(state=bindparam("state"), due=bindparam("due"), failures=bindparam("failures"), error=bindparam("error"))
)
_LANE_WAITS = select(jobs.c.id).where(jobs.c.lane == bindparam("lane"), jobs.c.state != "failed").limit(1)
_keyed = (jobs.c.kind == bindparam("of"), jobs.c.key == bindparam("named"))
_IS_WAITING = select(jobs.c.id).where(*_keyed, jobs.c.state == "waiting").limit(1)
_CANCEL = delete(jobs).where(*_keyed, jobs.c.state != "failed").returning(jobs)
_HURRY = update(jobs).where(*_keyed, jobs.c.state == "waiting").values(due=bindparam("due")).returning(jobs)
_RESTART = (
    update(jobs).where(*_keyed, jobs.c.state == "running").values(state="waiting", due=bindparam("due")).returning(jobs)
)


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
) -> None:
    db.run(_ADD, kind=kind, queue=queue, lane=lane, key=key, payload=payload, due=due, latest=latest, created=now)


def claim(db: Db, queue: str, kinds: list[str], now: float, most: int, holder: str = "") -> list[JobRow]:
    """Jobs of other kinds wait untouched: their plugin may be back."""
    return [JobRow(*row) for row in db.all(_CLAIM, of=queue, kinds=kinds, now=now, most=most, process=holder)]


def load(db: Db, queue: str, kinds: list[str], now: float, holder: str) -> tuple[int, int]:
    """How many jobs this process could claim, and how many are running anywhere."""
    ready, running = db.all(_LOAD, of=queue, kinds=kinds, now=now, process=holder)[0]
    return ready, running


def next_due(db: Db, queue: str, kinds: list[str], now: float) -> float | None:
    due: float | None = db.value(_NEXT_DUE, of=queue, kinds=kinds, now=now)
    return due


def still_held(db: Db, job: JobRow) -> bool:
    return db.value(_HOLDS, job=job.id, claim=job.epoch) is not None


def remove(db: Db, job: JobRow) -> bool:
    return bool(db.run(_REMOVE, job=job.id, claim=job.epoch))


def release_job(db: Db, job: JobRow, state: str, *, due: float, failures: int, error: str) -> bool:
    return bool(db.run(_PUT_DOWN, job=job.id, claim=job.epoch, state=state, due=due, failures=failures, error=error))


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
    return [JobRow(*row) for row in db.all(_HURRY, of=kind, named=key, due=due)]


def restart(db: Db, kind: str, key: str, due: float) -> list[JobRow]:
    return [JobRow(*row) for row in db.all(_RESTART, of=kind, named=key, due=due)]


def shift_due_times(db: Db, queue: str, now: float, margin: float) -> int:
    """After the clock went back: what was queued at a time that is now ahead keeps its delay, not its date.

    Only jobs in a lane, which hold up those behind them. The others are for a date.
    """
    ahead = (
        jobs.c.queue == bindparam("of"),
        jobs.c.state != "failed",
        jobs.c.lane.is_not(None),
        jobs.c.created > now + margin,
    )
    back = jobs.c.created - now
    return db.run(
        update(jobs).where(*ahead).values(due=jobs.c.due - back, latest=jobs.c.latest - back, created=now), of=queue
    )


def release_running(db: Db, *queues: str) -> int:
    """Those whose holder is not among the living processes. On SQLite that is all of them."""
    return db.run(_RELEASE_ABANDONED, queues=list(queues))


def release_unknown(db: Db, queue: str, holder: str, known: Iterable[int]) -> None:
    """Those that this process has claimed and is not running."""
    db.run(_RELEASE_UNKNOWN, of=queue, process=holder, known=list(known))


def dead_letters(db: Db, *, before: int | None = None, limit: int = 100) -> list[JobRow]:
    """Newest first."""
    query = select(jobs).where(jobs.c.state == "failed").order_by(jobs.c.id.desc()).limit(limit)
    return [JobRow(*row) for row in db.all(query if before is None else query.where(jobs.c.id < before))]


def requeue_dead(db: Db, job: int, now: float) -> JobRow | None:
    fresh = {"state": "waiting", "due": now, "created": now, "failures": 0, "replayed": True}
    row = db.first(update(jobs).where(jobs.c.id == job, jobs.c.state == "failed").values(fresh).returning(jobs))
    return JobRow(*row) if row else None


def discard(db: Db, job: int) -> bool:
    return bool(db.run(delete(jobs).where(jobs.c.id == job, jobs.c.state == "failed")))


def remove_all(db: Db) -> None:
    db.run(delete(jobs))


def counts(db: Db) -> dict[str, int]:
    """By state."""
    return dict(db.all(select(jobs.c.state, func.count()).group_by(jobs.c.state)))
