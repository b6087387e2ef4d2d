"""Which writes can do without the lock on the whole space.

`Store.write_in` locks a few names instead, such as a chat's id or an identity. That write runs beside those with other
names, and never beside an ordinary one. So it may read anything, but may change only rows that its names cover. A
statement is trusted with that once it is marked here; on meeting any other, the write starts again as an ordinary one.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Executable

Locks = Collection[str] | None
"""None locks the whole space."""

Guard = Callable[[Mapping[str, Any], Collection[str]], bool]
"""Whether a statement may run with these values under these locks."""

GUARD = "guard"

S = TypeVar("S", bound=Executable)
F = TypeVar("F", bound=Callable[..., Any])


class Interleaved(str):
    """A lock that keeps other transactions out, but lets the writes of one batch take turns statement by statement."""


def under_lock(statement: S, *, by: str = "", named: str = "") -> S:
    """The lock that it needs is its bound value `by`, or else the one `named`.

    Give neither only for a row that is new or is guarded otherwise, as by a job's epoch, and say how.
    """

    def guard(values: Mapping[str, Any], held: Collection[str]) -> bool:
        return values[by] in held if by else not named or named in held

    return statement.execution_options(**{GUARD: guard})


def within_chat(effect: F, *more: str) -> F:
    """Marks a turn's effect as needing only the locks on its chat and its asker, and these. It may be run again."""
    vars(effect)["locks"] = more
    return effect


def locks_of(effects: Iterable[object]) -> set[str] | None:
    """None if any of them is not marked `within_chat`."""
    names: set[str] = set()
    for effect in effects:
        if (more := getattr(effect.func if isinstance(effect, partial) else effect, "locks", None)) is None:
            return None
        names.update(more)
    return names
