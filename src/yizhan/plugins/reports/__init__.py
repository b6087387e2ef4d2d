"""The daily digest and the usage report."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="reports",
    about=Phrase("The daily digest and the usage report", "每日摘要和用量报告"),
    setup=".hooks:setup",
    config={"digest": ".config:DigestSettings"},
)
