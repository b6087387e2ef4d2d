"""How a message ended, and why."""

from dataclasses import replace
from typing import Literal

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase

VerdictKind = Literal["answered", "unknown", "held", "ignored"]
Category = VerdictKind | Literal["failed", "other"]
"""How the figures count a turn. A `failed` one was stopped or unreadable; `other` is a command or a courtesy."""


@frozen
class Verdict:
    kind: VerdictKind
    code: str
    """Stable, so that programs can match on it. The words of `reason` may change."""
    reason: Phrase
    """Shown by `/why` to anyone in the chat, so it names no document and quotes nobody."""
    shut_out: bool = False
    """The sender may not use Yizhan, so what they wrote stays out of prompts and memory too."""
    counts_as: Category | None = None
    """Where `kind` would mislead in the figures."""

    def amended(self, template: Phrase, **slots: object) -> "Verdict":
        """The same verdict, with its reason put into the `{reason}` slot of a longer one."""
        return replace(self, reason=template.filled(reason=self.reason, **slots))
