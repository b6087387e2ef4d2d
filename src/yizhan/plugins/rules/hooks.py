"""Block and allow lists, rate limits and keyword rules."""

from functools import partial

from yizhan.app.space import Space
from yizhan.pipeline.commands.immediate import ImmediateCommandRunner
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.groups.addressing import Addressing
from yizhan.plugins.rules import limits, lists
from yizhan.plugins.rules.chat import list_commands
from yizhan.plugins.rules.service import RuleAnswers
from yizhan.plugins.rules.tables import rate_limits


def build(space: Space) -> Feature:
    pace = limits.RateLimits(space.settings, Addressing(lambda: space.features, space.links))
    commands = list_commands(space.settings)
    return Feature(
        on_arrival=[ImmediateCommandRunner(space.settings, lambda: space.features, commands).on_arrival],
        screens=[partial(lists.filter_lists, space.settings), pace.screen],
        commands=[each.command for each in commands],
        responders=[
            partial(lists.filter_media, space.store, space.settings),
            RuleAnswers(space.store, space.settings).respond,
        ],
        after_turn=[pace.after_turn],
        personal_data=[
            PersonalData("lists", lists.export, lists.erase),
            PersonalData("rate_limit", limits.export, rate_limits.erase),
        ],
    )
