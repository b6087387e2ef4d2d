"""Keeps a home's config and shared folders equal to the cluster's copy.

The home remembers what both last agreed on, and so can tell which side has changed. An edit wins over a deletion. Of
two edits the first to reach the database wins, and the other is kept beside it.
"""

import hashlib
import json
import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from filelock import FileLock

from yizhan.cluster import config_merge
from yizhan.cluster.disk import FOLDER, LocalFolder, Stamps
from yizhan.cluster.file_store import FileStore, Revision, StoredFolder
from yizhan.config.editing import rewrite_config
from yizhan.config.home import Home
from yizhan.config.live import LiveConfig
from yizhan.config.loading import ConfigError, read_text
from yizhan.core.errors import describe
from yizhan.core.sharing import SharedFolder, Sharing
from yizhan.db.postgres import Postgres

CONFIG = "config"
OVERLAP = 60.0
"""Seconds by which each look for changes reaches back past the last, for a commit that was slow."""

log = logging.getLogger(__name__)


@dataclass
class Agreed:
    """What this home and the cluster last agreed on, for one folder."""

    revision: Revision = field(default_factory=Revision)
    files: dict[str, str] = field(default_factory=dict)
    """Digests by path. For the config, its text here and the cluster's."""
    stamps: Stamps = field(default_factory=dict)


class SharedFiles(Sharing):
    def __init__(self, database: Postgres, home: Home, config: LiveConfig) -> None:
        self._store, self._home, self._config = FileStore(database), home, config
        self._revisions: dict[str, Revision] = {}
        self._looked: float | None = None
        self._followed: dict[str, Revision] = {}
        self._errors: dict[str, str] = {}

    def sync(self, folder: SharedFolder) -> None:
        self._logging(folder.name, partial(self._sync, folder, self._store.revision(folder.name)))

    def erase(self, folder: SharedFolder) -> None:
        with self._store.locked(folder.name) as stored:
            stored.erase()
        self._sync(folder, stored.revision)

    def close(self) -> None:
        self._store.close()

    def sync_all(self, folders: Iterable[SharedFolder]) -> None:
        """One round trip, unless something has changed."""
        began = time.time()
        self._revisions |= self._store.changed_within(self._looked and abs(began - self._looked) + OVERLAP)
        self._looked = began
        self._logging(CONFIG, partial(self.sync_config, self._revisions.get(CONFIG)))
        for shared in folders:
            for folder in self._changed_inside(shared) if shared.per_person else [shared]:
                revision = self._revisions.get(folder.name, Revision())
                if self._logging(folder.name, partial(self._sync, folder, revision)):
                    self._followed[folder.name] = revision

    def sync_config(self, revision: Revision | None = None) -> None:
        """Raises ConfigError if the cluster's config is not valid here."""
        path = self._config.path
        # A file that we may not write is looked after by other means.
        if not (os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)):
            return
        with self._agreed(CONFIG) as agreed:
            text = read_text(path)
            if (text == agreed.files.get("here") and revision == agreed.revision) or not self._is_valid(text):
                return
            with self._store.locked(CONFIG) as stored:
                known = agreed.files if agreed.revision.id == stored.revision.id else {}
                theirs = dict(stored.read([path.name])).get(path.name, b"").decode()
                merged = config_merge.merge(self._config, text, theirs, known.get("here"), known.get("cluster"))
                if merged.cluster != theirs:
                    stored.put(path.name, "", merged.cluster.encode())
            if merged.lost:
                _keep_config(path, text)
            if merged.here != text:
                rewrite_config(self._config, partial(_unless_edited, text, merged.here))
            agreed.revision, agreed.files = stored.revision, {"here": merged.here, "cluster": merged.cluster}

    def _is_valid(self, text: str) -> bool:
        """A bad edit stays on its machine, whose log names the mistake."""
        try:
            # An editor empties the file for a moment as it saves.
            return self._config.parse(text).database is not None
        except ConfigError:
            return False

    def _changed_inside(self, shared: SharedFolder) -> list[SharedFolder]:
        """At first also those that this machine had before it joined."""
        above = f"{shared.name}/"
        changed = (name for name, revision in self._revisions.items() if self._followed.get(name) != revision)
        names = {name.removeprefix(above) for name in changed if name.startswith(above)}
        if shared.name not in self._followed:
            names |= {each.name for each in shared.path().glob("*")}
            self._followed[shared.name] = Revision()
        return [shared.inside(name) for name in sorted(names) if name.isalnum()]

    def _sync(self, folder: SharedFolder, revision: Revision) -> None:
        local = LocalFolder(folder.path(), hidden=folder.per_person, owner=folder.owner)
        with self._agreed(f"{folder.name} {local.root}") as agreed:
            if revision == agreed.revision and _digests(stamps := local.scan(agreed.stamps)) == agreed.files:
                agreed.stamps = stamps
                return
            with self._store.locked(folder.name) as stored:
                known = agreed if agreed.revision.id == stored.revision.id else Agreed()
                if stored.revision.erasures > known.revision.erasures:
                    local.erase()
                    known = Agreed()
                stamps = local.scan(agreed.stamps)
                # Clearing one machine's disk must not cost people their files, which only an erasure removes whole.
                before = {} if folder.per_person and not local.root.exists() else known.files
                files = _exchange(local, stamps, stored, before, quiet=folder.per_person)
            agreed.revision, agreed.files, agreed.stamps = stored.revision, files, local.scan(stamps)

    def _logging(self, name: str, sync: Callable[[], None]) -> bool:
        """One folder's trouble stops no other, and is logged once."""
        try:
            sync()
        except (OSError, ConfigError) as error:
            if self._errors.get(name) != (why := describe(error)):
                log.error(
                    "This machine's %s differs from the cluster's, and could not be brought in line: %s", name, why
                )
            self._errors[name] = why
            return False
        self._errors.pop(name, None)
        return True

    @contextmanager
    def _agreed(self, name: str) -> Iterator[Agreed]:
        """Locked against this home's other threads and processes, and saved unless there is an error."""
        self._home.sync_folder.mkdir(mode=0o700, exist_ok=True)
        file = self._home.sync_folder / hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
        with FileLock(file.with_suffix(".lock")):
            before = file.read_text() if file.exists() else ""
            yield (agreed := _parsed(before))
            if (after := json.dumps(vars(agreed), default=asdict)) != before:
                file.with_suffix(".new").write_text(after)
                file.with_suffix(".new").replace(file)


