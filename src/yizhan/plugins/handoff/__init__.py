"""Handing questions to staff, saved answers and feedback."""

from yizhan.plugin import Phrase, Plugin

PLUGIN = Plugin(
    name="handoff",
    about=Phrase("Handing questions to staff, saved answers and feedback", "转人工、保存解答和反馈"),
    setup=".hooks:setup",
    requires=["knowledge"],
    config={"handoff": ".config:HandoffSettings"},
    tables=".tables",
    routes=".routes:router",
    data_hooks=".data_hooks",
)
