"""When to speak in a group, and loops between bots."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="groups",
    about=Phrase("When to speak in a group, and loops between bots", "群聊中何时发言，以及防止机器人互答"),
    setup=".hooks:setup",
    config={"manners": ".config:GroupChatSettings"},
    tables=".tables",
    data_hooks=".data_hooks",
)
