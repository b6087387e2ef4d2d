"""Reminders and scheduled tasks."""

from functools import partial

from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.reminders import book, talk
from yizhan.reminders.ringing import ring
from yizhan.tools.reminders import reminder_tools
from yizhan.turns.feature import Feature, PersonalData


def build(space: Space) -> Feature:
    return Feature(
        commands=talk.commands(space.store),
        responders=[partial(talk.respond, space.store)],
        tools=reminder_tools(space.store),
        jobs=[Handler(book.Ring, partial(ring, space.store, space.settings, space.clock))],
        personal_data=[PersonalData("reminders", book.export, book.erase)],
    )
