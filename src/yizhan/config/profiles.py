"""`profiles`: personas, and the router's specialists."""

from yizhan.config.section import Identity, Section


class ProfileSettings(Section):
    prompt: str = ""
    """Added to the system prompt, after `agent.prompt`. Anyone in the chat may get the model to repeat it."""
    tools: tuple[str, ...] | None = None
    """Names or glob patterns, which only narrow what the asker may use. `[]` is none, and the default all."""
    model: str | None = None
    """The name of the configured model to try first."""
    documents_only: bool = False
    """An answer that rests on no document is withheld, and Yizhan says that it does not know."""
    chats: tuple[Identity, ...] = ()
    """It is the persona of these chats: `<channel id>:<group id>`, or an identity for a direct chat."""
    channels: tuple[str, ...] = ()
    """It is the persona of these channels' other chats. `*` is every channel."""
    description: str = ""
    """What it is for. With one, the router may choose it."""