def _parsed(text: str) -> Agreed:
    """Without the record nothing is deleted on either side, so one that a power cut has spoilt is dropped."""
    try:
        fields = json.loads(text)
    except ValueError:
        return Agreed()
    return Agreed(**fields | {"revision": Revision(**fields["revision"])})


def _digests(stamps: Stamps) -> dict[str, str]:
    return {path: digest for path, (_, digest) in stamps.items()}


def _exchange(
    local: LocalFolder, stamps: Stamps, stored: StoredFolder, agreed: dict[str, str], *, quiet: bool
) -> dict[str, str]:
    """Returns the digests of what the cluster holds afterwards."""
    ours, theirs = _digests(stamps), stored.digests()
    differing = [path for path in sorted({*ours, *theirs}, reverse=True) if ours.get(path) != theirs.get(path)]
    deleted, wanted = [], []
    for path in differing:
        mine, other, before = ours.get(path), theirs.get(path), agreed.get(path)
        if mine is None and other == before:
            deleted.append(path)
            del theirs[path]
        elif mine is not None and mine != before and other in (before, None):
            theirs[path], data = (FOLDER, b"") if mine == FOLDER else local.read(path)
            stored.put(path, theirs[path], data)
        else:
            if mine is not None and (mine != before or (mine == FOLDER and other)):
                aside = local.set_aside(path)
                if not quiet:
                    log.warning(
                        "%s was also changed on another machine. This one's is now %s.", local.root / path, aside
                    )
                del stamps[path]
            elif mine is not None and other in (None, FOLDER):
                _check_unchanged(local, path, stamps)
                local.remove(path, mine)
                del stamps[path]
            wanted.append(path)
    stored.remove(deleted)
    for path, data in stored.read(wanted):
        _check_unchanged(local, path, stamps)
        local.write(path, theirs[path], data)
    return theirs


def _check_unchanged(local: LocalFolder, path: str, stamps: Stamps) -> None:
    """The next sync sees such an edit, and keeps it."""
    if local.stamp(path) != stamps.get(path, ("", ""))[0]:
        raise OSError("a file was changed while it was being replaced")


def _unless_edited(read: str, new: str, now: str) -> str:
    if now != read:
        raise OSError("it was edited while it was being replaced")
    return new


def _keep_config(path: Path, text: str) -> None:
    kept = path.with_name(f"config.conflict-{hashlib.sha256(text.encode()).hexdigest()[:6]}.yaml")
    kept.touch(mode=0o600)
    kept.write_text(text, encoding="utf-8")
    log.warning(
        "This machine's config differed from the cluster's, which has taken its place. It is kept as %s."
        " To use its values on every machine, copy them into %s.",
        kept,
        path.name,
    )
