"""The groups of the console's menu, in order."""

from yizhan.core.language import Phrase
from yizhan.plugin_system.manifest import PageGroup

GROUPS: dict[PageGroup, Phrase] = {
    "home": Phrase(""),
    "work": Phrase("Daily work"),
    "know": Phrase("What it knows"),
    "behave": Phrase("What it does"),
    "system": Phrase("System"),
    "you": Phrase("You"),
}
