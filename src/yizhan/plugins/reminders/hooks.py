"""Reminders and scheduled tasks."""

from functools import partial

from yizhan.agent.scheduled_access import access_denied
from yizhan.core.profile import PersonalPrompt, Specialist
from yizhan.core.verdict import Verdict
from yizhan.pipeline.abilities import Ability
from yizhan.plugin import Context, Db, Hooks, JobHandler, Phrase, ordered
from yizhan.plugins.reminders import chat, feed, repository
from yizhan.plugins.reminders.jobs import fire_reminder, replan
from yizhan.plugins.reminders.series import series_of
from yizhan.plugins.reminders.tables import Reminder
from yizhan.plugins.reminders.tools import reminder_tools

SPECIALIST = Specialist(
    "schedule",
    ("*_reminder*", "*_calendar_event*", "*_todo*"),
    "setting, changing or listing reminders, calendar events and to-dos",
    "You look after reminders and the calendar. Repeat back the date and time of whatever you set.",
)
PERSONAL = PersonalPrompt(
    "You can set reminders and schedule tasks for them. What you change is confirmed to them for you.",
    ("*_reminder*",),
)
ABILITY = Ability(
    Phrase("set reminders"),
    Phrase("“remind me tomorrow at 3pm to call Mum”, “what do I have tomorrow”"),
)


def setup(context: Context) -> Hooks:
    def author_shut_out(db: Db, reminder: Reminder) -> Verdict | None:
        return access_denied(
            context.settings,
            context.hooks,
            db,
            reminder.identity,
            reminder.chat,
            context.clock.now(),
            words=reminder.text,
        )

    calendar = feed.CalendarFeed(context)
    return Hooks(
        commands=[*chat.commands(context.store, context.settings), calendar.command],
        webhooks=[(feed.HOOK, calendar)],
        clause_readers=[ordered(50, chat.with_agenda(lambda: context.hooks.agenda))],
        abilities=[ordered(50, ABILITY)],
        personal_prompts=[PERSONAL],
        tools=[ordered(50, each) for each in reminder_tools(context.store)],
        jobs=[
            JobHandler(
                repository.FireReminder,
                partial(fire_reminder, context.store, context.settings, context.clock, author_shut_out),
                replan=replan,
            )
        ],
        intent_phrases=[lambda: {"domain.reminder": ["remind", "reminder", "alarm", "提醒", "闹钟"]}],
        specialists=[ordered(20, SPECIALIST)],
        series=[series_of],
    )
