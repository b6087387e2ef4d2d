"""The hooks of onboarding and of linked accounts."""

from yizhan.core.profile import PersonalPrompt
from yizhan.plugin import Context, Hooks, Responder, ordered
from yizhan.plugins.accounts import chat, language, time_zone
from yizhan.plugins.accounts.onboarding import Onboarding


def setup(context: Context) -> Hooks:
    onboarding = Onboarding(context.hooks, context.channels)
    return Hooks(
        commands=[*onboarding.commands, language.COMMAND, *chat.commands()],
        clause_readers=[time_zone.READER],
        personal_prompts=[PersonalPrompt("If they name their time zone, use set_time_zone.", ("set_time_zone",))],
        tools=[time_zone.zone_tool(context.store)],
        responders=[ordered(30, Responder(onboarding.matches, onboarding.respond))],
    )
