"""A turn's question and reply, cut short for a list."""

from yizhan.channels.markup import render
from yizhan.db.connection import Db
from yizhan.pipeline.tables import messages

LONGEST_QUOTE = 600


def quote_exchange(db: Db, trace: int) -> tuple[str, str]:
    said = messages.of_trace(db, trace)
    question, reply = ("\n".join(each.text for each in said if each.role == role) for role in ("user", "assistant"))
    return _cut(question), _cut(render(reply, "plain"))


def _cut(text: str) -> str:
    return text[:LONGEST_QUOTE] + "…" * (len(text) > LONGEST_QUOTE)
