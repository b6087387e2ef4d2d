"""Who the model is, for one turn."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Profile:
    name: str = "default"
    prompt: str = ""
    tools: frozenset[str] | None = None
    """Names or glob patterns. None is every tool that the asker may use."""
    model: str | None = None
    """The configured model to try first."""
    documents_only: bool = False
    """It says that it does not know, rather than answer without a source."""


@dataclass(frozen=True)
class Specialist:
    """A profile that the router may choose. Without a description, it only adds tools to the one of its name."""

    name: str
    tools: tuple[str, ...] | None
    description: str = ""
    prompt: str = ""
