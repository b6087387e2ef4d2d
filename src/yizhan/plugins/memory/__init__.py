"""Memory of facts and of earlier messages."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="memory",
    about=Phrase("Memory of facts and of earlier messages"),
    setup=".hooks:setup",
    config={"memory": ".config:MemorySettings"},
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"memory": ".cli:app", "history": ".history_cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "memory",
            title=Phrase("Memory"),
            role="member",
            group="you",
            by_person=True,
            order=10,
        )
    ],
)
