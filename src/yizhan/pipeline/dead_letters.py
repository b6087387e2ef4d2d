"""Failed jobs, as an operator wants to see them."""

from yizhan.core.frozen import frozen
from yizhan.db.connection import Db
from yizhan.jobs.tables import jobs
from yizhan.pipeline.outbox import SendMessageJob
from yizhan.pipeline.tables import messages


@frozen
class DeadLetter:
    id: int
    kind: str
    chat: str
    failed_at: float
    error: str
    text: str
    """The reply that was not delivered, if that is what failed."""


def dead_letters(db: Db, *, before: int | None = None, limit: int = 100) -> list[DeadLetter]:
    """Newest first."""
    letters = []
    for job in jobs.dead_letters(db, before=before, limit=limit):
        reply = messages.get(db, job.payload["message"]) if job.kind == SendMessageJob.kind else None
        chat = str(job.payload.get("chat", ""))
        letters.append(DeadLetter(job.id, job.kind, chat, job.due, job.error, reply.text if reply else ""))
    return letters
