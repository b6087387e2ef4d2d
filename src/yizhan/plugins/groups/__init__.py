"""When to speak in a group, and loops between bots."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="groups",
    about=Phrase("When to speak in a group, and loops between bots"),
    setup=".hooks:setup",
    config={"manners": ".config:GroupChatSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
)
