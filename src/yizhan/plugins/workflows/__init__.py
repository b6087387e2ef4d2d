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
            group="automation",
            order=15,
            topics=("flows",),
        )
    ],
)
