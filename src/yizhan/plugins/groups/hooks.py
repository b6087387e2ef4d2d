"""When to speak in a group."""

from functools import partial

from yizhan.app.space import Space
from yizhan.jobs.job import Handler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.groups import tables
from yizhan.plugins.groups.addressing import Addressing
from yizhan.plugins.groups.interruption import interrupt
from yizhan.plugins.groups.service import Manners
from yizhan.plugins.groups.speaking_first import SpeakFirst, SpeakingFirst
from yizhan.plugins.groups.uninvited import Uninvited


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
        personal_data=[PersonalData("manners", tables.export, tables.erase)],
    )
