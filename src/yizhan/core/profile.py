"""Who the model is, for one turn."""

from yizhan.core.frozen import frozen


@frozen
class Profile:
    name: str = "default"
    prompt: str = ""
    tools: frozenset[str] | None = None
    """Names or glob patterns. None is every tool that the asker may use."""
    model: str | None = None
    """The configured model to try first."""
    documents_only: bool = False
    """It says that it does not know, rather than answer without a source."""


@frozen
class Specialist:
    """A profile that the router may choose. Without a description, it only adds tools to the one of its name."""

    name: str
    tools: tuple[str, ...] | None
    description: str = ""
    prompt: str = ""


@frozen
class PersonalPrompt:
    """A plugin's part in a person's direct chat. It is left out if it names tools and the person may use none."""

    text: str
    """A line of the system prompt."""
    tools: tuple[str, ...] = ()
    """Names or glob patterns of tools that are listed there, while there is room, and need no search."""


def is_personal_chat(is_group: bool, profile: Profile) -> bool:
    """Any other chat is a helpdesk: a group, or one that the operator or the router has narrowed."""
    return not is_group and profile.tools is None and not profile.documents_only
