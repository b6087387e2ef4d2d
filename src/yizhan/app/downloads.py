"""The files of replies to the terminal, which cannot show them. They are kept in the home, for its owner alone."""

import shutil
from pathlib import Path

from yizhan.config.home import Home
from yizhan.config.settings import TERMINAL_CHANNEL
from yizhan.core.events import File
from yizhan.core.json import Json
from yizhan.db.connection import Db
from yizhan.pipeline.hooks import PersonalData


def save_file(home: Home, key: str, file: File) -> Path:
    path = home.downloads_folder / f"{key[:8]}-{Path(file.name).name}"
    path.parent.mkdir(mode=0o700, exist_ok=True)
    path.touch(0o600)
    path.write_bytes(file.data)
    return path


def personal_downloads(home: Home) -> PersonalData:
    def are_theirs(who: frozenset[str]) -> bool:
        return any(identity.startswith(f"{TERMINAL_CHANNEL}:") for identity in who) and home.downloads_folder.is_dir()

    def export(_: Db, who: frozenset[str]) -> list[Json]:
        return [{"file": str(path)} for path in sorted(home.downloads_folder.iterdir())] if are_theirs(who) else []

    def erase(_: Db, who: frozenset[str]) -> None:
        if are_theirs(who):
            shutil.rmtree(home.downloads_folder)

    return PersonalData("downloads", export, erase)
