"""The entries of the block and allow lists that were made by command."""

from collections.abc import Iterable
from dataclasses import dataclass

from sqlalchemy import Boolean, Column, Double, Text, and_, bindparam, delete, or_, select, union_all

from yizhan.db.columns import insert_or_replace
from yizhan.plugin import Db, table

listings = table(
    "listings",
    Column("kind", Text, primary_key=True),
    Column("subject", Text, primary_key=True),
    Column("blocked", Boolean, primary_key=True),
    Column("until", Double),
    person="subject",
    rewind="kept",
    setup=True,
    # Asking to be forgotten must not lift a block.
    unless="blocked",
)


@dataclass(frozen=True)
class Listing:
    kind: str
    """person, chat or keyword."""
    subject: str
    blocked: bool
    """Else allowed. A subject can be both, so that whoever was allowed is allowed again when a block ends."""
    until: float | None = None


_PUT = insert_or_replace(listings)
_live = select(listings).where(or_(listings.c.until.is_(None), listings.c.until > bindparam("now")))
_ABOUT = union_all(
    _live.where(listings.c.kind == "person", listings.c.subject == bindparam("person")),
    _live.where(listings.c.kind == "chat", listings.c.subject == bindparam("chat")),
    _live.where(listings.c.kind == "keyword"),
)
_PAGE = _live.order_by(*listings.primary_key).limit(bindparam("most")).offset(bindparam("skip"))
_this = and_(listings.c.kind == bindparam("of"), listings.c.subject == bindparam("named"))
_OF = select(listings).where(_this)
_REMOVE = delete(listings).where(_this, listings.c.blocked == bindparam("barred"))
_PURGE = delete(listings).where(listings.c.until <= bindparam("now"))


def put(db: Db, listing: Listing, now: float) -> None:
    db.run(_PURGE, now=now)
    db.run(_PUT, **vars(listing))


def remove(db: Db, kind: str, subject: str, *, blocked: bool) -> bool:
    return bool(db.run(_REMOVE, of=kind, named=subject, barred=blocked))


def about(db: Db, identities: Iterable[str], chat: str, now: float) -> list[Listing]:
    """Those in force for this person or this chat, and every keyword."""
    return list({Listing(*row) for person in identities for row in db.all(_ABOUT, person=person, chat=chat, now=now)})


def page(db: Db, now: float, *, most: int = 100, skip: int = 0) -> list[Listing]:
    return [Listing(*row) for row in db.all(_PAGE, now=now, most=most, skip=skip)]


def of_person(db: Db, identities: Iterable[str]) -> list[Listing]:
    return [Listing(*row) for person in sorted(identities) for row in db.all(_OF, of="person", named=person)]
