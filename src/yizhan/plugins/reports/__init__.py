"""The daily digest and the usage report."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="reports",
    about=Phrase("The daily digest and the usage report"),
    setup=".hooks:setup",
    config={"digest": ".config:DigestSettings"},
)
