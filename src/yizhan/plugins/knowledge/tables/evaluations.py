"""The owner's test questions, how each last fared, and the totals of each run."""

from collections.abc import Mapping
from typing import Literal

from sqlalchemy import Column, Double, Text, bindparam, delete, insert, select, update

from yizhan.core.frozen import frozen
from yizhan.db.columns import Id, JsonText
from yizhan.plugin import Db, table

TOPIC = "evaluations"

Result = Literal["right", "wrong", "offered", "missed", "declined"]

questions = table(
    "evaluation_questions",
    Column("id", Id, primary_key=True),
    Column("question", Text, nullable=False),
    Column("expected", Text, nullable=False),
    Column("source", Text, nullable=False),
    Column("asker", Text, nullable=False),
    Column("result", Text),
    Column("previous", Text),
    Column("cited", Text, nullable=False, server_default=""),
    person="asker",
    rewind="kept",
)

runs = table(
    "evaluation_runs",
    Column("id", Id, primary_key=True),
    Column("at", Double, nullable=False),
    Column("counts", JsonText, nullable=False),
    person=None,
    rewind="kept",
)


@frozen
class Case:
    """With neither `expected` nor `source`, the documents have no answer to it."""

    question: str
    expected: str = ""
    source: str = ""
    asker: str = ""
    """Who asked it, if it is from a real conversation. It is erased with them."""
    result: Result | None = None
    previous: Result | None = None
    cited: str = ""
    """What the reply cited in the last run. Its words are not kept, as they would outlive their document."""
    id: int = 0

    @property
    def has_answer(self) -> bool:
        return bool(self.expected or self.source)


@frozen
class Run:
    at: float
    counts: dict[Result, int]


_this = questions.c.id == bindparam("case")
_ALL = select(questions).order_by(questions.c.id)
_ADD = insert(questions)
_REVISE = update(questions).where(_this).values(expected=bindparam("text"), source=bindparam("document"))
_RESET = update(questions).where(_this).values(result=None, previous=None, cited="")
_REMOVE = delete(questions).where(_this)
_RECORD = (
    update(questions).where(_this).values(previous=questions.c.result, result=bindparam("new"), cited=bindparam("by"))
)
_LATEST = select(runs.c.at, runs.c.counts).order_by(runs.c.id.desc()).limit(2)


def cases(db: Db) -> list[Case]:
    return [Case(**row._asdict()) for row in db.all(_ALL)]


def add(db: Db, case: Case) -> None:
    db.run(_ADD, question=case.question, expected=case.expected, source=case.source, asker=case.asker)
    db.signal(TOPIC)


def revise(db: Db, case: int, expected: str, source: str) -> None:
    """Its results are dropped, as they were scored against something else."""
    db.run(_REVISE, case=case, text=expected, document=source)
    db.run(_RESET, case=case)
    db.signal(TOPIC)


def remove(db: Db, case: int) -> bool:
    db.signal(TOPIC)
    return bool(db.run(_REMOVE, case=case))


def record(db: Db, run: Run, results: Mapping[int, tuple[Result, str]]) -> None:
    """`results` gives, by id, each question's result and what was cited."""
    for case, (result, cited) in results.items():
        db.run(_RECORD, case=case, new=result, by=cited)
    db.run(insert(runs), at=run.at, counts=run.counts)
    db.signal(TOPIC)


def latest_runs(db: Db) -> list[Run]:
    """The last run and the one before it."""
    return [Run(*row) for row in db.all(_LATEST)]
