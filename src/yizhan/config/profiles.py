"""`profiles`: personas, and the router's specialists."""

from yizhan.config.section import Identity, Section


class ProfileSettings(Section):
    prompt: str = ""
    tools: tuple[str, ...] | None = None
    """Names or glob patterns. None is every tool that the asker may use."""
    model: str | None = None
    """The name of the configured model to try first."""
    documents_only: bool = False
    chats: tuple[Identity, ...] = ()
    """It is the persona of these chats."""
    channels: tuple[str, ...] = ()
    """And of the other chats on these channels. `*` is every channel."""
    description: str = ""
    """What it is for. With one, the router may choose it."""
