"""Office tools, and the sync of wikis into the knowledge base."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="office",
    about=Phrase("Office tools, and the sync of wikis into the knowledge base"),
    setup=".hooks:setup",
    requires=["knowledge", "sources", "workspace"],
    config={"office": ".config:OfficeSettings"},
)
