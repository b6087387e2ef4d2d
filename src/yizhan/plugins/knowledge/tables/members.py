"""The files in a zip or an email. A member's source is its container's, then `/` and its path."""

from collections.abc import Collection

from sqlalchemy import func, select, update

from yizhan.core.readers import EVERYONE
from yizhan.plugin import Db
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.knowledge.tables.documents import COLLECTION, DocumentRow, MemberState, levels, places
from yizhan.search.tables.entries import entries


def decisions(db: Db, source: str) -> dict[str, MemberState]:
    """On a document's members, but not on what is packed inside those."""
    found = {each.source: each.member for each in documents.roots_within(db, source) if each.member}
    found.pop(source, None)
    return {member: state for member, state in found.items() if found.keys().isdisjoint(levels(member)[1:])}


def state_of(db: Db, source: str) -> MemberState:
    state: MemberState | None = db.value(select(places.c.member).where(places.c.source == source))
    return state or ""


def is_restricted(db: Db, source: str) -> bool:
    return db.value(select(places.c.audience).where(places.c.source == source)) not in (None, EVERYONE)


def container_of(db: Db, source: str) -> DocumentRow | None:
    """The document that this is a member of, if it is one."""
    table = documents.documents
    row = db.first(select(table).where(table.c.source.in_(levels(source)[1:])).order_by(table.c.source.desc()))
    if row is None:
        return None
    container = documents.document_of(row)
    name = container.title + source.removeprefix(container.source)
    inside = (*passage_counts(db, container.source), *(failed for failed, _ in container.failures))
    return container if state_of(db, source) or any(name in levels(each) for each in inside) else None


def passage_counts(db: Db, source: str) -> dict[str, int]:
    """By the title of each file."""
    query = select(entries.c.title, func.count()).where(entries.c.collection == COLLECTION, entries.c.parent == source)
    return {row[0]: row[1] for row in db.all(query.group_by(entries.c.title))}


def passage_ids(db: Db, source: str, titles: Collection[str], most: int) -> list[int]:
    query = select(entries.c.id).where(entries.c.collection == COLLECTION, entries.c.parent == source)
    return [row.id for row in db.all(query.where(entries.c.title.in_(list(titles))).limit(most))]


def forget_replacement(db: Db, source: str) -> None:
    """Its text has gone, so the zip's own may come in again."""
    db.run(update(places).where(places.c.source == source, places.c.member == "replaced").values(member="separate"))


def copy_decisions(db: Db, old: str, new: str) -> None:
    """A second version of a zip keeps the first one's restrictions and removals."""
    for each in documents.roots_within(db, old) if new != old else ():
        if each.member:
            state = "removed" if each.member == "removed" else "separate"
            documents.set_root(db, new + each.source.removeprefix(old), member=state, audience=each.audience)


def link_of(db: Db, source: str) -> str:
    """Where its citations lead."""
    query = select(entries.c.link).where(entries.c.collection == COLLECTION, entries.c.parent == source)
    link: str | None = db.value(query.limit(1))
    return link or ""
