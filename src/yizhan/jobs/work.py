"""Declaring work and adding it. These functions run inside the caller's transaction."""

from dataclasses import dataclass
from math import inf
from typing import ClassVar, Literal

from yizhan.db.connection import Db
from yizhan.jobs.tables import jobs as rows

Queue = Literal["worker", "gateway", "memory", "terminal"]
"""Each is served by the process role of the same name."""

ABORT = "jobs:abort"


def wake_topic(queue: str) -> str:
    return f"jobs:{queue}"


@dataclass(frozen=True)
class JobSpec:
    """A subclass is a kind of job, and its fields (plain JSON values) are the payload."""

    kind: ClassVar[str]

    @property
    def queue(self) -> Queue:
        return "worker"

    @property
    def lane(self) -> str | None:
        """Jobs in one lane run one at a time, in the order they were added, whatever their due times."""
        return None

    @property
    def key(self) -> str | None:
        """Names the job for `cancel`, `move` and `restart`. Adding a key that has not begun yet updates that job."""
        return None


def add(
    db: Db, work: JobSpec, now: float, *, due: float | None = None, latest: float = inf, background: bool = False
) -> None:
    """`latest` bounds how far later additions with the same key can put the job off.

    Nobody is waiting for `background` work, so it gives way. A job with a `due` time and no lane always counts as such.
    """
    rows.add(
        db,
        work.kind,
        vars(work),
        queue=work.queue,
        lane=work.lane,
        key=work.key,
        due=now if due is None else due,
        latest=latest,
        now=now,
        background=background or (due is not None and work.lane is None),
    )
    db.signal(wake_topic(work.queue))


def start_over(db: Db, work: JobSpec, now: float) -> None:
    """Run the job with this key now, from its start, whether it was waiting, running or absent."""
    cancel(db, work)
    add(db, work, now)


def is_scheduled(db: Db, work: JobSpec) -> bool:
    """Whether a job with this key is waiting."""
    return rows.is_waiting(db, work.kind, work.key or "")


def cancel(db: Db, work: JobSpec) -> bool:
    """Drop the jobs with this key. One that is running is aborted, and can commit nothing more."""
    dropped = rows.cancel(db, work.kind, work.key or "")
    for lane in {job.lane for job in dropped}:
        rows.advance_lane(db, lane)
    return _changed(db, dropped, abort=True)


def move(db: Db, work: JobSpec, due: float) -> bool:
    """Give the waiting jobs with this key a new due time."""
    return _changed(db, rows.move(db, work.kind, work.key or "", due), abort=False)


def restart(db: Db, work: JobSpec, due: float) -> bool:
    """Abort the running job with this key, and run it again from its start."""
    return _changed(db, rows.restart(db, work.kind, work.key or "", due), abort=True)


def replay(db: Db, job: int, now: float) -> bool:
    """Give a dead letter a fresh start."""
    revived = rows.requeue_dead(db, job, now)
    return _changed(db, [revived] if revived else [], abort=False)


def _changed(db: Db, changed: list[rows.JobRow], *, abort: bool) -> bool:
    for job in changed:
        if abort:
            db.signal(ABORT, f"{job.id}:{job.epoch}")
        db.signal(wake_topic(job.queue))
    return bool(changed)
