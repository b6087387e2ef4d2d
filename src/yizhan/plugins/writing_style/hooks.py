"""The owner's style."""

from yizhan.plugin import Context, Hooks
from yizhan.plugins.writing_style.learning import sync_examples
from yizhan.plugins.writing_style.service import WritingStyle


def setup(context: Context) -> Hooks:
    voice = WritingStyle(context.store, context.index, context.settings)
    return Hooks(
        on_arrival=[
            lambda db, came: sync_examples(db, came.message, own=came.event.own, amended=came.event.kind != "message")
        ],
        retrievers=[voice.recall],
        instructions=[voice.instruct],
    )
