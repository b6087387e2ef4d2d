"""Lists come a page at a time, by key and never by offset, so that the last page costs what the first does."""

from collections.abc import Callable, Sequence
from typing import Annotated, Generic, TypeVar

from fastapi import Path, Query
from pydantic import BaseModel

T = TypeVar("T")

Number = Annotated[int, Path(ge=0, le=2**62)]
"""A row's id in a path, within what the database can hold."""
Cursor = Annotated[int | None, Query(ge=0, le=2**62, description="The `next` of the page before.")]
TextCursor = Annotated[str, Query(max_length=2000, description="The `next` of the page before.")]
Limit = Annotated[int, Query(ge=1, le=200)]


class Page(BaseModel, Generic[T]):
    items: list[T]
    next: int | str | None


def page_of(rows: Sequence[T], limit: int, key: Callable[[T], int | str]) -> Page[T]:
    """Fetch `limit + 1` rows: the extra one shows that there is another page."""
    return Page(items=list(rows[:limit]), next=key(rows[limit - 1]) if len(rows) > limit else None)
