"""A person's reminders, each kept in step with the one job that rings it."""

from collections.abc import Iterable
from dataclasses import dataclass

from yizhan.jobs import work as jobs
from yizhan.plugin import Db
from yizhan.plugins.reminders import tables
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

MOST_SHOWN_EACH = 100


@dataclass(frozen=True)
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


def between(db: Db, identities: Iterable[str], start: float, end: float) -> list[tuple[float, Reminder]]:
    """For a calendar: each reminder's last ring and its coming ones in this time, in order."""
    found = []
    for reminder in tables.of(db, identities):
        if reminder.rang and start <= reminder.rang < end:
            found.append((reminder.rang, reminder))
        schedule, due = Schedule.from_json(reminder.schedule), reminder.due
        if due and due < start:
            due = schedule.after(start - 1)
        for _ in range(MOST_SHOWN_EACH):
            if due is None or due >= end:
                break
            found.append((due, reminder))
            due = schedule.after(due)
    return sorted(found, key=lambda pair: pair[0])
