"""The buttons under a ring. Their commands name its reminder by a tag, since another may ring before the press."""

import hashlib

from yizhan.plugin import Button, Phrase
from yizhan.plugins.reminders.tables import Reminder

LABELS = {"done": Phrase("Done"), "snooze": Phrase("Snooze 10 min")}


def tag_of(reminder: Reminder) -> str:
    return "#" + hashlib.sha256(reminder.key.encode()).hexdigest()[:6]


def buttons_for(reminder: Reminder) -> list[Button]:
    return [Button(label.say(reminder.language), f"/{name} {tag_of(reminder)}") for name, label in LABELS.items()]
