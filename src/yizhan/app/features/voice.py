"""The owner's style, masking, and the daily digest."""

from yizhan.agent.style_learning import follow
from yizhan.agent.voice import Voice
from yizhan.app.space import Space
from yizhan.conversation.digest import DailyDigest, SendDigest
from yizhan.gate.masking import mask
from yizhan.jobs.job import Handler
from yizhan.store import style
from yizhan.turns.feature import Feature, PersonalData


def build(space: Space) -> Feature:
    voice = Voice(space.store, space.index, space.settings)
    digest = DailyDigest(space.store, space.settings, space.clock)
    return Feature(
        masks=[lambda text: mask(text, space.settings().privacy.mask)],
        on_arrival=[
            lambda db, came: follow(db, came.message, own=came.event.own, amended=came.event.kind != "message")
        ],
        recallers=[voice.recall],
        instructions=[voice.instruct],
        jobs=[Handler(SendDigest, digest.send)],
        on_config=[digest.follow_config],
        personal_data=[PersonalData("style_examples", style.export, style.erase)],
    )
