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
            group="automation",
            order=10,
            topics=("rules:changed", POSTED),
        )
    ],
)
