"""When to speak in a group."""

from functools import partial

from yizhan.app.space import Space
from yizhan.store import streams
from yizhan.turns.addressing import Addressing
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.interruption import interrupt
from yizhan.turns.manners import Manners
from yizhan.turns.uninvited import Uninvited


def build(space: Space) -> Feature:
    addressing = Addressing(lambda: space.features, space.links)
    manners, uninvited = Manners(space.settings, addressing), Uninvited(addressing)
    return Feature(
        on_arrival=[partial(interrupt, space.settings)],
        screens=[manners.screen],
        profiles=[uninvited.profile],
        withholds=[uninvited.applies],
        reviewers=[uninvited.review],
        after_turn=[manners.after_turn],
        personal_data=[PersonalData("manners", streams.export, streams.erase)],
    )
