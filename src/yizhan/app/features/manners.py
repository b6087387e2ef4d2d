"""When to speak in a group."""

from functools import partial

from yizhan.app.space import Space
from yizhan.store import streams
from yizhan.turns.addressing import Addressing
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.interruption import interrupt
from yizhan.turns.manners import Manners


def build(space: Space) -> Feature:
    manners = Manners(space.settings, Addressing(lambda: space.features, space.links))
    return Feature(
        on_arrival=[partial(interrupt, space.settings)],
        screens=[manners.screen],
        withholds=[manners.uninvited],
        reviewers=[manners.review],
        after_turn=[manners.after_turn],
        personal_data=[PersonalData("manners", streams.export, streams.erase)],
    )
