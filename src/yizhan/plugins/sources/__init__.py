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
            group="know",
            order=12,
            icon="M20 11a8 8 0 0 0-14-4L4 9M4 4v5h5M4 13a8 8 0 0 0 14 4l2-2M20 20v-5h-5",
            topics=("sources",),
        )
    ],
)
