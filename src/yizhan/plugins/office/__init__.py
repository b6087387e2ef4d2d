"""Office tools, and the sync of wikis into the knowledge base."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="office",
    about=Phrase("Office tools, and the sync of wikis into the knowledge base", "办公工具，以及把知识库文档同步进来"),
    setup=".hooks:setup",
    requires=["knowledge", "sources", "workspace"],
    config={"office": ".config:OfficeSettings"},
)
