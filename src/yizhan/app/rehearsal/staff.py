"""Lets what staff decided reach the same questions in a replay, though the replay may open more of them, or fewer."""

from collections.abc import Sequence
from contextlib import suppress
from typing import get_args

from sqlalchemy import func, select, update

from yizhan.app.rehearsal.recording import RecordedTurn
from yizhan.app.simulation import Simulation
from yizhan.approvals import service as approval_service
from yizhan.approvals import tables
from yizhan.approvals.tables import Approval, Series, approvals, counters
from yizhan.config.settings import WEB_CHANNEL
from yizhan.core.errors import Problem
from yizhan.db.columns import insert_or_replace
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of

SPARE_NUMBERS = 20
"""For each turn, to give to what it opens in the replay alone."""


class StaffReplay:
    """For one scratch copy. A replayed approval gets its real number, so that a replayed `/answer 3` finds it."""

    def __init__(self, simulation: Simulation, real: Sequence[Approval], start: float) -> None:
        self._simulation = simulation
        self._unmatched = [each for each in real if each.created >= start]
        self._undecided = {each.id: each for each in real if each.created < start and _in_console(each)}
        """The real approval, by the id of its replay."""
        self._highest = {
            series: max((each.number for each in real if each.series == series), default=0)
            for series in get_args(Series)
        }
        self._seen = self._turns = 0

    async def before(self, turn: RecordedTurn) -> None:
        """Repeats the decisions that were made in the console up to this turn, each at its time."""
        simulation, store, until = self._simulation, self._simulation.space.store, turn.said[-1].at
        await store.write(self._renumber, None)
        while due := [(at, key) for key, real in self._undecided.items() if (at := real.decided_at or 0) <= until]:
            at, replayed = min(due)
            await simulation.move_to(at)
            with suppress(Problem):
                await store.write(self._decide, replayed, self._undecided.pop(replayed))
            await simulation.move_to(at)
            await store.write(self._renumber, None)
        await simulation.move_to(until)
        await store.write(self._offer_numbers, turn)

    async def after(self, turn: RecordedTurn) -> None:
        await self._simulation.space.store.write(self._renumber, turn)

    def _decide(self, db: Db, replayed: int, real: Approval) -> None:
        space, approve = self._simulation.space, real.state != "rejected"
        person, now = person_of(db, space.settings(), real.decided_by, real.decided_name), space.clock.now()
        closed = approval_service.resolve(db, replayed, person, now, approve=approve, text=real.text)
        for kind in space.hooks.approval_kinds:
            if approve and kind.name == real.kind:
                kind.on_approved(db, closed, kind.describe(db, person, real).shared_with, now)

    def _offer_numbers(self, db: Db, turn: RecordedTurn) -> None:
        """A reply may name the number, so it has to be right from the start."""
        self._turns += 1
        for series, highest in self._highest.items():
            real = [each.number for each in self._unmatched if each.series == series and _opened_by(turn, each)]
            free = bool(real) and min(real) > _last_number(db, series, highest)
            _count_from(db, series, min(real) - 1 if free else self._spare(db, series))

    def _renumber(self, db: Db, turn: RecordedTurn | None) -> None:
        fresh = tables.after(db, self._seen) if self._turns else []
        # All step aside first, as one may hold the number that another is about to get.
        for each in fresh:
            _set_number(db, each, -each.id)
        for each in fresh:
            real = next((real for real in self._unmatched if _is_same(real, each, turn)), None)
            if real:
                self._unmatched.remove(real)
                self._undecided |= {each.id: real} if _in_console(real) else {}
            _set_number(db, each, real.number if real else self._spare(db, each.series) + 1)
        self._seen = db.value(select(func.max(approvals.c.id))) or 0
        for series in self._highest:
            _count_from(db, series, self._spare(db, series))

    def _spare(self, db: Db, series: Series) -> int:
        """No real approval has a number above this. It is the same in both copies, whatever each has opened."""
        return max(_last_number(db, series), self._highest[series] + SPARE_NUMBERS * self._turns)


def _in_console(real: Approval) -> bool:
    """A decision in a chat is a message, and is replayed as one."""
    return real.decided_by.startswith(f"{WEB_CHANNEL}:")


def _opened_by(turn: RecordedTurn, real: Approval) -> bool:
    trace = turn.trace
    return (real.chat, real.asker) == (trace.chat, trace.asker) and turn.said[0].at <= real.created <= trace.at


def _is_same(real: Approval, replayed: Approval, turn: RecordedTurn | None) -> bool:
    """One that no turn opened is known by its words."""
    alike = (real.kind, real.chat, real.asker) == (replayed.kind, replayed.chat, replayed.asker)
    return alike and (_opened_by(turn, real) if turn else real.shown == replayed.shown)


def _last_number(db: Db, series: Series, up_to: int | None = None) -> int:
    numbers = select(func.max(approvals.c.number)).where(approvals.c.series == series)
    return int(db.value(numbers if up_to is None else numbers.where(approvals.c.number <= up_to)) or 0)


def _set_number(db: Db, approval: Approval, number: int) -> None:
    db.run(update(approvals).where(approvals.c.id == approval.id).values(number=number))


def _count_from(db: Db, series: Series, last: int) -> None:
    db.run(insert_or_replace(counters), series=series, last=last)
