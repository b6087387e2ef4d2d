"""Each time that somebody asked what the documents did not cover."""

from collections.abc import Iterable

from sqlalchemy import Boolean, Column, Double, Index, Text, bindparam, delete, false, select, update

from yizhan.approvals.tables import approvals
from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, upsert
from yizhan.db.locks import under_lock
from yizhan.plugin import Db, table

gaps = table(
    "gaps",
    Column("id", Id, primary_key=True),
    Column("message", Id, nullable=False),
    Column("chat", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("question", Text, nullable=False),
    Column("wording", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("handoff", Id),
    Column("settled", Boolean, nullable=False, server_default=false()),
    Index(None, "message", unique=True),
    Index(None, "wording"),
    Index(None, "handoff"),
    Index(None, "asker"),
    Index(None, "at"),
    person="asker",
    rewind="at",
)


@frozen
class UnansweredQuestion:
    message: int
    chat: str
    asker: str
    question: str
    wording: str
    """A digest, equal for questions in the same words."""
    at: float


_askings = select(*(column for column in gaps.c if column.name not in ("id", "handoff", "settled")))
_this = gaps.c.message == bindparam("message")
_ADD = under_lock(upsert(gaps).on_conflict_do_nothing(), by="chat")
_LINK = update(gaps).where(gaps.c.message == bindparam("asked")).values(handoff=bindparam("handoff"))
_FORGET = delete(gaps).where(_this).returning(gaps.c.handoff)
_HANDOFF_OF = select(gaps.c.handoff).where(_this)
_WAITING_ON = _askings.where(gaps.c.handoff == bindparam("handoff")).order_by(gaps.c.id)
_OPEN_HANDOFF = (
    select(gaps.c.handoff)
    .join_from(gaps, approvals, gaps.c.handoff == approvals.c.id)
    .where(gaps.c.wording == bindparam("wording"), approvals.c.state == "pending")
    .limit(1)
)
_twin = gaps.alias("twin")
_SAME_WORDS = (
    select(approvals.c.id)
    .join_from(gaps, _twin, gaps.c.wording == _twin.c.wording)
    .join(approvals, _twin.c.handoff == approvals.c.id)
    .where(gaps.c.handoff == bindparam("handoff"), approvals.c.state == bindparam("state"))
    .distinct()
    .order_by(approvals.c.id.desc())
)
_unsettled = _askings.where(~gaps.c.settled)
_SINCE = _unsettled.where(gaps.c.at >= bindparam("since")).order_by(gaps.c.at.desc()).limit(bindparam("most"))


def add(db: Db, asking: UnansweredQuestion) -> None:
    """Once for each message."""
    db.send(_ADD, **vars(asking))


def link(db: Db, message: int, handoff: int | None) -> None:
    db.run(_LINK, asked=message, handoff=handoff)


def forget(db: Db, message: int) -> int | None:
    """Returns the handoff that it waited on."""
    handoff: int | None = db.value(_FORGET, message=message)
    return handoff


def forget_unless_handed(db: Db, message: int) -> None:
    """A question that staff were handed is still theirs to answer."""
    if handoff_of(db, message) is None:
        forget(db, message)


def handoff_of(db: Db, message: int) -> int | None:
    handoff: int | None = db.value(_HANDOFF_OF, message=message)
    return handoff


def waiting_on(db: Db, handoff: int) -> list[UnansweredQuestion]:
    """Oldest first."""
    return [UnansweredQuestion(*row) for row in db.all(_WAITING_ON, handoff=handoff)]


def open_handoff(db: Db, wording: str) -> int | None:
    handoff: int | None = db.value(_OPEN_HANDOFF, wording=wording)
    return handoff


def open_repeats(db: Db, handoff: int) -> list[int]:
    """The open handoffs that ask what this one asked, in the same words."""
    return [row.id for row in db.all(_SAME_WORDS, handoff=handoff, state="pending")]


def repeated_by(db: Db, handoff: int) -> list[int]:
    """The answered handoffs that asked what this one asks, in the same words. Newest first."""
    return [row.id for row in db.all(_SAME_WORDS, handoff=handoff, state="approved")]


def since(db: Db, time: float, most: int) -> list[UnansweredQuestion]:
    """Newest first."""
    return [UnansweredQuestion(*row) for row in db.all(_SINCE, since=time, most=most)]


def unsettled(db: Db, messages: Iterable[int]) -> list[UnansweredQuestion]:
    """Newest first. For a write: they are locked until the transaction ends."""
    query = _unsettled.where(gaps.c.message.in_(sorted(messages))).order_by(gaps.c.id.desc())
    return [UnansweredQuestion(*row) for row in db.all(query.with_for_update())]


def settle(db: Db, messages: Iterable[int]) -> None:
    """They were answered or dismissed, and are listed no more. The rows stay, as a handoff may rest on them."""
    db.run(update(gaps).where(gaps.c.message.in_(sorted(messages))).values(settled=True))


def asked_by(db: Db, identities: Iterable[str]) -> list[UnansweredQuestion]:
    return [UnansweredQuestion(*row) for row in db.all(_askings.where(gaps.c.asker.in_(sorted(identities))))]
