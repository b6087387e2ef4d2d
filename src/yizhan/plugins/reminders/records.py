"""Reminders as the records that a plan edits, and that `undo` puts back."""

from dataclasses import replace

from yizhan.core.json import Json
from yizhan.pipeline.edits import Edit, Records
from yizhan.plugin import Db, Phrase, Turn
from yizhan.plugins.reminders import formatting, repository, tables
from yizhan.plugins.reminders.schedule import Schedule
from yizhan.plugins.reminders.tables import Reminder

_CLAIM = (
    r"(?i)\b(?:I(?:['’]ll| will) (?:remind|ping|wake) you|you(?:['’]ll| will) (?:be reminded|get a reminder)"
    r"|I(?:['’]ve| have)? (?:just |now )?(?:set|created|added|scheduled|cancell?ed|deleted|moved|changed|updated)\b"
    r"[^.\n]{0,30}\b(?:reminder|alarm|timer)"
    r"|(?:reminder|alarm|timer)s?\b[^.\n]{0,50}\b(?:ha(?:s|ve) been|is now) (?:set|created|scheduled|cancell?ed|moved))"
    r"|(?:(?m:^)|[.!,] )\W*(?:your )?(?:reminder|alarm|timer)(?: is)? (?:set|created|scheduled|cancell?ed|moved)\b"
    r"|我会[^。\n]{0,20}(?:提醒|叫醒?)[你您]|[帮为给][你您](?:设[置定]?|创建|添加|取消|定)[好了][^。\n]{0,30}(?:提醒|闹钟)"
    r"|已经?(?:[帮为给][你您])?(?:设[置定]?|创建|添加|取消|修改)[^。\n]{0,30}(?:提醒|闹钟)"
    r"|(?:提醒|闹钟)已经?(?:设|创建|取消|改)"
)


def _get(db: Db, turn: Turn, key: str) -> Json | None:
    reminder = tables.get(db, key)
    return vars(reminder) if reminder and reminder.identity in turn.asker.identities else None


def _put(db: Db, turn: Turn, key: str, row: Json | None) -> None:
    if row is None:
        repository.cancel(db, key)
        return
    reminder, schedule = Reminder(**row), Schedule.from_json(row["schedule"])
    # A series that is put back does not make up the rings that it missed.
    if schedule.unit and reminder.due and reminder.due < turn.now:
        reminder = replace(reminder, due=schedule.after(turn.now))
    repository.save(db, reminder, turn.now)


REMINDERS = Records(
    "reminders",
    Phrase("reminder"),
    (
        Phrase("Reminder set: {lines}"),
        Phrase("Reminder changed: {lines}"),
        Phrase("Reminder cancelled: {lines}"),
    ),
    line=lambda row, turn: formatting.line(Reminder(**row), turn.language, turn.asker.timezone.key),
    # What was set in this chat was said in this chat.
    audiences=lambda row, turn: () if row["chat"] == turn.chat.id else (turn.asker.audience,),
    get=_get,
    put=_put,
    claim=_CLAIM,
    evidence=("list_reminders", "*calendar*", "*todo*", "*task*", "*flow*"),
)


def editing(old: Reminder | None, new: Reminder | None) -> Edit:
    """A reminder with no ring left is removed."""
    key = next(each.key for each in (old, new) if each)
    return Edit(REMINDERS, key, vars(old) if old else None, vars(new) if new and new.due else None)
