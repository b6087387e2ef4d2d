"""Folders of the home that every machine of a cluster has a copy of."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from yizhan.core.frozen import frozen


@frozen
class SharedFolder:
    name: str
    """The same on every machine, which its path need not be."""
    path: Callable[[], Path]
    per_person: bool = False
    """It holds a folder for each person. Those are copied whole, hidden files too, and whoever changes one syncs it."""
    owner: int | None = None
    """The user that is given its files when Yizhan runs as root."""

    def inside(self, folder: str) -> "SharedFolder":
        return replace(self, name=f"{self.name}/{folder}", path=lambda: self.path() / folder)


class Sharing:
    """On one machine there is nothing to do. In a cluster these block, and may raise DatabaseDown."""

    def sync(self, folder: SharedFolder) -> None:
        """Give the other machines this one's changes, and take theirs."""

    def erase(self, folder: SharedFolder) -> None:
        """Empty it on every machine, whatever they have changed in it."""

    def close(self) -> None: ...
