"""Reminders and scheduled tasks."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="reminders",
    about=Phrase("Reminders and scheduled tasks"),
    setup=".hooks:setup",
    tables=".tables",
    data_hooks=".data_hooks",
    routes=".routes:router",
    pages=[
        Page(
            "calendar",
            title=Phrase("Calendar"),
            role="member",
            group="you",
            by_person=True,
            order=30,
        )
    ],
)
