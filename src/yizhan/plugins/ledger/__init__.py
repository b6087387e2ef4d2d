"""A ledger of expenses and income."""

from yizhan.plugin import Page, Phrase, Plugin

PLUGIN = Plugin(
    name="ledger",
    about=Phrase("A ledger of expenses and income"),
    setup=".hooks:setup",
    tables=".tables",
    data_hooks=".data_hooks",
    cli={"ledger": ".cli:app"},
    routes=".routes:router",
    pages=[
        Page(
            "ledger",
            title=Phrase("Ledger"),
            role="member",
            group="you",
            by_person=True,
            order=20,
        )
    ],
)
