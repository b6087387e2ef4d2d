"""The owner's style."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.writing_style import tables
from yizhan.plugins.writing_style.learning import sync_examples
from yizhan.plugins.writing_style.service import WritingStyle


def build(space: Space) -> Feature:
    voice = WritingStyle(space.store, space.index, space.settings)
    return Feature(
        on_arrival=[
            lambda db, came: sync_examples(db, came.message, own=came.event.own, amended=came.event.kind != "message")
        ],
        recallers=[voice.recall],
        instructions=[voice.instruct],
        personal_data=[PersonalData("style_examples", tables.export, tables.erase)],
    )
