"""Onboarding, names, time zones and linked accounts."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="accounts",
    about=Phrase("Onboarding, names, time zones and linked accounts", "初次见面、称呼、时区和账号关联"),
    setup=".hooks:setup",
)
