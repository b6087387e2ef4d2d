"""Handing questions to staff, saved answers and feedback."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="handoff",
    about=Phrase("Handing questions to staff, saved answers and feedback"),
    setup=".hooks:setup",
    requires=["knowledge"],
    config={"handoff": ".config:HandoffSettings", "tickets": ".config:TicketSettings"},
    tables=".tables",
    routes=".routes:router",
    data_hooks=".data_hooks",
    pages=[
        Page(
            "helpdesk",
            Phrase("Helpdesk"),
            group="behave",
            order=15,
            icon="M4 14v-2a8 8 0 0 1 16 0v2M4 14h3v5H4zM17 14h3v5h-3zM18 19c0 2-3 2-6 2",
        )
    ],
)
