"""The job that rings a reminder. It calls no model, and after any downtime it rings once."""

import logging
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.clock import Clock
from yizhan.core.verdict import Verdict
from yizhan.db.store import Store
from yizhan.identity.directory import person_of
from yizhan.identity.tables import chats
from yizhan.jobs.clock_jumps import ClockJumped, last_jump
from yizhan.pipeline import inbox, outbox
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import PendingWrite
from yizhan.plugin import Db, Job, Phrase, escape
from yizhan.plugins.reminders import formatting, repository, tables
from yizhan.plugins.reminders.buttons import buttons_for
from yizhan.plugins.reminders.repository import FireReminder
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

LATE_AFTER = 60
EARLY_RING_COUNTS = 12 * 3600
"""A ring that a wrong clock brought further forward than this was of no use, so it comes again at its true time."""
ON_TIME = Phrase("⏰ {who}Reminder: {text}")
LATE = Phrase("⏰ {who}Reminder (late, it was due {when}): {text}")
WARNING = Phrase("⏰ {who}Coming up in {length} ({when}): {text}")
LATE_TASK = Phrase("⏰ Running late, it was due {when}: {text}")


AccessCheck = Callable[[Db, Reminder], Verdict | None]
"""Why a reminder's author may no longer be served in its chat, if so."""

log = logging.getLogger(__name__)


async def fire_reminder(
    store: Store, settings: CurrentSettings, clock: Clock, shut_out: AccessCheck, job: Job[FireReminder]
) -> None:
    now = clock.now()

    def look(db: Db) -> PendingWrite | None:
        reminder = tables.get(db, job.work.reminder)
        if reminder is None or reminder.due is None:
            return None
        if reminder.rang and reminder.due <= reminder.rang < now - LATE_AFTER:
            # The clock was put back and then right again, and this one has rung already.
            following = Schedule.from_json(reminder.schedule).after(reminder.rang)
            return partial(repository.save, reminder=replace(reminder, due=following), now=now)
        becomes, text = _announce(reminder, reminder.due, now, _addressee(db, settings(), reminder))
        if verdict := shut_out(db, reminder):
            # Only this ring is dropped, so a repeating reminder goes on once a block is lifted.
            log.info("A reminder of %s did not ring in %s: %s.", reminder.identity, reminder.chat, verdict.reason.en)
            return partial(repository.save, reminder=replace(reminder, due=becomes.due), now=now)
        accounts = person_of(db, settings(), reminder.identity).identities - {reminder.chat}
        fallbacks = sorted(accounts, key=lambda account: (account != reminder.identity, account))
        return partial(_post, was=reminder, becomes=becomes, text=text, fallbacks=fallbacks, now=now)

    if effect := await store.read(look):
        await job.finish(effect)


def replan(db: Db, work: FireReminder, now: float) -> None:
    """A series goes on from the present. A single reminder keeps the date that its author was told."""
    reminder = tables.get(db, work.reminder)
    if reminder is None or reminder.due is None or not (schedule := Schedule.from_json(reminder.schedule)).unit:
        return
    if schedule.unit == "second" and now < reminder.created and schedule.start <= reminder.created + schedule.every:
        # "Every hour" was counted from a moment that has yet to come.
        schedule = replace(schedule, start=now + schedule.every)
    due = schedule.after(now)
    if due and reminder.rang and _rang_early(schedule, due, reminder.rang, last_jump(db)):
        due = schedule.after(due)
    repository.save(db, replace(reminder, schedule=vars(schedule), due=min(reminder.due, due or reminder.due)), now)


def _rang_early(schedule: Schedule, due: float, rang: float, jump: ClockJumped) -> bool:
    """Whether the last ring was for this time, while the clock was ahead, and came near enough to count."""
    if jump.seconds <= 0 or rang < max(due, jump.to):
        return False
    was_for_it = rang - due <= LATE_AFTER or due == schedule.after(jump.to - jump.seconds)
    return was_for_it and due - (rang - jump.seconds) < EARLY_RING_COUNTS


def _addressee(db: Db, settings: Settings, reminder: Reminder) -> str:
    """In a group, a ring says whose it is."""
    if not chats.get(db, reminder.chat).is_group:
        return ""
    shown = messages.name_in(db, reminder.chat, reminder.identity)
    return f"{escape(person_of(db, settings, reminder.identity, shown).name)} · "


def _announce(reminder: Reminder, due: float, now: float, who: str) -> tuple[Reminder, str]:
    """The reminder as it will be afterwards, and what to say."""
    schedule, language = Schedule.from_json(reminder.schedule), reminder.language
    slots = {"who": who, "text": formatting.subject(reminder), "when": formatting.moment(schedule, due, language)}
    if now < due:
        left = formatting.length(max(60, round((due - now) / 60) * 60), language)
        return reminder, WARNING.say(language, length=left, **slots)
    following = schedule.after(now)
    late = now - due > LATE_AFTER
    if reminder.is_task:
        text = LATE_TASK.say(language, **slots) if late else ""
    else:
        text = (LATE if late else ON_TIME).say(language, **slots)
    if text and following and schedule.lacks_calendar(following) and not schedule.lacks_calendar(due):
        text += "\n\n" + formatting.NO_CALENDAR.say(language, year=schedule.local(following).year)
    return replace(reminder, due=following, rang=now), text


def _post(db: Db, was: Reminder, becomes: Reminder, text: str, fallbacks: list[str], now: float) -> None:
    cause = f"reminder:{was.key}:{was.rang}:{now}"
    if text:
        scheduled = outbox.Scheduled(was.identity, was.key)
        buttons = buttons_for(was) if becomes.rang == now and not was.is_task else []
        message = outbox.post(
            db,
            was.chat,
            text,
            now,
            cause=cause,
            buttons=buttons,
            fallbacks=fallbacks,
            expires=False,
            scheduled=scheduled,
        )
        becomes = replace(becomes, message=message)
    if was.is_task and becomes.due != was.due:
        inbox.inject(db, was.chat, was.identity, was.text, now, cause=cause)
    repository.save(db, becomes, now)
