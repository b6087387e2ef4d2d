"""Review of replies before they are sent, and personal accounts."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="drafts",
    about=Phrase("Review of replies before they are sent, and personal accounts", "回复发出前的审核，以及个人账号代答"),
    setup=".hooks:setup",
    guards_access=True,
    config={"drafts": ".config:DraftSettings"},
)
