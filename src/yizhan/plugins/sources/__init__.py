"""Documents that stay current, with their permissions: websites, git, remote folders and wikis."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="sources",
    about=Phrase("Keeps documents in sync with websites, git, drives and wikis"),
    setup=".hooks:setup",
    requires=["knowledge"],
    config={"sources": ".config:Sources"},
    tables=".tables",
    routes=".routes:router",
    cli={"sources": ".cli:app"},
    pages=[
        Page(
            "sources",
            Phrase("Sources"),
            group="knowledge",
            order=12,
            topics=("sources",),
        )
    ],
)
