"""To-do and shopping lists, a person's own or shared in a group."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="lists",
    about=Phrase("To-do and shopping lists"),
    setup=".hooks:setup",
    tables=".tables",
)
