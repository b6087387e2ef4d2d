"""Notices that the clock was set, as opposed to time passing, and puts the waiting jobs right.

A jump ahead may be a mistake, so background work waits a few minutes for a correction. After a jump back, whatever was
planned by the old clock is planned again.
"""

import json
import logging
from collections.abc import Mapping

from yizhan.core.clock import DAY, Clock
from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.db.tables import key_value
from yizhan.jobs import work
from yizhan.jobs.job import AnyJobHandler
from yizhan.jobs.tables import jobs as rows

JUMP = 15.0
"""Seconds by which the clock must move to count as having been set."""
GRACE = 300.0
"""The longest that background work waits after a jump ahead."""
CORRECTION = 3 * 3600
"""As in cron: after a smaller jump back, the times of day that come round again are not repeated."""
SEEN_BY_ALL = 60.0
NOTE = ("clock", "last jump")

log = logging.getLogger(__name__)


@frozen
class ClockJumped(work.JobSpec):
    """Moves what is kept outside the jobs table."""

    kind = "clock-jumped"
    seconds: float
    """Negative for a jump back."""
    to: float


def last_jump(db: Db) -> ClockJumped:
    stored = key_value.get(db, *NOTE)
    return ClockJumped(**json.loads(stored)) if stored else ClockJumped(0, 0)


def earliest_now(db: Db, now: float) -> float:
    """For what cannot be undone, such as deleting old records: a jump ahead is not believed for a day."""
    jump = last_jump(db)
    return now - jump.seconds if jump.seconds > 0 and now < jump.to + DAY else now


class ClockWatch:
    def __init__(self, queue: str, handlers: Mapping[str, AnyJobHandler], store: Store, clock: Clock) -> None:
        self._queue, self._handlers, self._store, self._clock = queue, handlers, store, clock
        self._offset = clock.now() - clock.elapsed()
        self._is_first_look = True
        self._grace_ends = 0.0

    @property
    def grace_left(self) -> float:
        """Seconds until background work may start again."""
        return max(0.0, self._grace_ends - self._clock.elapsed())

    @property
    def is_steady(self) -> bool:
        """Whether `look` would find nothing to do."""
        return not self._is_first_look and abs(self._clock.now() - self._clock.elapsed() - self._offset) <= JUMP

    async def look(self) -> None:
        """Call it before jobs are claimed. It touches the database only the first time, and after a jump."""
        now, elapsed = self._clock.now(), self._clock.elapsed()
        jump = now - elapsed - self._offset
        if abs(jump) > JUMP:
            await self._store.write(self._follow, jump, now)
            self._grace_ends = elapsed + min(GRACE, jump)
        elif self._is_first_look and (last := await self._store.read(self._last_seen)) > now + JUMP:
            # It was put back while nothing ran.
            await self._store.write(self._follow, now - last, now)
        self._offset, self._is_first_look = now - elapsed, False

    def _last_seen(self, db: Db) -> float:
        return max(rows.last_planned(db, self._queue), last_jump(db).to if self._queue == "worker" else 0)

    def _follow(self, db: Db, jump: float, now: float) -> None:
        if jump > 0:
            rows.keep_ages(db, self._queue, now, jump)
        else:
            for row in rows.planned_after(db, self._queue, now + JUMP):
                self._plan_again(db, row, max(-jump, row.planned - now), now)
            rows.limit_ages(db, self._queue, now)
        if self._queue == "worker":
            log.warning("The clock jumped by %+.0f s. Check this machine's time service.", jump)
            last, this = last_jump(db), ClockJumped(jump, now)
            # Each worker on the machine sees the same jump.
            if abs(last.seconds - jump) > JUMP or abs(last.to - now) > SEEN_BY_ALL:
                key_value.put(db, *NOTE, json.dumps(vars(this)))
                work.add(db, this, now)

    def _plan_again(self, db: Db, row: rows.JobRow, back: float, now: float) -> None:
        if (handler := self._handlers.get(row.kind)) is None:
            return  # Only its plugin knows whether it waits for a date or for a delay.
        rows.bring_forward(db, row.id, 0 if handler.replan else back, now)
        if handler.replan and back > CORRECTION:
            handler.replan(db, handler.work(**row.payload), now)
