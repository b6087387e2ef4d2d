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
            group="automation",
            order=50,
            topics=("style:changed",),
        )
    ],
)
