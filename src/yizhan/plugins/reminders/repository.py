"""A person's reminders, each kept in step with the one job that rings it."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice, repeat, zip_longest

from yizhan.core.frozen import frozen
from yizhan.jobs import work as jobs
from yizhan.plugin import Db
from yizhan.plugins.reminders import tables
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder


@frozen
class FireReminder(jobs.JobSpec):
    kind = "reminder"
    reminder: str

    @property
    def key(self) -> str:
        return self.reminder


def save(db: Db, reminder: Reminder, now: float) -> None:
    tables.put(db, reminder)
    jobs.cancel(db, FireReminder(reminder.key))
    if (due := reminder.due) is not None:
        first = min((due - lead for lead in reminder.warnings if due - lead > now), default=due)
        jobs.add(db, FireReminder(reminder.key), now, due=first)


def cancel(db: Db, key: str) -> None:
    jobs.cancel(db, FireReminder(key))
    tables.remove(db, key)


def pending(db: Db, identities: Iterable[str]) -> list[Reminder]:
    """Soonest first."""
    return sorted((each for each in tables.of(db, identities) if each.due), key=lambda each: each.due or 0)


def rings_of(reminder: Reminder, start: float, end: float) -> Iterator[float]:
    """For a calendar: its last ring and its coming ones in this time, in order."""
    if reminder.rang and start <= reminder.rang < end:
        yield reminder.rang
    schedule, due = Schedule.from_json(reminder.schedule), reminder.due
    if due and due < start:
        due = schedule.after(start - 1)
    while due is not None and due < end:
        yield due
        due = schedule.after(due)


def between(reminders: Iterable[Reminder], start: float, end: float, most: int) -> list[tuple[float, Reminder]]:
    """In order. The reminders take turns at filling the `most` places, so a frequent one crowds out no other."""
    each = [zip(rings_of(reminder, start, end), repeat(reminder)) for reminder in reminders]
    in_turn = filter(None, chain.from_iterable(zip_longest(*each)))
    return sorted(islice(in_turn, most), key=lambda pair: pair[0])
