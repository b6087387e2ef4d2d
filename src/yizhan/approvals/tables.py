"""What waits for a person's decision, and what they decided."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Boolean, Column, Double, Index, Integer, Table, Text, bindparam, delete, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Audience
from yizhan.db.columns import JsonText, Labels, metadata, numbered_table, upsert
from yizhan.db.connection import Db, Row
from yizhan.pipeline.tables.messages import END

State = Literal["pending", "approved", "rejected", "expired", "withdrawn", "outdated"]
"""`outdated` is a draft that was approved after something that it rests on had changed, and so was not sent."""
Series = Literal["approval", "handoff"]

approvals = numbered_table(
    "approvals",
    Column("series", Text, nullable=False),
    Column("number", Integer, nullable=False),
    Column("kind", Text, nullable=False),
    Column("cause", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("shown", Text, nullable=False),
    Column("needs", JsonText, nullable=False),
    Column("arguments", JsonText, nullable=False),
    Column("approvers", Labels, nullable=False),
    Column("owners", Boolean, nullable=False),
    Column("created", Double, nullable=False),
    Column("expires", Double, nullable=False),
    Column("parked", JsonText),
    Column("state", Text, nullable=False, server_default="pending"),
    Column("decided_by", Text, nullable=False, server_default=""),
    Column("decided_name", Text, nullable=False, server_default=""),
    Column("decided_at", Double),
    Column("text", Text, nullable=False, server_default=""),
    Column("translations", JsonText),
    Index(None, "cause", unique=True),
    Index(None, "series", "number", unique=True),
    Index(None, "state", "id"),
    Index(None, "chat", "kind", "state"),
    Index(None, "asker"),
)

counters = Table(
    "approval_series",
    metadata,
    Column("series", Text, primary_key=True),
    Column("last", Integer, nullable=False),
)


@frozen
class Approval:
    id: int
    series: Series
    number: int
    """What people type. It is unique within the series."""
    kind: str
    cause: str
    chat: str
    asker: str
    shown: str
    needs: tuple[Audience, ...]
    arguments: Json
    approvers: Audience
    owners: bool
    created: float
    expires: float
    parked: Json | None
    state: State
    decided_by: str
    """An identity; empty if nobody decided."""
    decided_name: str
    decided_at: float | None
    text: str
    """Plain text that came with the decision: an answer, an edit or a reason."""
    translations: Json | None
    """`shown` in each other language."""

    def shown_in(self, language: str) -> str:
        return str((self.translations or {}).get(language, self.shown))


_NEXT = (
    upsert(counters)
    .on_conflict_do_update(index_elements=["series"], set_={"last": counters.c.last + 1})
    .returning(counters.c.last)
)
_ADD = insert(approvals).returning(approvals.c.id)
_this = approvals.c.id == bindparam("approval")
_GET = select(approvals).where(_this)
_BY_CAUSE = select(approvals).where(approvals.c.cause == bindparam("cause"))
_NUMBERED = select(approvals).where(
    approvals.c.series == bindparam("series"), approvals.c.number == bindparam("number")
)
_PENDING_IN = (
    select(approvals)
    .where(approvals.c.chat == bindparam("chat"), approvals.c.kind == bindparam("kind"), approvals.c.state == "pending")
    .order_by(approvals.c.id)
)
_PARK = update(approvals).where(_this).values(parked=bindparam("parked")).returning(approvals)
_SET_ARGUMENTS = update(approvals).where(_this).values(arguments=bindparam("new_arguments"))
_CLOSE = (
    update(approvals)
    .where(_this, approvals.c.state == "pending")
    .values({name: bindparam(f"new_{name}") for name in ("state", "decided_by", "decided_name", "decided_at", "text")})
    .returning(approvals)
)


def add(db: Db, series: Series, needs: Iterable[Audience], **columns: object) -> int:
    number = db.value(_NEXT, series=series, last=1)
    return int(db.value(_ADD, series=series, number=number, needs=sorted(map(sorted, needs)), **columns))


def add_waiting(db: Db, approval: int, job: Json) -> Approval:
    return _approval(db.first(_PARK, approval=approval, parked=job))


def set_arguments(db: Db, approval: int, arguments: Json) -> None:
    db.run(_SET_ARGUMENTS, approval=approval, new_arguments=arguments)


def set_approvers(db: Db, approval: int, approvers: Audience) -> None:
    db.run(update(approvals).where(approvals.c.id == approval).values(approvers=approvers))


def get(db: Db, approval: int) -> Approval | None:
    return _first(db.all(_GET, approval=approval))


def by_cause(db: Db, cause: str) -> Approval | None:
    return _first(db.all(_BY_CAUSE, cause=cause))


def numbered(db: Db, series: Series, number: int) -> Approval | None:
    return _first(db.all(_NUMBERED, series=series, number=number))


def pending_in(db: Db, chat: str, kind: str) -> list[Approval]:
    """Oldest first."""
    return [_approval(row) for row in db.all(_PENDING_IN, chat=chat, kind=kind)]


def decided_in(db: Db, chat: str, kind: str, most: int = 100) -> list[Approval]:
    """Newest first. For a direct chat, also those that its person opened in groups."""
    here = (approvals.c.chat == chat) | (approvals.c.asker == chat)
    query = select(approvals).where(here, approvals.c.kind == kind, approvals.c.state != "pending")
    return [_approval(row) for row in db.all(query.order_by(approvals.c.id.desc()).limit(most))]


def mark_outdated(db: Db, approval: int) -> None:
    db.run(update(approvals).where(approvals.c.id == approval).values(state="outdated"))


def close(db: Db, approval: int, state: State, now: float, *, by: str, name: str, text: str) -> Approval | None:
    """None if it was no longer pending."""
    decision = {"new_decided_by": by, "new_decided_name": name, "new_decided_at": now, "new_text": text}
    return _first(db.all(_CLOSE, approval=approval, new_state=state, **decision))


def page(db: Db, state: State | None, *, before: int = END, limit: int = 50) -> list[Approval]:
    """Newest first, whoever they are for."""
    query = select(approvals).where(approvals.c.id < before).order_by(approvals.c.id.desc()).limit(limit)
    return [_approval(row) for row in db.all(query if state is None else query.where(approvals.c.state == state))]


def of_kind(db: Db, kind: str, state: State, most: int | None = None) -> list[Approval]:
    """Newest first."""
    query = select(approvals).where(approvals.c.state == state, approvals.c.kind == kind)
    return [_approval(row) for row in db.all(query.order_by(approvals.c.id.desc()).limit(most))]


def after(db: Db, approval: int) -> list[Approval]:
    """Oldest first."""
    return [_approval(row) for row in db.all(select(approvals).where(approvals.c.id > approval).order_by("id"))]


def active_since(db: Db, time: float) -> list[Approval]:
    """Those that were opened or closed since then, oldest first."""
    active = (approvals.c.created >= time) | (approvals.c.decided_at >= time)
    return [_approval(row) for row in db.all(select(approvals).where(active).order_by("id"))]


def asked_by(db: Db, askers: Iterable[str]) -> list[Approval]:
    return [_approval(row) for row in db.all(select(approvals).where(approvals.c.asker.in_(sorted(askers))))]


def erase(db: Db, people: Iterable[str]) -> None:
    """What they asked goes. What they decided for others stays, without their name."""
    theirs = sorted(people)
    db.run(delete(approvals).where(approvals.c.asker.in_(theirs)))
    db.run(update(approvals).where(approvals.c.decided_by.in_(theirs)).values(decided_by="", decided_name=""))


def _first(rows: list[Row]) -> Approval | None:
    return _approval(rows[0]) if rows else None


def _approval(row: Row) -> Approval:
    return Approval(**row._asdict() | {"needs": tuple(map(frozenset, row.needs))})
