"""Work that the agent does in the background, and the plans that it keeps."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Column, Double, Index, Table, Text, bindparam, delete, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.db.columns import Id, JsonText, insert_or_replace, metadata, numbered_table
from yizhan.db.connection import Db

State = Literal["running", "done", "failed", "stopped"]

subtasks = numbered_table(
    "subtasks",
    Column("chat", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("task", Text, nullable=False),
    Column("profile", JsonText, nullable=False),
    Column("grounds", JsonText),
    Column("created", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("approval", Id),
    Index(None, "person", "state"),
)

plans = Table(
    "plans",
    metadata,
    Column("person", Text, primary_key=True),
    Column("scope", Text, primary_key=True),
    Column("items", JsonText, nullable=False),
)


@frozen
class Subtask:
    chat: str
    person: str
    task: str
    profile: Json
    grounds: Json | None
    """A `Provenance`, as it is stored."""
    created: float
    state: State = "running"
    approval: int | None = None
    """The one that it last waited for."""
    id: int = 0


_ADD = insert(subtasks).returning(subtasks.c.id)
_this = subtasks.c.id == bindparam("subtask")
_GET = select(subtasks).where(_this)
_END = update(subtasks).where(_this, subtasks.c.state == "running").values(state=bindparam("new_state"))
_WAIT = update(subtasks).where(_this).values(approval=bindparam("waits_for"))
_RUNNING = select(subtasks).where(subtasks.c.person == bindparam("of"), subtasks.c.state == "running")
_PUT_PLAN = insert_or_replace(plans)
_that_plan = (plans.c.person == bindparam("person"), plans.c.scope == bindparam("scope"))
_GET_PLAN = select(plans.c["items"]).where(*_that_plan)
_DROP_PLAN = delete(plans).where(*_that_plan)


def add(db: Db, subtask: Subtask) -> int:
    return int(db.value(_ADD, **{name: value for name, value in vars(subtask).items() if name != "id"}))


def get(db: Db, subtask: int) -> Subtask | None:
    row = db.first(_GET, subtask=subtask)
    return Subtask(**row._asdict()) if row else None


def end(db: Db, subtask: int, state: State) -> bool:
    """False if it had ended already."""
    return bool(db.run(_END, subtask=subtask, new_state=state))


def wait_for(db: Db, subtask: int, approval: int) -> None:
    db.run(_WAIT, subtask=subtask, waits_for=approval)


def of_people(db: Db, people: Iterable[str], *, limit: int | None = None) -> list[Subtask]:
    """Newest first."""
    query = select(subtasks).where(subtasks.c.person.in_(sorted(people))).order_by(subtasks.c.id.desc()).limit(limit)
    return [Subtask(**row._asdict()) for row in db.all(query)]


def running(db: Db, people: Iterable[str]) -> list[Subtask]:
    """Newest first. Every turn asks, so the statement is one that is prepared once."""
    found = (Subtask(**row._asdict()) for person in people for row in db.all(_RUNNING, of=person))
    return sorted(found, key=lambda each: -each.id)


def put_plan(db: Db, person: str, scope: str, items: list[Json]) -> None:
    if items:
        db.run(_PUT_PLAN, person=person, scope=scope, items=items)
    else:
        db.run(_DROP_PLAN, person=person, scope=scope)


def plan(db: Db, person: str, scope: str) -> list[Json]:
    return list(db.value(_GET_PLAN, person=person, scope=scope) or ())


def export(db: Db, people: Iterable[str]) -> Json:
    theirs = sorted(people)
    kept = db.all(select(plans.c["items"].label("plan")).where(plans.c.person.in_(theirs)))
    started = [{"task": each.task, "at": each.created, "state": each.state} for each in of_people(db, theirs)]
    return {"subtasks": started, "plans": [row[0] for row in kept]}


def erase(db: Db, people: Iterable[str]) -> None:
    theirs = sorted(people)
    db.run(delete(subtasks).where(subtasks.c.person.in_(theirs)))
    db.run(delete(plans).where(plans.c.person.in_(theirs)))
