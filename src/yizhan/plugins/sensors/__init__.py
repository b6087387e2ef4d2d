"""Starting workflows from sensors, and passing on their messages."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="sensors",
    about=Phrase("Starting workflows from sensors, and passing on their messages"),
    setup=".hooks:setup",
    requires=["workflows"],
)
