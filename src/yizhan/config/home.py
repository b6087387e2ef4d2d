"""The folder that holds config.yaml and all data."""

import os
from contextlib import suppress
from pathlib import Path

from yizhan.core.frozen import frozen

MAIN_SPACE = "main"
INDEX_FOLDER = "index"


@frozen
class Home:
    path: Path

    @classmethod
    def find(cls, given: Path | None = None) -> "Home":
        return cls(Path(given or os.environ.get("YIZHAN_HOME") or "~/.yizhan").expanduser().resolve())

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def run_folder(self) -> Path:
        """Locks, which mean nothing once their process has ended."""
        return self.path / "run"

    @property
    def sync_folder(self) -> Path:
        """In a cluster, what this home and the others last agreed on."""
        return self.path / ".sync"

    @property
    def downloads_folder(self) -> Path:
        return self.path / "downloads"

    def erasures_file(self, space: str) -> Path:
        """Outside the database, so that it outlives the loss of that."""
        return self.path / "erasures" / f"{space}.json"

    def space_folder(self, space: str) -> Path:
        """A space's database and indexes."""
        return self.path / "spaces" / space

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.run_folder.mkdir(mode=0o700, exist_ok=True)
        # The home itself may be open to all, if the operator made it.
        with suppress(OSError):
            self.downloads_folder.chmod(0o700)
