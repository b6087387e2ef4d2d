"""Block and allow lists, rate limits and keyword rules."""

from functools import partial

from yizhan.pipeline.addressing import Addressing
from yizhan.pipeline.hooks import PersonalData
from yizhan.plugin import Context, Hooks, Responder, ordered
from yizhan.plugins.rules import limits, lists
from yizhan.plugins.rules.chat import list_commands
from yizhan.plugins.rules.config import ScreeningSettings
from yizhan.plugins.rules.service import RuleAnswers
from yizhan.plugins.rules.tables import rate_limits


def setup(context: Context) -> Hooks:
    pace = limits.RateLimits(context.settings, Addressing(context.hooks, context.channels))
    answers = RuleAnswers(context.store, context.settings)
    return Hooks(
        allow_lists=[partial(lists.allows, context.settings)],
        block_lists=[partial(lists.filter_lists, context.settings)],
        filters=[ordered(20, pace.screen)],
        intent_phrases=[lambda: context.settings().section(ScreeningSettings).intents],
        commands=list_commands(context.settings),
        responders=[ordered(10, Responder(answers.matches, answers.respond))],
        after_turn=[pace.after_turn],
        personal_data=[
            PersonalData("lists", lists.export, lists.erase),
            PersonalData("rate_limit", limits.export, rate_limits.erase),
        ],
    )
