"""When to speak in a group."""

from functools import partial

from yizhan.app.space import Space
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.groups import tables
from yizhan.plugins.groups.addressing import Addressing
from yizhan.plugins.groups.interruption import interrupt
from yizhan.plugins.groups.service import GroupBehaviour
from yizhan.plugins.groups.speaking_first import ConversationStarter, StartConversation
from yizhan.plugins.groups.uninvited import UnpromptedReplies


def build(space: Space) -> Feature:
    addressing = Addressing(lambda: space.features, space.links)
    manners, uninvited = GroupBehaviour(space.settings, addressing), UnpromptedReplies(addressing)
    first = ConversationStarter(space.store, space.settings, space.clock, space.model, lambda: space.features)
    return Feature(
        on_arrival=[partial(interrupt, space.settings)],
        screens=[manners.screen],
        profiles=[uninvited.profile],
        withholds=[uninvited.applies],
        reviewers=[uninvited.review],
        after_turn=[manners.after_turn, first.after_turn],
        jobs=[JobHandler(StartConversation, first.speak)],
        personal_data=[PersonalData("manners", tables.export, tables.erase)],
    )
