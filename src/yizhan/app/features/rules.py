"""Block and allow lists, rate limits and keyword rules."""

from functools import partial

from yizhan.app.space import Space
from yizhan.store import paces
from yizhan.turns.commands.at_once import Interceptor
from yizhan.turns.commands.blocking import list_commands
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.groups.addressing import Addressing
from yizhan.turns.responders.rules import RuleAnswers
from yizhan.turns.screens import limits, lists


def build(space: Space) -> Feature:
    pace = limits.Limits(space.settings, Addressing(lambda: space.features, space.links))
    commands = list_commands(space.settings)
    return Feature(
        on_arrival=[Interceptor(space.settings, lambda: space.features, commands).on_arrival],
        screens=[partial(lists.screen_lists, space.settings), pace.screen],
        commands=[each.command for each in commands],
        responders=[
            partial(lists.screen_media, space.store, space.settings),
            RuleAnswers(space.store, space.settings).respond,
        ],
        after_turn=[pace.after_turn],
        personal_data=[
            PersonalData("lists", lists.export, lists.erase),
            PersonalData("rate_limit", limits.export, paces.erase),
        ],
    )
