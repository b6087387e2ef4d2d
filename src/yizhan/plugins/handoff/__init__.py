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
            group="inbox",
            order=40,
        )
    ],
)
