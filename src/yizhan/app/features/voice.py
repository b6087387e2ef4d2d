"""The owner's style."""

from yizhan.agent.style_learning import follow
from yizhan.agent.voice import Voice
from yizhan.app.space import Space
from yizhan.store import style
from yizhan.turns.feature import Feature, PersonalData


def build(space: Space) -> Feature:
    voice = Voice(space.store, space.index, space.settings)
    return Feature(
        on_arrival=[
            lambda db, came: follow(db, came.message, own=came.event.own, amended=came.event.kind != "message")
        ],
        recallers=[voice.recall],
        instructions=[voice.instruct],
        personal_data=[PersonalData("style_examples", style.export, style.erase)],
    )
