"""Which profile a chat has, and which specialists the router can choose from."""

from collections.abc import Mapping, Sequence

from yizhan.config.profiles import ProfileSettings
from yizhan.core.profile import Profile, Specialist
from yizhan.identity.tables.chats import Chat

Profiles = Mapping[str, ProfileSettings]

HELP = "help"
CHAT_SPECIALIST = Specialist(
    "chat",
    ("web_search", "fetch_page", "get_weather"),
    "questions, the organisation's documents and rules, conversation, writing, web search, weather, pictures",
)
HELP_SPECIALIST = Specialist(
    HELP,
    (),
    "what this assistant can do, and how to use its commands",
    "You explain how to use this assistant, which answers questions. Name no ability or command but these:",
)
COMPLEX_SPECIALIST = Specialist(
    "complex",
    None,
    "work of several steps or kinds, files and code, office work such as messages and approvals, administration",
    "Break the request into steps and keep them with update_plan. Give work that takes long to start_subtask.",
)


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


def specialists(built_in: Sequence[Specialist], profiles: Profiles) -> dict[str, ProfileSettings]:
    """A profile with a built-in specialist's name changes only the keys that it gives."""
    every = {}
    for each in (each for each in built_in if each.description):
        tools = tuple(tool for part in built_in if part.name == each.name for tool in part.tools or ())
        every[each.name] = ProfileSettings(
            description=each.description, prompt=each.prompt, tools=None if each.tools is None else tools
        )
    for name, written in profiles.items():
        every[name] = every.get(name, written).model_copy(update=written.model_dump(exclude_unset=True))
    return {name: each for name, each in every.items() if each.description}
