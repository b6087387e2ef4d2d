"""Answering in the owner's writing style."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="writing_style",
    about=Phrase("Answering in the owner's writing style"),
    setup=".hooks:setup",
    config={"style": ".config:StyleSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"style": ".cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "style",
            title=Phrase("Style"),
            role="owner",
            group="behave",
            order=50,
            icon="M5 20c1-9 6-15 15-16-1 8-5 12-12 12M5 20l9-10",
            topics=("style:changed",),
        )
    ],
)
