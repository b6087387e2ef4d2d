"""Everything that a plugin can add, and how all plugins' additions are merged."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TypeVar, cast

from sqlalchemy import Column, Table

from yizhan.approvals.kinds import ApprovalKind
from yizhan.core.finding import Finding
from yizhan.core.json import Json
from yizhan.core.profile import PersonalPrompt
from yizhan.core.sharing import SharedFolder
from yizhan.db.connection import Db
from yizhan.pipeline.chat_view import ChatAccess, ChatHistory
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.tools.tool import Tool, ToolSource

T = TypeVar("T")

DEFAULT_ORDER = 100


@dataclass(frozen=True)
class _Ordered:
    order: int
    hook: object


def ordered(order: int, hook: T) -> T:
    """Places a hook among others of its kind: lower runs first, and the default is 100. Only for use in `Hooks`."""
    return cast(T, _Ordered(order, hook))


@dataclass
class Hooks(PipelineHooks):
    tools: Sequence[Tool] = ()
    tool_sources: Sequence[ToolSource] = ()
    """Tools that come and go while the server runs."""
    personal_prompts: Sequence[PersonalPrompt] = ()
    provides: Sequence[object] = ()
    """Objects for other plugins, which find them by a class in somebody's `api.py`."""

    # The rest are internal: what the console, `doctor` and rehearsal ask of built-in plugins.
    shared_folders: Sequence[SharedFolder] = ()
    approval_kinds: Sequence[ApprovalKind] = ()
    chat_access: Sequence[ChatAccess] = ()
    """The first decides who may read and take over a chat in the console."""
    chat_history: Sequence[ChatHistory] = ()
    ratings: Sequence[Table] = ()
    """What people thought of replies, in the columns `trace` and `good`."""
    countdowns: Sequence[Column[float]] = ()
    """Columns that hold when something runs out, counted from when it began. They move when the clock is set."""
    known_tools: Sequence[ToolSource] = ()
    """What `tool_sources` gave last. Nothing is connected to."""
    checks: Sequence[Callable[[], AsyncIterator[Finding]]] = ()
    listed_identities: Sequence[Callable[[], Iterable[str]]] = ()
    """Those in a plugin's config. `doctor` reports any that match nobody."""
    on_verified_email: Sequence[Callable[[Db], None]] = ()
    """In the transaction in which single sign-on gives an account its email."""
    candidate_rule: Sequence[Callable[[str, Json], str]] = ()
    """Adds a rule to a config's text."""
    candidate_documents: Sequence[Callable[[Path], Awaitable[list[str]]]] = ()
    """Adds documents to a rehearsal's scratch copy, and returns warnings."""

    def provided(self, kind: type[T]) -> list[T]:
        return [each for each in self.provides if isinstance(each, kind)]

    def merge(self, parts: Iterable["Hooks"]) -> None:
        """In place, because the kernel's services are given this object before any plugin has been set up."""
        every = list(parts)
        for kind in fields(self):
            hooks = [hook for part in every for hook in getattr(part, kind.name)]
            placed = [hook if isinstance(hook, _Ordered) else _Ordered(DEFAULT_ORDER, hook) for hook in hooks]
            setattr(self, kind.name, tuple(each.hook for each in sorted(placed, key=lambda each: each.order)))
