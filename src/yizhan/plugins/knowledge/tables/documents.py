"""What the knowledge base was made from. The passages themselves are entries, whose parent is the source.

A source is an absolute path, a URL, or any other name with `/` between its levels.
"""

from collections.abc import Iterable, Mapping
from dataclasses import astuple
from typing import Literal, TypeVar

from sqlalchemy import (
    Boolean,
    ClauseElement,
    Column,
    Double,
    Integer,
    Table,
    Text,
    bindparam,
    delete,
    false,
    func,
    or_,
    select,
    update,
)

from yizhan.core.audiences import covers, narrower
from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.columns import JsonText, Labels, insert_or_replace, upsert
from yizhan.db.connection import Row
from yizhan.documents.omissions import Omission
from yizhan.documents.passage import Incomplete
from yizhan.documents.reader import READER_VERSION
from yizhan.plugin import Db, table
from yizhan.search.tables.entries import NewEntry, entries

T = TypeVar("T")
D = TypeVar("D")

COLLECTION = "documents"

MemberState = Literal["", "separate", "replaced", "removed"]
"""For a file in a zip that was decided on singly. A `separate` one still takes its text from the zip."""

documents = table(
    "documents",
    Column("source", Text, primary_key=True),
    Column("title", Text, nullable=False),
    Column("audience", Labels, nullable=False),
    Column("passages", Integer, nullable=False),
    Column("failures", JsonText, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("writer", Text, nullable=False),
    Column("updated", Double, nullable=False),
    Column("left_out", JsonText, nullable=False, server_default="[]"),
    Column("reader_version", Integer, nullable=False, server_default="0"),
    person=None,
    rewind="kept",
)

places = table(
    "document_places",
    Column("source", Text, primary_key=True),
    Column("audience", Labels),
    Column("watched", Boolean, nullable=False, server_default=false()),
    Column("identity", Text, nullable=False, server_default=""),
    Column("problem", Text, nullable=False, server_default=""),
    Column("member", Text, nullable=False, server_default=""),
    person=None,
    rewind="kept",
)

quarantines = table(
    "document_quarantines",
    Column("source", Text, primary_key=True),
    Column("audience", Labels, nullable=False),
    Column("original", Text, nullable=False),
    person=None,
    rewind="kept",
)


@frozen
class DocumentRow:
    source: str
    title: str
    audience: Audience
    passages: int
    failures: tuple[tuple[str, str], ...]
    """The name and the problem of what could not be read: the file itself, or members of a zip."""
    fingerprint: str
    """Changes when the file does."""
    digest: str
    """Changes when its text does."""
    writer: str
    """Names the import that is writing its passages, or was when it was cut off. Empty once they are all in."""
    updated: float
    left_out: tuple[Incomplete, ...] = ()
    reader_version: int = READER_VERSION

    @property
    def outdated(self) -> bool:
        """An earlier version's readers read it."""
        return self.reader_version < READER_VERSION


@frozen
class SourceRoot:
    """A folder or file that the operator named. It outlives its documents, so that a restriction is not lost."""

    source: str
    audience: Audience | None
    """None leaves it to the folder above."""
    watched: bool
    identity: str
    """Of the folder when it last had files, to tell an emptied folder from a drive that is not mounted."""
    problem: str
    member: MemberState = ""


@frozen
class Quarantine:
    """Keeps a document or folder that repeats restricted text from further readers, until the operator decides."""

    source: str
    audience: Audience
    """Everyone exempts it from a quarantine on the folder above."""
    original: str
    """The source that it repeats."""


@frozen
class AudienceRules:
    """The audiences that places were given, and the quarantines, by source."""

    given: Mapping[str, Audience]
    quarantines: Mapping[str, Quarantine]

    def intended(self, source: str) -> Audience:
        """Its audience but for any quarantine."""
        return _nearest(self.given, source, EVERYONE)

    def audience(self, source: str) -> Audience:
        quarantine = self.quarantine(source)
        return narrower(self.intended(source), quarantine.audience if quarantine else EVERYONE)

    def quarantine(self, source: str) -> Quarantine | None:
        """The one over it, if that keeps any reader out."""
        found = _nearest(self.quarantines, source, None)
        return found if found and not covers(found.audience, self.intended(source)) else None


def _nearest(by_source: Mapping[str, T], source: str, default: D) -> T | D:
    above = [level for level in levels(source) if level in by_source]
    return by_source[max(above, key=len)] if above else default


def _over(table: Table) -> ClauseElement:
    return select(table).where(table.c.source.in_(bindparam("sources", expanding=True)), table.c.audience.is_not(None))


def _within(table: Table) -> ClauseElement:
    # LIKE would ignore letter case on SQLite.
    inside = func.substr(table.c.source, 1, bindparam("length", type_=Integer)) == bindparam("prefix")
    return select(table).where(or_(table.c.source == bindparam("top"), inside)).order_by(table.c.source)


_PUT = insert_or_replace(documents)
_GET = select(documents).where(documents.c.source == bindparam("source")).with_for_update()
_FORGET = delete(documents).where(documents.c.source == bindparam("source"))
_DOCUMENTS_WITHIN = _within(documents)
_PLACES_WITHIN = _within(places)
_QUARANTINES_WITHIN = _within(quarantines)
_QUARANTINE = insert_or_replace(quarantines)
_END_QUARANTINE = delete(quarantines).where(quarantines.c.source == bindparam("source"))
_PLACES_OVER = _over(places)
_QUARANTINES_OVER = _over(quarantines)
_passages = (entries.c.collection == COLLECTION, entries.c.parent == bindparam("source"))
_PASSAGE_IDS = select(entries.c.id).where(*_passages).limit(bindparam("most"))
_OLDER_PASSAGE_IDS = _PASSAGE_IDS.where(entries.c.at < bindparam("before"))
_NEWEST_PASSAGE = select(func.max(entries.c.at)).where(*_passages)
_PASSAGES = select(entries).where(*_passages).order_by(entries.c.id)
_PASSAGES_FOR_OTHERS = (
    select(entries)
    .where(*_passages, entries.c.audience != bindparam("audience"))
    .order_by(entries.c.id)
    .limit(bindparam("most"))
)
_OUTDATED = (
    select(documents)
    .where(documents.c.reader_version < bindparam("current"), documents.c.fingerprint != "")
    .order_by(documents.c.source)
)


def put(db: Db, document: DocumentRow) -> None:
    db.run(_PUT, **vars(document) | {"left_out": [astuple(each) for each in document.left_out]})


def lock_row(db: Db, source: str) -> DocumentRow | None:
    """For a write: the row is locked until the transaction ends."""
    row = db.first(_GET, source=source)
    return document_of(row) if row else None


def forget(db: Db, source: str) -> None:
    db.run(_FORGET, source=source)


def within(db: Db, top: str = "") -> list[DocumentRow]:
    """The document `top` and all below it, or every document."""
    return [document_of(row) for row in db.all(_DOCUMENTS_WITHIN, **_bounds(top))]


def outdated(db: Db) -> list[DocumentRow]:
    """The files on disk that an earlier version's readers read."""
    return [document_of(row) for row in db.all(_OUTDATED, current=READER_VERSION)]


def roots_within(db: Db, top: str = "") -> list[SourceRoot]:
    return [SourceRoot(*row) for row in db.all(_PLACES_WITHIN, **_bounds(top))]


def set_root(db: Db, /, source: str, **values: Audience | str | bool | None) -> None:
    db.run(upsert(places).on_conflict_do_nothing(), source=source)
    db.run(update(places).where(places.c.source == source).values(values))


def levels(source: str) -> list[str]:
    """The source and the folders above it."""
    return [source, *(source[:at] or "/" for at, character in enumerate(source) if character == "/")]


def audience_for(db: Db, source: str) -> Audience:
    """That of the nearest place at or above it that was given one, within that of the nearest quarantine."""
    return audience_rules_over(db, source).audience(source)


def audience_rules(db: Db) -> AudienceRules:
    return AudienceRules(_given(roots_within(db)), {each.source: each for each in quarantines_within(db)})


def audience_rules_over(db: Db, source: str) -> AudienceRules:
    """Only those that bear on one source."""
    given = _given(SourceRoot(*row) for row in db.all(_PLACES_OVER, sources=levels(source)))
    return AudienceRules(
        given, {row.source: Quarantine(*row) for row in db.all(_QUARANTINES_OVER, sources=levels(source))}
    )


def _given(roots: Iterable[SourceRoot]) -> dict[str, Audience]:
    """A member of a zip never has more readers than the zip."""
    given: dict[str, Audience] = {}
    for root in sorted(roots, key=lambda root: len(root.source)):
        if root.audience is not None:
            around = _nearest(given, root.source, EVERYONE) if root.member else EVERYONE
            given[root.source] = narrower(root.audience, around)
    return given


def quarantines_within(db: Db, top: str = "") -> list[Quarantine]:
    return [Quarantine(*row) for row in db.all(_QUARANTINES_WITHIN, **_bounds(top))]


def quarantined(db: Db, top: str = "") -> dict[str, str]:
    """For each document that a quarantine keeps from some reader, the source that it repeats."""
    rules = audience_rules(db)
    held = within(db, top) if rules.quarantines else []
    return {each.source: found.original for each in held if (found := rules.quarantine(each.source))}


def quarantine(db: Db, new: Quarantine) -> None:
    db.run(_QUARANTINE, **vars(new))


def end_quarantine(db: Db, source: str) -> None:
    db.run(_END_QUARANTINE, source=source)


def passage_ids(db: Db, source: str, most: int) -> list[int]:
    return [row.id for row in db.all(_PASSAGE_IDS, source=source, most=most)]


def older_passage_ids(db: Db, source: str, before: float, most: int) -> list[int]:
    return [row.id for row in db.all(_OLDER_PASSAGE_IDS, source=source, before=before, most=most)]


def newest_passage_at(db: Db, source: str) -> float | None:
    at: float | None = db.value(_NEWEST_PASSAGE, source=source)
    return at


def passages(db: Db, source: str) -> list[NewEntry]:
    rows = db.all(_PASSAGES, source=source)
    return [NewEntry(row.title, row.place, row.text, row.audience, row.at, row.context, row.link) for row in rows]


def passages_for_others(db: Db, source: str, audience: Audience, most: int) -> dict[int, NewEntry]:
    """By id, passages with another audience, each as it would be with this one."""
    rows = db.all(_PASSAGES_FOR_OTHERS, source=source, audience=audience, most=most)
    return {row.id: NewEntry(row.title, row.place, row.text, audience, row.at, row.context, row.link) for row in rows}


def _bounds(top: str) -> dict[str, str | int]:
    prefix = top and top.rstrip("/") + "/"
    return {"top": top, "prefix": prefix, "length": len(prefix)}


def document_of(row: Row) -> DocumentRow:
    left_out = tuple(
        Incomplete(name, tuple(Omission(what, count, tuple(places)) for what, count, places in omissions))
        for name, omissions in row.left_out
    )
    return DocumentRow(*row._replace(failures=tuple(map(tuple, row.failures)), left_out=left_out))
