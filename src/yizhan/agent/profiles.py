"""Which profile a chat has, and which specialists the router can choose from."""

from collections.abc import Mapping

from yizhan.config.profiles import ProfileSettings
from yizhan.core.profile import Profile
from yizhan.identity.tables.chats import Chat

Profiles = Mapping[str, ProfileSettings]

HELP = "help"
_BUILT_IN: dict[str, tuple[str, str, tuple[str, ...] | None]] = {
    "ledger": (
        "recording, correcting or totalling the person's own spending and income, and their receipts",
        "You keep this person's ledger. Take every figure from the tools, and ask when an amount is unclear.",
        ("ledger_*",),
    ),
    "schedule": (
        "setting, changing or listing reminders, calendar events and to-dos",
        "You look after reminders and the calendar. Repeat back the date and time of whatever you set.",
        ("*_reminder*", "*_calendar_event*", "*_todo*"),
    ),
    "chat": (
        "questions, the organisation's documents and rules, conversation, writing, web search, weather, pictures",
        "",
        (
            *("search_knowledge", "hand_off", "*_memory", "read_skill", "skill_*"),
            *("web_search", "fetch_page", "get_weather", "generate_image"),
        ),
    ),
    "skills": (
        "creating, editing, publishing, disabling or listing the person's own skills",
        "You help this person write skills. Only they can publish one, by sending /skill publish NAME.",
        ("*_skill", "list_skills"),
    ),
    HELP: (
        "what this assistant can do, and how to use its commands",
        "You explain how to use this assistant. It answers from the organisation's documents, sets reminders, keeps a "
        "ledger and remembers what it is told. Name no command but these:",
        ("hand_off",),
    ),
    "complex": (
        "work of several steps or kinds, files and code, office work such as messages and approvals, administration",
        "Break the request into steps and keep them with update_plan. Give work that takes long to start_subtask.",
        None,
    ),
}
"""Each specialist's description, prompt and tools."""


def profile_of(name: str, written: ProfileSettings) -> Profile:
    tools = None if written.tools is None else frozenset(written.tools)
    return Profile(name, written.prompt, tools, written.model, written.documents_only)


def persona_of(chat: Chat, profiles: Profiles) -> Profile | None:
    """The first that names the chat, else its channel, else every channel."""
    if not profiles:
        return None
    named = (
        *(name for name, each in profiles.items() if chat.id in each.chats),
        *(name for channel in (chat.channel, "*") for name, each in profiles.items() if channel in each.channels),
    )
    return profile_of(named[0], profiles[named[0]]) if named else None


def is_confined(persona: Profile) -> bool:
    """Its limits are the operator's word on a chat, so no specialist may take its place."""
    return persona.documents_only or persona.tools is not None


def specialists(profiles: Profiles) -> dict[str, ProfileSettings]:
    """A profile with a built-in specialist's name changes only the keys that it gives."""
    every = {
        name: ProfileSettings(description=description, prompt=prompt, tools=tools)
        for name, (description, prompt, tools) in _BUILT_IN.items()
    }
    for name, written in profiles.items():
        every[name] = every.get(name, written).model_copy(update=written.model_dump(exclude_unset=True))
    return {name: each for name, each in every.items() if each.description}
