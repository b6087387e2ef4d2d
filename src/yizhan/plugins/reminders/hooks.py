"""Reminders and scheduled tasks."""

from functools import partial

from yizhan.app.space import Space
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.pipeline.scheduled_access import access_denied
from yizhan.plugins.reminders import chat, repository
from yizhan.plugins.reminders.jobs import fire_reminder
from yizhan.plugins.reminders.tables import Reminder
from yizhan.plugins.reminders.tools import reminder_tools


def build(space: Space) -> Feature:
    def author_shut_out(db: Db, reminder: Reminder) -> Verdict | None:
        return access_denied(
            space.settings, db, reminder.identity, reminder.chat, space.clock.now(), words=reminder.text
        )

    return Feature(
        commands=chat.commands(space.store, space.settings),
        responders=[partial(chat.respond, space.store)],
        tools=reminder_tools(space.store),
        jobs=[
            JobHandler(
                repository.FireReminder,
                partial(fire_reminder, space.store, space.settings, space.clock, author_shut_out),
            )
        ],
        personal_data=[PersonalData("reminders", repository.export, repository.erase)],
    )
