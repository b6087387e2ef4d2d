"""When to speak in a group."""

from functools import partial

from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.store import streams
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.groups.addressing import Addressing
from yizhan.turns.groups.manners import Manners
from yizhan.turns.groups.speaking_first import SpeakFirst, SpeakingFirst
from yizhan.turns.groups.uninvited import Uninvited
from yizhan.turns.interruption import interrupt


def build(space: Space) -> Feature:
    addressing = Addressing(lambda: space.features, space.links)
    manners, uninvited = Manners(space.settings, addressing), Uninvited(addressing)
    first = SpeakingFirst(space.store, space.settings, space.clock, space.model, lambda: space.features)
    return Feature(
        on_arrival=[partial(interrupt, space.settings)],
        screens=[manners.screen],
        profiles=[uninvited.profile],
        withholds=[uninvited.applies],
        reviewers=[uninvited.review],
        after_turn=[manners.after_turn, first.after_turn],
        jobs=[Handler(SpeakFirst, first.speak)],
        personal_data=[PersonalData("manners", streams.export, streams.erase)],
    )
