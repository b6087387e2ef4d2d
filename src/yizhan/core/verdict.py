"""How a message ended, and why."""

from dataclasses import dataclass
from typing import Literal

VerdictKind = Literal["answered", "unknown", "held", "ignored"]
Category = VerdictKind | Literal["failed", "other"]
"""How the figures count a turn. A `failed` one was stopped or unreadable; `other` is a command or a courtesy."""


@dataclass(frozen=True)
class Verdict:
    kind: VerdictKind
    reason: str
    """Shown by `/why` to anyone in the chat, so it names no document and quotes nobody."""
    shut_out: bool = False
    """The sender may not use Yizhan, so what they wrote stays out of prompts and memory too."""
    counts_as: Category | None = None
    """Where `kind` would mislead in the figures."""
