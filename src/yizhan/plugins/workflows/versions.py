"""Earlier texts of each workflow's file. They are kept in the main space, since the files are the whole home's."""

from sqlalchemy import delete, func, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.plugin import Db
from yizhan.plugins.workflows.files import FlowFile
from yizhan.plugins.workflows.tables import versions

KEPT = 100
"""Of each workflow."""


@frozen
class Version:
    id: int
    flow: str
    saved: float
    found: bool
    """It was written outside the console, which found it at that time."""


_LISTED = select(versions.c.id, versions.c.flow, versions.c.saved, versions.c.found).order_by(versions.c.id.desc())


def keep(db: Db, file: FlowFile, now: float, *, found: bool) -> None:
    """Unless it is the newest already."""
    listed = of(db, file.name)
    if not listed or file_of(db, listed[0].id) != file:
        db.run(insert(versions), flow=file.name, suffix=file.suffix, text=file.text, saved=now, found=found)
        for oldest in listed[KEPT - 1 :]:
            db.run(delete(versions).where(versions.c.id == oldest.id))


def of(db: Db, flow: str) -> list[Version]:
    """Newest first."""
    return [Version(*row) for row in db.all(_LISTED.where(versions.c.flow == flow))]


def newest_of_each(db: Db) -> list[Version]:
    newest = select(func.max(versions.c.id)).group_by(versions.c.flow)
    return [Version(*row) for row in db.all(_LISTED.where(versions.c.id.in_(newest)))]


def file_of(db: Db, version: int) -> FlowFile | None:
    row = db.first(select(versions.c.flow, versions.c.suffix, versions.c.text).where(versions.c.id == version))
    return FlowFile(*row) if row else None


def rename(db: Db, flow: str, to: str) -> None:
    db.run(update(versions).where(versions.c.flow == flow).values(flow=to))


def forget(db: Db, flow: str) -> None:
    db.run(delete(versions).where(versions.c.flow == flow))
