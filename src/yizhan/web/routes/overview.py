"""How much is being asked and answered, what it costs, and whether the links are up."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from typing import Literal
from zoneinfo import ZoneInfo

from fastapi import APIRouter

from yizhan.core.cost import is_unknown
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, Phrase, StoredText
from yizhan.core.verdict import Category, VerdictKind
from yizhan.db.connection import Db
from yizhan.identity.tables import chats
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.tables.traces import Trace
from yizhan.plugin_system.manifest import Page
from yizhan.search.tables import entries
from yizhan.web.paging import Limit
from yizhan.web.request_context import Owner
from yizhan.web.tables import hourly
from yizhan.web.tables.hourly import HOUR, Totals

Span = Literal["day", "week", "month"]
DAYS = {"week": 7, "month": 30}
PREVIEW = 160

router = APIRouter(prefix="/api/overview", tags=["overview"])

PAGE = Page(
    "overview",
    title=Phrase("Overview"),
    role="owner",
    group="home",
    order=20,
    topics=(POSTED,),
)


@dataclass(frozen=True)
class Figures(Totals):
    cost: float | None = None  # type: ignore[assignment]
    """Null if all that was spent went to models with no price."""


@dataclass(frozen=True)
class Period:
    start: float
    totals: Figures


@frozen
class Activity:
    periods: list[Period]
    totals: Figures


@frozen
class LinkHealth:
    name: str
    kind: str
    """A channel's type, or a model's name at its provider."""
    state: Literal["up", "down", "unknown", "off"]
    problem: StoredText


@frozen
class SystemHealth:
    channels: list[LinkHealth]
    models: list[LinkHealth]
    config_broken: bool
    search: tuple[StoredText, ...]
    """Why keywords are answering in place of a search model."""
    plugins: dict[str, StoredText]
    """Why each plugin that failed could not be loaded."""


@frozen
class RecentDecision:
    at: float
    chat: str
    chat_name: str
    message: int | None
    asked: str
    verdict: VerdictKind
    counts_as: Category
    reason: str
    code: str


@router.get("/activity")
async def sum_activity(ctx: Owner, span: Span = "week") -> Activity:
    """The last 24 hours by the hour, or 7 or 30 days by the day in the config's time zone."""
    starts = _starts(span, ctx.now, ctx.space.settings().zone)

    def read(db: Db) -> Activity:
        sums = [Totals()] * len(starts)
        for hour, totals in hourly.by_hour(db, starts[0]):
            sums[max(0, bisect_right(starts, hour) - 1)] += totals
        periods = [Period(start, _figures(each)) for start, each in zip(starts, sums, strict=True)]
        return Activity(periods, _figures(sum(sums, Totals())))

    return await ctx.space.store.read(read)


@router.get("/health")
async def report_health(ctx: Owner) -> SystemHealth:
    """Channels as last seen by any process, and models as seen by this one. Makes no request."""
    config, scrub, channels = ctx.space.settings, ctx.space.secrets.scrub, []
    for channel in config().channels:
        seen = await ctx.host.channels.health(channel) if channel.enabled else None
        if seen is None:
            channels.append(LinkHealth(channel.id, channel.type, "unknown" if channel.enabled else "off", ""))
        else:
            channels.append(LinkHealth(channel.id, channel.type, "down" if seen.error else "up", scrub(seen.error)))
    models = [
        LinkHealth(model.name, model.model, "down" if model.problem else "up", scrub(model.problem or ""))
        for model in ctx.host.pool.health()
    ]
    search = await ctx.space.index.status() if await ctx.space.store.read(entries.has_documents) else None
    problems, failed = tuple(map(scrub, search.problems if search else ())), ctx.host.main.failed | ctx.space.failed
    return SystemHealth(channels, models, config.problem is not None, problems, failed)


@router.get("/decisions")
async def list_recent_decisions(ctx: Owner, limit: Limit = 8) -> list[RecentDecision]:
    """The latest turns, silent ones too."""
    return await ctx.space.store.read(
        lambda db: [_decision(db, each, ctx.language) for each in traces.latest(db, limit)]
    )


def _figures(totals: Totals) -> Figures:
    figures = Figures(**vars(totals))
    return replace(figures, cost=None) if is_unknown(totals.cost, totals.unpriced_calls) else figures


def _starts(span: Span, now: float, zone: ZoneInfo) -> list[float]:
    if span == "day":
        return [(now // HOUR - back) * HOUR for back in reversed(range(24))]
    today = datetime.fromtimestamp(now, zone).date()
    return [datetime.combine(today - timedelta(back), time(), zone).timestamp() for back in reversed(range(DAYS[span]))]


def _decision(db: Db, trace: Trace, language: Language) -> RecentDecision:
    asked = next((message for message in messages.of_trace(db, trace.id) if message.role != "assistant"), None)
    message, text = (asked.id, asked.text[:PREVIEW]) if asked else (None, "")
    name = chats.get(db, trace.chat).name
    reason = trace.reason_in(language)
    return RecentDecision(trace.at, trace.chat, name, message, text, trace.verdict, trace.category, reason, trace.code)
