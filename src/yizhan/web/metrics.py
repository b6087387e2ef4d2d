"""Prometheus metrics. They are read from the database at each scrape, so they cover every process and cost no turn."""

import asyncio
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Metric, ProcessCollector, generate_latest

from yizhan.core.cost import is_unknown
from yizhan.db.connection import Db
from yizhan.jobs.tables import jobs
from yizhan.search.tables import entries
from yizhan.web.request_context import Owner
from yizhan.web.tables import hourly, metrics

RECENT = 300
HELP = {
    "turns": "Turns taken.",
    "recent_turns": "Turns in the last five minutes.",
    "recent_turn_seconds": "The mean time to an outcome in the last five minutes.",
    "recent_tokens": "Tokens used in the last five minutes.",
    "recent_cost": "Money spent in the last five minutes. A model with no price has no sample.",
    "jobs": "Jobs by state. A failed one is a dead letter.",
    "entries": "Searchable pieces of text.",
    "channel_up": "Whether a channel's link is up.",
    "model_up": "Whether this process's last request to a model worked.",
    "tasks": "Asynchronous tasks in this process.",
    "threads": "Python threads in this process.",
}

router = APIRouter(include_in_schema=False)


@dataclass(frozen=True, eq=False)
class Readings:
    families: dict[str, Metric] = field(default_factory=dict)

    def add(self, name: str, value: float, **labels: str) -> None:
        kind, suffix = ("counter", "_total") if name == "turns" else ("gauge", "")
        family = self.families.setdefault(name, Metric(f"yizhan_{name}", HELP[name], kind))
        family.add_sample(family.name + suffix, labels, value)

    def collect(self) -> Iterable[Metric]:
        return self.families.values()


@router.get("/metrics")
async def scrape(ctx: Owner) -> Response:
    host, settings, readings = ctx.host, ctx.space.settings(), Readings()
    for name in settings.spaces:
        await (await host.space(name)).store.read(_read_space, readings, name, ctx.now - RECENT)
    for channel in (channel for channel in settings.channels if channel.enabled):
        health = await host.channels.health(channel)
        readings.add("channel_up", health is not None and not health.error, channel=channel.id)
    for model in host.pool.health():
        readings.add("model_up", model.problem is None, model=model.name)
    readings.add("tasks", len(asyncio.all_tasks()))
    readings.add("threads", threading.active_count())
    registry = CollectorRegistry()
    registry.register(readings)
    ProcessCollector(registry=registry)
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


def _read_space(db: Db, readings: Readings, space: str, since: float) -> None:
    # Not the latest trace's id, since PostgreSQL skips numbers.
    readings.add("turns", hourly.turns_ever(db), space=space)
    for verdict, turns, seconds in metrics.turns_since(db, since):
        readings.add("recent_turns", turns, space=space, verdict=verdict)
        readings.add("recent_turn_seconds", seconds / turns, space=space, verdict=verdict)
    for model, tokens, cost, unpriced_calls in metrics.spent_since(db, since):
        readings.add("recent_tokens", tokens, space=space, model=model)
        if not is_unknown(cost, unpriced_calls):
            readings.add("recent_cost", cost, space=space, model=model)
    for state, count in ({"waiting": 0, "running": 0, "failed": 0} | jobs.counts(db)).items():
        readings.add("jobs", count, space=space, state=state)
    for collection, head in entries.heads(db).items():
        readings.add("entries", head.size, space=space, collection=collection)
