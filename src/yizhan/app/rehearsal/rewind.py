"""Takes a scratch copy back in time, so that a replay does not meet its own future. Never for a real database."""

from collections.abc import Sequence

from sqlalchemy import delete, exists, func, or_, select, update

from yizhan.approvals.tables import approvals
from yizhan.db.connection import Db
from yizhan.identity.tables.chats import chats
from yizhan.pipeline.hooks import DataHooks
from yizhan.pipeline.tables.changes import changes
from yizhan.pipeline.tables.conversations import conversations
from yizhan.pipeline.tables.exchanges import exchanges
from yizhan.pipeline.tables.expectations import expectations
from yizhan.pipeline.tables.messages import Message, messages
from yizhan.pipeline.tables.traces import traces
from yizhan.privacy import plugin_rows
from yizhan.tools.tables.subtasks import subtasks
from yizhan.tools.tables.tool_calls import tool_calls

_MADE_AT = (traces.c.at, conversations.c.at, approvals.c.created, changes.c.at, subtasks.c.created, tool_calls.c.at)


def traces_since(db: Db, time: float, most: int) -> list[int]:
    return sorted(row.id for row in db.all(select(traces.c.id).where(traces.c.at >= time).limit(most)))


def to(db: Db, time: float, hooks: Sequence[DataHooks]) -> None:
    _unsay(db, time, hooks)
    plugin_rows.rewind(db, time, hooks)
    for made in _MADE_AT:
        db.run(delete(made.table).where(made >= time))
    db.run(delete(expectations))
    undecided = {"state": "pending", "decided_by": "", "decided_name": "", "decided_at": None, "text": ""}
    db.run(update(approvals).where(approvals.c.decided_at >= time, approvals.c.decided_by != "").values(undecided))


def _unsay(db: Db, time: float, hooks: Sequence[DataHooks]) -> None:
    later_turns = select(traces.c.id).where(traces.c.at >= time)
    later = or_(messages.c.at >= time, messages.c.trace.in_(later_turns), messages.c.state == "waiting")
    gone = select(messages.c.id).where(later)
    db.run(delete(exchanges).where(or_(exchanges.c.upto.in_(gone), exchanges.c.reply.in_(gone))))
    plugin_rows.forget(db, [Message(*row) for row in db.all(delete(messages).where(later).returning(messages))], hooks)
    active = chats.c.last_at >= time
    db.run(delete(chats).where(active, ~exists().where(messages.c.chat == chats.c.id)))
    last = select(messages.c.at).where(messages.c.chat == chats.c.id).order_by(messages.c.id.desc()).limit(1)
    thread = last.with_only_columns(messages.c.conversation).where(messages.c.conversation.is_not(None))
    db.run(
        update(chats)
        .where(active)
        .values(last_at=last.scalar_subquery(), conversation=func.coalesce(thread.scalar_subquery(), 1))
    )
