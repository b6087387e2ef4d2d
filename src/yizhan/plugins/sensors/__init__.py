"""Starting workflows from sensors, and passing on their messages."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="sensors",
    about=Phrase("Starting workflows from sensors, and passing on their messages", "由传感器启动工作流并转发其消息"),
    setup=".hooks:setup",
    requires=["workflows"],
)
