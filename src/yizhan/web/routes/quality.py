"""How well the router chose. Plugins add the page's other tabs."""

from fastapi import APIRouter

from yizhan.agent.tables import routes
from yizhan.agent.tables.routes import Quality, Route
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.pipeline.outbox import POSTED
from yizhan.pipeline.tables.messages import END
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.quoting import quote_exchange
from yizhan.web.request_context import Owner

LATEST_ROUTES = 1000

router = APIRouter(prefix="/api/quality", tags=["quality"])

PAGE = ConsolePage(
    "quality",
    title=Phrase("Quality"),
    role="owner",
    group="quality",
    order=40,
    topics=(POSTED,),
)


@frozen
class QuotedRoute:
    route: Route
    question: str


@frozen
class RoutingQuality:
    routing: bool
    """Whether `agent.mode` is `router`."""
    specialists: list[Quality]


@router.get("/routing")
async def read_routing_quality(ctx: Owner) -> RoutingQuality:
    """For each specialist, over the latest 1,000 routed turns."""
    since = await ctx.space.store.read(routes.start_of_latest, LATEST_ROUTES)
    found = await ctx.space.store.read(routes.quality, since, ctx.space.hooks.ratings)
    return RoutingQuality(ctx.space.settings().agent.mode == "router", found)


@router.get("/routes")
async def list_routes(ctx: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedRoute]:
    """The router's choices, newest first."""

    def read(db: Db) -> list[QuotedRoute]:
        found = routes.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedRoute(each, quote_exchange(db, each.trace)[0]) for each in found]

    return page_of(await ctx.space.store.read(read), limit, lambda each: each.route.trace)
