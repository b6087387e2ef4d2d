"""Takes a scratch copy back in time, so that a replay does not meet its own future. Never for a real database."""

from dataclasses import replace

from sqlalchemy import delete, exists, func, or_, select, update

from yizhan.approvals.tables import approvals, counters
from yizhan.db.connection import Db
from yizhan.identity.tables.chats import chats
from yizhan.pipeline.tables.conversations import conversations
from yizhan.pipeline.tables.exchanges import exchanges
from yizhan.pipeline.tables.expectations import expectations
from yizhan.pipeline.tables.messages import messages
from yizhan.pipeline.tables.traces import traces
from yizhan.plugins.groups.tables import streams
from yizhan.plugins.handoff.tables.pauses import pauses
from yizhan.plugins.handoff.tables.saved_answers import lessons
from yizhan.plugins.knowledge.tables.gaps import gaps
from yizhan.plugins.ledger.tables import ledger
from yizhan.plugins.memory.tables import facts, history
from yizhan.plugins.reminders.tables import reminders
from yizhan.plugins.rules.tables.rate_limits import paces
from yizhan.tools.tables.subtasks import subtasks
from yizhan.tools.tables.tool_calls import tool_calls

_MADE_AT = (
    traces.c.at,
    conversations.c.at,
    approvals.c.created,
    gaps.c.at,
    ledger.c.created,
    reminders.c.created,
    subtasks.c.created,
    tool_calls.c.at,
)
_MOMENTARY = (expectations, paces, pauses, streams)
"""These hold only how things stand now."""


def traces_since(db: Db, time: float, most: int) -> list[int]:
    return sorted(row.id for row in db.all(select(traces.c.id).where(traces.c.at >= time).limit(most)))


def saved_answers_since(db: Db, time: float) -> list[int]:
    return [row.handoff for row in db.all(select(lessons.c.handoff).where(lessons.c.at >= time))]


def to(db: Db, time: float) -> None:
    _unsay(db, time)
    _unlearn(db, time)
    for made in _MADE_AT:
        db.run(delete(made.table).where(made >= time))
    for table in _MOMENTARY:
        db.run(delete(table))
    # Numbers are given out again as they were, so that a replayed `/answer 3` finds its question.
    highest = select(func.max(approvals.c.number)).where(approvals.c.series == counters.c.series).scalar_subquery()
    db.run(update(counters).values(last=func.coalesce(highest, 0)))


def _unsay(db: Db, time: float) -> None:
    later_turns = select(traces.c.id).where(traces.c.at >= time)
    later = or_(messages.c.at >= time, messages.c.trace.in_(later_turns), messages.c.state == "waiting")
    gone = select(messages.c.id).where(later)
    db.run(delete(exchanges).where(or_(exchanges.c.upto.in_(gone), exchanges.c.reply.in_(gone))))
    for row in db.all(delete(messages).where(later).returning(messages.c.id, messages.c.chat)):
        history.remove(db, row.chat, [row.id])
        facts.remove(db, facts.of_message(db, row.id))
    active = chats.c.last_at >= time
    db.run(delete(chats).where(active, ~exists().where(messages.c.chat == chats.c.id)))
    last = select(messages.c.at).where(messages.c.chat == chats.c.id).order_by(messages.c.id.desc()).limit(1)
    thread = last.with_only_columns(messages.c.conversation).where(messages.c.conversation.is_not(None))
    db.run(
        update(chats)
        .where(active)
        .values(last_at=last.scalar_subquery(), conversation=func.coalesce(thread.scalar_subquery(), 1))
    )


def _unlearn(db: Db, time: float) -> None:
    table = facts.facts
    touched = select(table.c.owner).where(or_(table.c.since >= time, table.c.until >= time)).distinct()
    for owner in db.all(touched):
        for fact in facts.of_people(db, [owner.owner]):
            superseded_later = fact.until is not None and fact.until >= time
            if fact.since >= time or superseded_later:
                facts.remove(db, [fact])
            if fact.since < time and superseded_later:
                facts.add(db, replace(fact, until=None), fact.owner.partition(":")[2])
