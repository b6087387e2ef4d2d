"""Review of replies before they are sent, and personal accounts."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="drafts",
    about=Phrase("Review of replies before they are sent, and personal accounts"),
    setup=".hooks:setup",
    data_hooks=".personal_accounts",
    guards_access=True,
    config={"drafts": ".config:DraftSettings"},
)
