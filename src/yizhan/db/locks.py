"""Which writes can do without the lock on the whole space.

`Store.write_in` locks a few names instead, such as a chat's id or an identity. That write runs beside those with other
names, and never beside an ordinary one. So it may read anything, but may change only rows that its names cover. A
statement is trusted with that once it is marked here; on meeting any other, the write starts again as an ordinary one.
"""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Executable

Locks = Collection[str] | None
"""None locks the whole space."""

LOCKED_BY = "locked_by"

S = TypeVar("S", bound=Executable)
F = TypeVar("F", bound=Callable[..., Any])


def under_lock(statement: S, *, by: str = "") -> S:
    """`by` is the bound value that must be among the write's locks.

    Leave it out only for a row that is new or is guarded otherwise, as by a job's epoch, and say how.
    """
    return statement.execution_options(**{LOCKED_BY: by})


def within_chat(effect: F) -> F:
    """Marks a turn's effect as needing only the locks on its chat and its asker. It may then be run more than once."""
    vars(effect)[LOCKED_BY] = "chat"
    return effect


def is_within_chat(effect: object) -> bool:
    return hasattr(effect.func if isinstance(effect, partial) else effect, LOCKED_BY)
