"""Changes the files in `<home>/flows` for the console. Everything here blocks."""

import hashlib
import os
import re
import shutil
import sysconfig
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock, FileLock

from yizhan.config.loading import LARGEST_FILE, read_text
from yizhan.core.frozen import frozen
from yizhan.plugin import Problem
from yizhan.plugins.workflows.config import FlowSettings
from yizhan.plugins.workflows.folder import SUFFIXES, FlowFolder, files_in
from yizhan.plugins.workflows.nodes import CALLERS
from yizhan.plugins.workflows.parsing import parse

LONGEST_NAME = 60
_NAME = re.compile(r"\w[\w.-]*(?<!\.)")
_TAKEN_IN_CHAT = ("list", "show", "cancel", "resume")
_EXAMPLES = (Path(sysconfig.get_path("data"), "share", "yizhan", "flows"), Path(__file__).parents[4] / "examples/flows")
"""Where a wheel puts them, and where they are in the source."""


class Changed(Problem):
    def __init__(self) -> None:
        super().__init__("The file has changed since you opened it.", next_step="Look at that change first.")


@frozen
class FlowFile:
    name: str
    suffix: str
    text: str
    """Its lines end in a line feed, whatever the file has."""

    @property
    def revision(self) -> str:
        return hashlib.sha256(self.text.encode()).hexdigest()[:32]

    @property
    def file(self) -> str:
        return self.name + self.suffix

    @classmethod
    def at(cls, path: Path) -> "FlowFile":
        return cls(path.stem, path.suffix, read_text(path).replace("\r\n", "\n"))

    @property
    def calls(self) -> set[str]:
        """The workflows that it names, even if it has mistakes."""
        with suppress(Problem):
            return {str(node.config.get("flow")) for node in parse(self.text, self.file).nodes if node.type in CALLERS}
        return set()


def examples() -> dict[str, FlowFile]:
    return {name: FlowFile.at(path) for folder in _EXAMPLES for name, path in files_in(folder).items()}


def uploaded(file_name: str, data: bytes) -> FlowFile:
    """Raises Problem."""
    stem, suffix = Path(file_name).stem, Path(file_name).suffix
    if suffix.lower() not in SUFFIXES:
        raise Problem("A workflow is a .yaml, .yml or .json file.", next_step="Choose one of those.")
    _check_size(data)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "upload")).write_bytes(data)
        try:
            text = FlowFile.at(path).text
        except Problem:
            raise Problem("That file is not readable text.", next_step="Save it as UTF-8.") from None
    found = FlowFile(re.sub(r"[^\w.-]+", "-", stem).strip("-.")[:LONGEST_NAME], suffix.lower(), text)
    if not parse(text, found.file).nodes:
        raise Problem("That file is not a workflow: it has no nodes.", next_step="Choose another.")
    return found


@frozen
class FlowFiles:
    folder: FlowFolder

    def get(self, name: str) -> FlowFile | None:
        path = self.folder.files().get(name)
        return FlowFile.at(path) if path else None

    def create(self, new: FlowFile) -> None:
        with self._lock():
            self._check_new_name(new.name)
            self.folder.path.mkdir(exist_ok=True)
            _write(self.folder.path / new.file, new.text)

    def replace(self, old: FlowFile, text: str) -> None:
        """Raises Changed unless the file still is `old`."""
        with self._lock():
            path = self._unchanged(old)
            _write(path.resolve(), text.replace("\n", "\r\n") if "\r\n" in read_text(path) else text)

    def rename(self, old: FlowFile, name: str) -> None:
        with self._lock():
            path = self._unchanged(old)
            self._check_unused(old.name)
            self._check_new_name(name, besides=old.name)
            path.rename(path.with_name(name + path.suffix))

    def delete(self, old: FlowFile) -> None:
        with self._lock():
            path = self._unchanged(old)
            self._check_unused(old.name)
            path.unlink()

    def _lock(self) -> BaseFileLock:
        return FileLock(self.folder.context.home.run_folder / "flows.lock")

    def _unchanged(self, old: FlowFile) -> Path:
        if self.get(old.name) != old:
            raise Changed
        return self.folder.files()[old.name]

    def _check_new_name(self, name: str, besides: str = "") -> None:
        if not _NAME.fullmatch(name) or len(name) > LONGEST_NAME:
            raise Problem(
                "A name has up to {most} letters, digits, dots and hyphens, and no spaces.",
                next_step="It is typed in chat, as in /flow weekly-report.",
                field="name",
                most=LONGEST_NAME,
            )
        if name in _TAKEN_IN_CHAT:
            raise Problem(
                "/flow {name} means something else.", next_step="Choose another name.", field="name", name=name
            )
        # Some file systems do not tell capitals from small letters.
        if name.casefold() in (each.casefold() for each in self.folder.files() if each != besides):
            raise Problem(
                "There is already a workflow {name!r}.", next_step="Choose another name.", field="name", name=name
            )

    def _check_unused(self, name: str) -> None:
        settings = self.folder.context.settings().section(FlowSettings)
        users = [f"flows.schedules.{key}" for key, each in settings.schedules.items() if each.flow == name]
        users += [f"flows.webhooks.{key}" for key, each in settings.webhooks.items() if each.flow == name]
        for other, path in self.folder.files().items():
            with suppress(Problem):
                users += [other] if other != name and name in FlowFile.at(path).calls else []
        if users:
            raise Problem(
                "{name} is used by {users}.", next_step="Change that first.", name=name, users=", ".join(users)
            )


def _check_size(data: bytes) -> None:
    if len(data) > LARGEST_FILE:
        raise Problem("A workflow's file may be 1 MiB at most.", next_step="Move a part into a workflow of its own.")


def _write(path: Path, text: str) -> None:
    _check_size(data := text.encode())
    draft = path.with_name(f".{path.name}.new")
    try:
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    except OSError as error:
        raise Problem(
            "The file could not be written: {why}.",
            next_step="Check the disk, and the permissions of the home's `flows` folder.",
            why=error.strerror,
        ) from None
