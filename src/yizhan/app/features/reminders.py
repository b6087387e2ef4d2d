"""Reminders and scheduled tasks."""

from functools import partial

from yizhan.app.space import Space
from yizhan.core.verdict import Verdict
from yizhan.jobs.job import Handler
from yizhan.reminders import book, talk
from yizhan.reminders.ringing import ring
from yizhan.store.db import Db
from yizhan.store.reminders import Reminder
from yizhan.tools.reminders import reminder_tools
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.screens.standing import shut_out


def build(space: Space) -> Feature:
    def author_shut_out(db: Db, reminder: Reminder) -> Verdict | None:
        return shut_out(space.settings, db, reminder.identity, reminder.chat, space.clock.now(), words=reminder.text)

    return Feature(
        commands=talk.commands(space.store, space.settings),
        responders=[partial(talk.respond, space.store)],
        tools=reminder_tools(space.store),
        jobs=[Handler(book.Ring, partial(ring, space.store, space.settings, space.clock, author_shut_out))],
        personal_data=[PersonalData("reminders", book.export, book.erase)],
    )
