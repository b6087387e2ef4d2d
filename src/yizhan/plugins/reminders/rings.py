"""Answers to a reminder that has rung: which one is meant, and what "done" does to it."""

from yizhan.core.wording import fold
from yizhan.pipeline.edits import Plan
from yizhan.plugin import Db, Phrase, Turn, answered
from yizhan.plugins.reminders import formatting, repository, tables
from yizhan.plugins.reminders.buttons import tag_of
from yizhan.plugins.reminders.records import REMINDERS, editing
from yizhan.plugins.reminders.tables import Reminder

SNOOZE_WITHIN = 86400
JUST_RUNG = 600
DONE_WITHIN = 4 * 3600

FINISHED = Phrase("Good, that is done: {text}")
REMINDER_DONE = answered("reminder_done", Phrase("a reminder was done"))


def last_rung(db: Db, turn: Turn, within: float, tag: str) -> Reminder | None:
    """The one that is named, or whose ring is quoted, or else the last to have rung."""
    rung = [each for each in tables.of(db, turn.asker.identities) if each.rang and not each.is_task]
    quoted = fold(turn.messages[-1].quoted if turn.messages else "")
    # Where there are no buttons, a ring ends with their commands.
    if tag or "/snooze #" in quoted:
        rung = [each for each in rung if tag_of(each) in (tag or quoted)]
    elif quoted:
        rung = [each for each in rung if "⏰" in quoted and quoted.rstrip().endswith(fold(each.text))]
    else:
        rung = [each for each in rung if (each.rang or 0) > turn.now - within]
    return max(rung, key=lambda each: each.rang or 0, default=None)


def finish(db: Db, turn: Turn, rung: Reminder) -> Plan:
    """A snooze of it that is still to come is dropped, and a series goes on."""
    snoozes = [
        each
        for each in repository.pending(db, turn.asker.identities)
        if each.text == rung.text and each.created >= (rung.rang or 0)
    ]
    edits = tuple(editing(each, None) for each in snoozes if not each.schedule["unit"])
    text = FINISHED.say(turn.language, text=formatting.subject(rung))
    return Plan(REMINDER_DONE, edits, text, audiences=REMINDERS.audiences(vars(rung), turn))
