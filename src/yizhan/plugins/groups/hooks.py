"""When to speak in a group."""

from functools import partial

from yizhan.pipeline.addressing import Addressing
from yizhan.plugin import Context, Hooks, JobHandler, ordered
from yizhan.plugins.groups.hearing import Hearing, await_answer
from yizhan.plugins.groups.interruption import interrupt
from yizhan.plugins.groups.service import GroupBehaviour
from yizhan.plugins.groups.speaking_first import ConversationStarter, StartConversation
from yizhan.plugins.groups.topics import TopicMatcher
from yizhan.plugins.groups.uninvited import UnpromptedReplies


def setup(context: Context) -> Hooks:
    addressing = Addressing(context.hooks, context.channels)
    manners = GroupBehaviour(context.settings, addressing, TopicMatcher(context.index))
    uninvited = UnpromptedReplies(addressing)
    first = ConversationStarter(context.store, context.settings, context.clock, context.model, context.hooks)
    return Hooks(
        addressing=[Hearing(context.settings, context.hooks).addressed],
        on_arrival=[partial(interrupt, context.settings, context.hooks)],
        filters=[ordered(40, manners.screen)],
        joins_in=[manners.joins_in],
        profiles=[ordered(10, uninvited.profile)],
        withholds=[uninvited.applies],
        reviewers=[ordered(30, uninvited.review), ordered(250, await_answer)],
        after_turn=[manners.after_turn, first.after_turn],
        jobs=[JobHandler(StartConversation, first.speak)],
    )
