"""The owner's style."""

from yizhan.app.space import Space
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.writing_style import tables
from yizhan.plugins.writing_style.learning import follow
from yizhan.plugins.writing_style.service import Voice


def build(space: Space) -> Feature:
    voice = Voice(space.store, space.index, space.settings)
    return Feature(
        on_arrival=[
            lambda db, came: follow(db, came.message, own=came.event.own, amended=came.event.kind != "message")
        ],
        recallers=[voice.recall],
        instructions=[voice.instruct],
        personal_data=[PersonalData("style_examples", tables.export, tables.erase)],
    )
