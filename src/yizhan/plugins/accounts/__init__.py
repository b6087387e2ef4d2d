"""Onboarding, names, time zones and linked accounts."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="accounts",
    about=Phrase("Onboarding, names, time zones and linked accounts"),
    setup=".hooks:setup",
)
