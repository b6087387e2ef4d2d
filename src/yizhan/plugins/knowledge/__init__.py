"""Answers from documents."""

from yizhan.plugin import Page, Phrase, Plugin
from yizhan.search.tables import entries

PLUGIN = Plugin(
    name="knowledge",
    about=Phrase("Answers from documents"),
    setup=".hooks:setup",
    config={"knowledge": ".config:KnowledgeSettings"},
    tables=".tables",
    cli={"kb": ".cli:app", "demo": ".cli.demo:app"},
    data_hooks=".data_hooks",
    routes=".routes:router",
    pages=[
        Page(
            "knowledge",
            title=Phrase("Knowledge"),
            role="owner",
            group="knowledge",
            order=10,
            topics=(entries.TOPIC, "evaluations", "readings"),
        )
    ],
)
