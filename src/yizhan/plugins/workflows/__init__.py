"""Workflows, and what starts them."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="workflows",
    about=Phrase("Workflows, and what starts them"),
    setup=".hooks:setup",
    requires=["workspace"],
    config={"flows": ".config:FlowSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"flow": ".cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "flows",
            title=Phrase("Workflows"),
            role="owner",
            group="behave",
            order=30,
            icon="M9 3h6v5H9zM3 16h6v5H3zM15 16h6v5h-6zM12 8v4M6 16v-4h12v4",
            topics=("flows",),
        )
    ],
)
