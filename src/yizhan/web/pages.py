"""The groups of the console's menu, in order."""

from yizhan.core.language import Phrase
from yizhan.plugin_system.manifest import PageGroup

GROUPS: dict[PageGroup, Phrase] = {
    "home": Phrase("", ""),
    "work": Phrase("Daily work", "日常"),
    "know": Phrase("What it knows", "知识与记忆"),
    "behave": Phrase("What it does", "行为"),
    "system": Phrase("System", "系统"),
    "you": Phrase("You", "个人"),
}
