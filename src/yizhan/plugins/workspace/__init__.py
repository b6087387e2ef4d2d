"""Files, a shell and pictures, in a sandbox."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="workspace",
    about=Phrase("Files, a shell and pictures, in a sandbox"),
    setup=".hooks:setup",
    data_hooks=".data_hooks",
)
