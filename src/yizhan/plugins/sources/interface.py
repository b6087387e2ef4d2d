"""All that a type of source deals with. Scheduling, changes, removals and audiences are done for it."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from pathlib import Path
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings


class Withheld(Problem):
    """Raised by `read`: nobody may be shown this document, nor an earlier version of it."""


@frozen
class Restriction:
    """Only these may read a document."""

    groups: Sequence[str] = ()
    """In the source's own names or ids, which the config maps to ours."""
    people: Sequence[str] = ()
    """Identities, such as `feishu:ou_1`."""


@frozen
class SourceDocument:
    id: str
    """Unique in its source."""
    title: str
    """What answers cite, with `/` after each folder. Without `suffix`, its extension gives the format."""
    read: Callable[[], Awaitable[bytes | str]]
    """Called if it has changed, before the next document is asked for. A Problem keeps the earlier version."""
    version: str = ""
    """Changes when its contents do. With none, it is read at every sync."""
    url: str = ""
    suffix: str = ""
    restrictions: Sequence[Restriction] = ()
    """A reader must pass them all."""
    withheld: str = ""
    """Why its restrictions are not known."""


@frozen
class SourceType:
    name: str
    title: Phrase
    settings: type[SourceSettings]
    documents: Callable[[Any, Context, Path], AsyncGenerator[SourceDocument]]
    """Given the settings, the context and a folder for a cache. What it does not yield is removed, unless it raises."""
    has_permissions: bool = False
    """The console then asks for `groups`."""


def title_of(*levels: str) -> str:
    """From the titles of a page's parents, and its own."""
    return "/".join(" ".join(each.replace("/", " ").split()) or "Untitled" for each in levels)
