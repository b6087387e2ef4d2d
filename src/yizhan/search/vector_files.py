"""Every collection's vector index file: opened for searches, and built again on a thread when it has fallen behind."""

import asyncio
import contextlib
import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from yizhan.db.store import Store
from yizhan.search.locks import POLL_SECONDS, writing
from yizhan.search.tables import entries, vectors

if TYPE_CHECKING:
    from yizhan.search.vector_file import VectorFile

MOST_SCANNED = 30_000
"""Changes that a file may lack. Scanning this many vectors takes about 4 ms."""
LAGGING_SHARE = 1 / 40
"""Or this share of a larger file, since a build takes time in step with the whole."""

log = logging.getLogger(__name__)


class VectorFiles:
    def __init__(self, store: Store, folder: Path) -> None:
        self._store = store
        self._folder = folder
        self._opened: dict[str, tuple[object, VectorFile | None]] = {}
        self._guard = threading.Lock()
        self._builder = ThreadPoolExecutor(1, "vector-index")
        self._closed = False

    def current(self, model: str, collection: str) -> "VectorFile | None":
        """None if there is no sound file for this model. Blocks."""
        file = self._open(collection)
        return file if file and file.header.model == model else None

    async def update(self, model: str, collection: str, position: int) -> None:
        """Builds the file if it is far behind `position`, unless another process is doing so."""

        def build_if_behind() -> None:
            file = self.current(model, collection)
            held, size = (file.header.position, file.size) if file else (0, 0)
            if position - held > max(MOST_SCANNED, LAGGING_SHARE * size):
                self._build(model, collection, position)

        if position > MOST_SCANNED:
            await self._with_lock(collection, build_if_behind)

    async def scrub(self, collection: str) -> None:
        """Leaves nothing of a removed entry in the file, not even its share in a cluster's centre."""

        def build_if_any_removed() -> None:
            self._unfinished(collection).unlink(missing_ok=True)
            if (file := self._open(collection)) is None:
                self._path(collection).unlink(missing_ok=True)
                return
            model, read = file.header.model, self._store.read_blocking
            if read(
                entries.removed_between, collection, file.header.position, read(entries.heads)[collection].position
            ):
                self._build(model, collection, read(vectors.positions).get(model, {}).get(collection, 0))

        while not await self._with_lock(collection, build_if_any_removed):
            continue

    async def close(self) -> None:
        self._closed = True
        await asyncio.to_thread(self._builder.shutdown, cancel_futures=True)

    async def _with_lock(self, collection: str, work: Callable[[], None]) -> bool:
        """False, after a pause, when another process has it."""

        def locked() -> bool:
            with contextlib.suppress(TimeoutError), writing(self._path(collection)):
                work()
                return True
            return False

        if not (done := await asyncio.get_running_loop().run_in_executor(self._builder, locked)):
            await asyncio.sleep(POLL_SECONDS)
        return done

    def _open(self, collection: str) -> "VectorFile | None":
        path = self._path(collection)
        with self._guard:
            identity = _identity(path)
            if collection not in self._opened or self._opened[collection][0] != identity:
                self._opened[collection] = (identity, self._read(path, collection) if identity else None)
            return self._opened[collection][1]

    def _read(self, path: Path, collection: str) -> "VectorFile | None":
        from yizhan.search.vector_file import VectorFile

        try:
            file = VectorFile(path)
            if file.header.stamp != self._store.read_blocking(entries.stamp, collection, file.header.position):
                raise ValueError("it was built from another database")
        except (OSError, ValueError) as error:
            log.warning("Rebuilding the vector index of %s from the database: %s", collection, error)
            return None
        return file

    def _build(self, model: str, collection: str, position: int) -> None:
        from yizhan.search.vector_clustering import Clustering
        from yizhan.search.vector_file import VectorFile

        def batches() -> Iterator[list[vectors.StoredVector]]:
            after = 0
            while stored := self._store.read_blocking(vectors.between, model, collection, after, position):
                yield stored
                after = stored[-1].position

        path, unfinished = self._path(collection), self._unfinished(collection)
        stamp = self._store.read_blocking(entries.stamp, collection, position)
        try:
            if not Clustering(self._check_closed).build(unfinished, batches(), model, position, stamp):
                path.unlink(missing_ok=True)
                return
            # Opened here, so that no search waits for that.
            file = VectorFile(unfinished)
            with self._guard:
                self._opened[collection] = (_identity(unfinished.replace(path)), file)
        finally:
            unfinished.unlink(missing_ok=True)

    def _check_closed(self) -> None:
        if self._closed:
            raise CancelledError

    def _path(self, collection: str) -> Path:
        return self._folder / f"{quote(collection, safe='')}.vectors"

    def _unfinished(self, collection: str) -> Path:
        return self._path(collection).with_suffix(".unfinished")


def _identity(path: Path) -> object:
    """Changes when another process replaces the file."""
    with contextlib.suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_mtime_ns
    return None
