"""What each model call used, whether for a turn or in the background."""

from sqlalchemy import Column, Double, Index, Integer, Text, insert

from yizhan.core.model import Completion, ModelRequest
from yizhan.store.db import Db
from yizhan.store.tables import numbered_table

spending = numbered_table(
    "spending",
    Column("at", Double, nullable=False),
    Column("model", Text, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("chat", Text, nullable=False),
    Column("person", Text, nullable=False),
    Column("prompt_tokens", Integer, nullable=False),
    Column("completion_tokens", Integer, nullable=False),
    Column("cached_tokens", Integer, nullable=False),
    Column("cost", Double, nullable=False),
    Index(None, "at"),
)

_ADD = insert(spending)


def add(db: Db, request: ModelRequest, completion: Completion, now: float) -> None:
    whose = {"purpose": request.purpose, "chat": request.chat, "person": request.person}
    db.run(_ADD, at=now, model=completion.model, **whose, **vars(completion.usage))
