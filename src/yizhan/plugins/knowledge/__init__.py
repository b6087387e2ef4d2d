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
            group="know",
            order=10,
            icon="M12 6c-2-1.5-5-2-8-2v14c3 0 6 .5 8 2 2-1.5 5-2 8-2V4c-3 0-6 .5-8 2zM12 6v14",
            topics=(entries.TOPIC, "evaluations", "readings"),
        )
    ],
)
