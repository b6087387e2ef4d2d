"""Asks for what has been deleted to be taken off the disk. These functions run inside the caller's transaction."""

from collections.abc import Sequence
from dataclasses import dataclass

from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.jobs import work as jobs
from yizhan.pipeline.tables import attachments
from yizhan.pipeline.tables.messages import Message

INTERVAL = 600
"""Scrubbing rewrites whole files, and anyone may ask for it, so requests that come close together share one."""
SWEEP_DELAY = 60
NOTES = "upkeep"


@dataclass(frozen=True)
class CleanupJob(jobs.JobSpec):
    @property
    def key(self) -> str:
        return self.kind


@dataclass(frozen=True)
class Scrub(CleanupJob):
    """Take deleted words out of the database's file and the search indexes."""

    kind = "scrub"


@dataclass(frozen=True)
class SweepFiles(CleanupJob):
    """Remove the files of deleted messages."""

    kind = "sweep-files"


@dataclass(frozen=True)
class EraseFromCopies(CleanupJob):
    """Repeat the erasures in backups, and in data that was set aside."""

    kind = "erase-from-copies"


def allowed_from(db: Db, chore: CleanupJob) -> float:
    return float(key_value.get(db, NOTES, chore.kind) or 0) + INTERVAL


def note_run(db: Db, chore: CleanupJob, now: float) -> None:
    key_value.put(db, NOTES, chore.kind, repr(now))


def schedule_scrub(db: Db, now: float) -> None:
    jobs.add(db, Scrub(), now, due=min(max(now, allowed_from(db, Scrub())), now + INTERVAL))


def release_files(db: Db, gone: Sequence[Message], now: float) -> None:
    if attachments.release(db, gone):
        jobs.add(db, SweepFiles(), now, due=now + SWEEP_DELAY, latest=now + SWEEP_DELAY)
