"""Keyword rules, block and allow lists, and rate limits."""

from yizhan.pipeline.outbox import POSTED
from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="rules",
    about=Phrase("Keyword rules, block and allow lists, and rate limits"),
    setup=".hooks:setup",
    guards_access=True,
    config={"rules": ".config:Rules", "screening": ".config:ScreeningSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"rules": ".cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "rules",
            title=Phrase("Rules"),
            role="owner",
            group="behave",
            order=10,
            icon="M4 5h16l-6 8v6l-4-2v-4z",
            topics=("rules:changed", POSTED),
        )
    ],
)
