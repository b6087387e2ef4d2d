"""Every call of a tool. A write's row is also what keeps it from being made twice."""

from collections.abc import Iterable
from typing import Literal

from sqlalchemy import Column, Double, Index, Text, bindparam, delete, func, insert, null, select, update

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.db.columns import Id, JsonText, numbered_table
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock
from yizhan.pipeline.tables.messages import END

State = Literal["started", "done", "failed", "refused"]
"""One that stays `started` was cut off."""

CUT_OFF = "This call was cut off, and may or may not have taken effect. Do not repeat it: tell the user so."
KEPT_SECONDS = 30 * 86400

tool_calls = numbered_table(
    "tool_calls",
    Column("key", Text),
    Column("at", Double, nullable=False),
    Column("chat", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("tool", Text, nullable=False),
    Column("arguments", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("error", Text, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("result", JsonText),
    Column("approval", Id),
    Index(None, "key", unique=True),
    Index(None, "person", "tool", "at"),
    Index(None, "at"),
)


@frozen
class LoggedToolCall:
    key: str | None
    """Only a write has one."""
    at: float
    chat: str
    person: str
    tool: str
    arguments: str
    state: State
    error: str = ""
    seconds: float = 0.0
    result: Json | None = None
    """Kept for writes and for long output."""
    id: int = 0
    approval: int | None = None
    """The last one that it had to wait for."""

    @property
    def may_have_acted(self) -> bool:
        """For a write: it succeeded, is under way, or was cut off."""
        return self.state in ("done", "started") or self.error.endswith(CUT_OFF)


_calls = tool_calls.c
_ADD = under_lock(insert(tool_calls).returning(_calls.id), by="person")
_oldest = select(_calls.id).where(_calls.at < bindparam("before")).limit(20).with_for_update(skip_locked=True)
# Nothing depends on a row that is this old, or on how a call under way ends.
_PRUNE = under_lock(delete(tool_calls).where(_calls.id.in_(_oldest)))
_GET = select(tool_calls).where(_calls.id == bindparam("call"))
_BY_KEY = select(tool_calls).where(_calls.key == bindparam("key"))
_COUNT = select(func.count(_calls.id)).where(
    _calls.person == bindparam("person"),
    _calls.tool == bindparam("tool"),
    _calls.at > bindparam("since"),
    _calls.state != "refused",
)
_END = under_lock(
    update(tool_calls)
    .where(_calls.id == bindparam("call"))
    .values({name: bindparam(f"new_{name}") for name in ("state", "seconds", "error", "result")})
)
_without_result = select(*(column for column in _calls if column.name != "result"))


def add(db: Db, call: LoggedToolCall) -> int:
    db.send(_PRUNE, before=call.at - KEPT_SECONDS)
    return int(db.value(_ADD, **{name: value for name, value in vars(call).items() if name != "id"}))


def end(db: Db, call: int, seconds: float, error: str | None, result: Json | None) -> None:
    state = "done" if error is None else "failed"
    db.send(_END, call=call, new_state=state, new_seconds=seconds, new_error=error or "", new_result=result)


def get(db: Db, call: int) -> LoggedToolCall | None:
    row = db.first(_GET, call=call)
    return LoggedToolCall(**row._asdict()) if row else None


def by_key(db: Db, key: str) -> LoggedToolCall | None:
    row = db.first(_BY_KEY, key=key)
    return LoggedToolCall(**row._asdict()) if row else None


def writes_of(db: Db, person: str, run: str) -> list[LoggedToolCall]:
    """Those that one run has begun, without their results."""
    begun = _without_result.where(_calls.person == person, _calls.key.startswith(f"{run}:", autoescape=True))
    return [LoggedToolCall(**row._asdict()) for row in db.all(begun.order_by(_calls.id))]


def files_made(db: Db, person: str, tool: str, most: int) -> set[str]:
    """The refs of the files that a writing tool gave in a person's latest calls of it."""
    theirs = select(_calls.result).where(_calls.person == person, _calls.tool == tool)
    rows = db.all(theirs.order_by(_calls.at.desc()).limit(most))
    return {file["ref"] for row in rows if row.result for file in row.result["files"]}


def count_since(db: Db, person: str, tool: str, since: float) -> int:
    return int(db.value(_COUNT, person=person, tool=tool, since=since))


def page(db: Db, *, before: int = END, limit: int = 50) -> list[LoggedToolCall]:
    """Newest first, without their results."""
    query = _without_result.where(_calls.id < before).order_by(_calls.id.desc()).limit(limit)
    return [LoggedToolCall(**row._asdict()) for row in db.all(query)]


def blank(db: Db, person: str, chat: str, *, since: float, until: float) -> None:
    """The rows stay, as they count towards limits."""
    theirs = update(tool_calls).where(_calls.person == person, _calls.chat == chat, _calls.at.between(since, until))
    db.run(theirs.values(arguments="", error="", result=null()))


def export(db: Db, people: Iterable[str]) -> list[Json]:
    query = _without_result.where(_calls.person.in_(sorted(people))).order_by(_calls.id)
    return [row._asdict() for row in db.all(query)]


def erase(db: Db, people: Iterable[str]) -> None:
    db.run(delete(tool_calls).where(_calls.person.in_(sorted(people))))
