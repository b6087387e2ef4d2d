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
