"""Counts that the owners' tools report."""

from sqlalchemy import func, select

from yizhan.core.cost import describe_cost
from yizhan.core.json import Json
from yizhan.db.connection import Db
from yizhan.pipeline.tables.messages import messages
from yizhan.pipeline.tables.spending import spending
from yizhan.pipeline.tables.traces import category, traces
from yizhan.tools.tables.tool_calls import tool_calls


def since(db: Db, start: float) -> Json:
    turns = select(category, func.count(traces.c.id)).where(traces.c.at >= start).group_by(category)
    askers = select(func.count(traces.c.asker.distinct())).where(traces.c.at >= start)
    calls = select(tool_calls.c.tool, func.count(tool_calls.c.id)).where(tool_calls.c.at >= start)
    tokens = spending.c.prompt_tokens + spending.c.completion_tokens
    spent = select(func.count(), func.sum(tokens), func.sum(spending.c.cost), func.sum(spending.c.unpriced_calls))
    ((model_calls, used, cost, unpriced),) = db.all(spent.where(spending.c.at >= start))
    return {
        "turns": dict(db.all(turns)),
        "people": db.value(askers),
        "model_calls": model_calls,
        "tokens": int(used or 0),
        "cost": describe_cost(cost, unpriced) if unpriced else round(cost or 0.0, 4),
        "tool_calls": dict(db.all(calls.group_by(tool_calls.c.tool))),
    }


def of_chat(db: Db, chat: str) -> Json:
    here = messages.c.chat == chat
    count = func.count(messages.c.id)
    speakers = select(func.max(messages.c.sender_name), count).where(here, messages.c.role == "user")
    most_active = speakers.group_by(messages.c.sender).order_by(count.desc()).limit(10)
    return {"messages": db.value(select(count).where(here)), "most_active": [list(row) for row in db.all(most_active)]}
