"""Block and allow lists, rate limits and keyword rules."""

from functools import partial

from yizhan.core.json import Json
from yizhan.pipeline.addressing import Addressing
from yizhan.plugin import Context, Hooks, Responder, ordered
from yizhan.plugins.rules import limits, lists
from yizhan.plugins.rules.chat import list_commands
from yizhan.plugins.rules.config import ScreeningSettings
from yizhan.plugins.rules.service import RuleAnswers
from yizhan.plugins.rules.tables import blocks


def setup(context: Context) -> Hooks:
    pace = limits.RateLimits(context.settings, Addressing(context.hooks, context.channels))
    answers = RuleAnswers(context.store, context.settings)

    def listed() -> list[str]:
        configured = lists.configured(context.settings(), context.clock.now())
        return [each.subject for each in configured if each.kind != "keyword"]

    return Hooks(
        countdowns=[blocks.listings.c.until],
        allow_lists=[partial(lists.allows, context.settings)],
        block_lists=[partial(lists.filter_lists, context.settings)],
        filters=[ordered(20, pace.screen)],
        intent_phrases=[ordered(300, lambda: context.settings().section(ScreeningSettings).intents)],
        commands=list_commands(context.settings),
        responders=[ordered(10, Responder(answers.matches, answers.respond, for_guests=True))],
        after_turn=[pace.after_turn],
        candidate_rule=[_with_rule],
        listed_identities=[listed],
    )


def _with_rule(config: str, form: Json) -> str:
    from yizhan.plugins.rules.editing import with_rule  # Only the web server imports FastAPI.

    return with_rule(config, form)
