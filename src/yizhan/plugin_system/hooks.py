"""Everything that a plugin can add, and how all plugins' additions are merged."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple, TypeVar, cast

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


class _Ordered(NamedTuple):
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

    def merge(self, parts: Iterable["Hooks"], *, merged: Sequence["Hooks"] = ()) -> None:
        """In place, because the kernel's services are given this object before any plugin has been set up.

        `merged` are the parts that it holds already.
        """
        parts = list(parts)
        for kind in {kind for part in parts for kind, hooks in vars(part).items() if hooks}:
            hooks = (each for part in (*merged, *parts) for each in getattr(part, kind))
            placed = [each if isinstance(each, _Ordered) else (DEFAULT_ORDER, each) for each in hooks]
            setattr(self, kind, tuple([hook for _, hook in sorted(placed, key=itemgetter(0))]))
