"""Files, a shell and pictures, in a sandbox."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="workspace",
    about=Phrase("Files, a shell and pictures, in a sandbox", "沙箱中的文件、命令行和图片"),
    setup=".hooks:setup",
    data_hooks=".data_hooks",
)
