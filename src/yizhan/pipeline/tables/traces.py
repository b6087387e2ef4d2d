"""Why each turn ended as it did. A turn's messages and replies point at its trace."""

from sqlalchemy import Column, Double, Index, Integer, Text, bindparam, func, insert, select, text

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Language, Phrase
from yizhan.core.verdict import Category, VerdictKind
from yizhan.db.columns import JsonText, numbered_table, partial_index
from yizhan.db.connection import Db
from yizhan.db.locks import under_lock

_IGNORED = text("verdict = 'ignored'")

traces = numbered_table(
    "traces",
    Column("chat", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("seconds", Double, nullable=False),
    Column("verdict", Text, nullable=False),
    Column("reason", Text, nullable=False),
    Column("sources", JsonText, nullable=False),
    Column("steps", JsonText, nullable=False),
    Column("grounds", JsonText),
    Column("model_calls", Integer, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Column("unpriced_calls", Integer, nullable=False, server_default="0"),
    Column("counts_as", Text),
    Column("code", Text, nullable=False, server_default=""),
    Index(None, "chat", "id"),
    Index(None, "at"),
    partial_index("ix_traces_ignored", "code", "at", where=_IGNORED),
)
category = func.coalesce(traces.c.counts_as, traces.c.verdict).label("category")


@frozen
class Trace:
    chat: str
    asker: str
    at: float
    seconds: float
    """From the last message of the turn to its reply being stored."""
    verdict: VerdictKind
    reason: str
    sources: list[Json]
    """Each has `entry`, `document` and `where`."""
    steps: list[Json]
    """Each has `kind`, `text` and `audience`."""
    grounds: Json | None
    """A `Provenance`, as it is stored."""
    model_calls: int
    prompt_tokens: int
    completion_tokens: int
    cached_tokens: int
    cost: float
    unpriced_calls: int = 0
    counts_as: Category | None = None
    id: int = 0
    code: str = ""
    """It may be empty in a trace that an older release stored."""

    def reason_in(self, language: Language) -> str:
        return Phrase(self.reason).say(language)

    @property
    def category(self) -> Category:
        return self.counts_as or self.verdict


_ADD = under_lock(insert(traces).returning(traces.c.id), by="chat")
_GET = select(traces).where(traces.c.id == bindparam("trace"))


def add(db: Db, trace: Trace) -> int:
    return int(db.value(_ADD, **{name: value for name, value in vars(trace).items() if name != "id"}))


def get(db: Db, trace: int) -> Trace | None:
    row = db.first(_GET, trace=trace)
    return Trace(**row._asdict()) if row else None


def latest(db: Db, most: int, chat: str | None = None) -> list[Trace]:
    """Newest first."""
    query = select(traces).order_by(traces.c.id.desc()).limit(most)
    return [Trace(**row._asdict()) for row in db.all(query if chat is None else query.where(traces.c.chat == chat))]


def clear_steps(db: Db, trace: int) -> None:
    db.run(traces.update().where(traces.c.id == trace).values(steps=[]))
