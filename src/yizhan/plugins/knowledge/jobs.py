"""The jobs that keep documents current. There is one for each watched folder, and so none when nothing is watched."""

from typing import ClassVar

from yizhan.core.frozen import frozen
from yizhan.jobs import work
from yizhan.plugin import Db, JobSpec
from yizhan.plugins.knowledge.tables import documents


@frozen
class WatchFolder(JobSpec):
    kind: ClassVar[str] = "watch_folder"
    source: str

    @property
    def key(self) -> str:
        return self.source


@frozen
class RereadFiles(JobSpec):
    """After an upgrade that changed how files are read."""

    kind: ClassVar[str] = "reread_files"

    @property
    def lane(self) -> str:
        return self.kind

    @property
    def key(self) -> str:
        return self.kind


def start(db: Db, source: str, now: float, due: float) -> None:
    documents.set_root(db, source, watched=True)
    work.cancel(db, WatchFolder(source))
    work.add(db, WatchFolder(source), now, due=due)


def stop_within(db: Db, top: str) -> bool:
    watched = [place.source for place in documents.roots_within(db, top) if place.watched]
    for source in watched:
        documents.set_root(db, source, watched=False, problem="")
        work.cancel(db, WatchFolder(source))
    return bool(watched)
