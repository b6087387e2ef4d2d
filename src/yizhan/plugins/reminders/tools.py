"""Reminders, for whatever the grammar does not catch."""

from dataclasses import replace
from datetime import datetime

from pydantic import PositiveInt

from yizhan.core.json import Json
from yizhan.db.store import Store
from yizhan.grammar.clauses import LONGEST
from yizhan.grammar.times import read_time
from yizhan.grammar.tokens import Text
from yizhan.grammar.when import TimeOfDay, When
from yizhan.plugin import Call, Db, Effect, Outcome, Tool, ToolError, tool
from yizhan.plugins.reminders import tables
from yizhan.plugins.reminders.managing import read_target
from yizhan.plugins.reminders.requests import Cancel, Change, Create, Request, Show, Target
from yizhan.plugins.reminders.service import ReminderService
from yizhan.tools.outcomes import in_current_zone, run_as_tool
from yizhan.tools.tool import Outgoing, Result

_KEYWORDS = "remind alarm timer schedule 提醒 闹钟 定时"


def reminder_tools(store: Store) -> list[Tool]:
    @tool(effect=Effect.WRITES, listed=False, sends=_new_task, keywords=f"{_KEYWORDS} wake nudge ping notify later")
    async def set_reminder(
        call: Call, text: str, when: str, warn_minutes_before: tuple[PositiveInt, ...] = (), task: bool = False
    ) -> Result:
        """Set a reminder in this chat. `when` is a local ISO time, a cron line, or like "every workday at 9am".
        With `task`, you are given `text` as a request at that time."""
        if any(message.injected for message in call.turn.messages):
            raise ToolError("A scheduled task cannot schedule more.", next_step="Do the task now.")
        call = await in_current_zone(store, call)

        def create(db: Db) -> Outcome | None:
            read = replace(_when(call, when), warnings=tuple(minutes * 60 for minutes in warn_minutes_before))
            return _carry_out(db, call, Create(text, read, task))

        return await run_as_tool(store, call, create)

    @tool(effect=Effect.READS, listed=False, keywords=f"{_KEYWORDS} agenda plans upcoming 安排")
    async def list_reminders(call: Call) -> Result:
        """List the asker's reminders and scheduled tasks, numbered."""
        return await run_as_tool(store, call, lambda db: _carry_out(db, call, Show()))

    @tool(effect=Effect.WRITES, listed=False, sends=_reworded_task, keywords=f"{_KEYWORDS} snooze postpone delete")
    async def change_reminder(call: Call, subject: str, when: str = "", text: str = "", cancel: bool = False) -> Result:
        """Cancel, move or reword the reminder whose text has `subject`, or whose list number it is."""
        if cancel + bool(when) + bool(text) != 1 or not subject.strip():
            raise ToolError("Name the reminder, and give exactly one of when, text and cancel.")
        call = await in_current_zone(store, call)

        def alter(db: Db) -> Outcome | None:
            said = Text(subject[:LONGEST], call.turn.local_time).whole
            target = read_target(said, named=True) or Target(said.words, named=True)
            change = Change(target, _when(call, when) if when else None, text)
            return _carry_out(db, call, Cancel(target) if cancel else change)

        return await run_as_tool(store, call, alter)

    return [set_reminder, list_reminders, change_reminder]


def _new_task(db: Db, call: Call, values: Json) -> Outgoing | None:
    """A scheduled task runs as the asker's own words, so whatever its text holds could go outside then."""
    return Outgoing([values["text"]], anywhere=True) if values["task"] else None


def _reworded_task(db: Db, call: Call, values: Json) -> Outgoing | None:
    has_tasks = any(each.is_task for each in tables.of(db, call.turn.asker.identities))
    return Outgoing([values["text"]], anywhere=True) if has_tasks else None


def _carry_out(db: Db, call: Call, request: Request) -> Outcome | None:
    plan = ReminderService(db, call.turn, call.key).plan([request])
    return plan.outcome(call.turn) if plan else None


def _when(call: Call, text: str) -> When:
    try:
        at = datetime.fromisoformat(text)
    except ValueError:
        if when := read_time(Text(text[:LONGEST], call.turn.local_time)):
            return when
        raise ToolError(
            f"{text!r} is not a time that I can read.", next_step="Use ISO 8601 or five cron fields."
        ) from None
    at = at.astimezone(call.turn.asker.timezone) if at.tzinfo else at
    return When(dates=(at.date(),), times=(TimeOfDay(at.hour, at.minute, exact=True),) if ":" in text else ())
