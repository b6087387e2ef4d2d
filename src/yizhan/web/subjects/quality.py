"""What people thought of the replies, and how well the router chose."""

from dataclasses import dataclass

from fastapi import APIRouter

from yizhan.channels.markup import render
from yizhan.conversation.outbox import POSTED
from yizhan.core.language import Phrase
from yizhan.store import feedback, messages, route_window, routes
from yizhan.store.db import Db
from yizhan.store.feedback import Opinion
from yizhan.store.messages import END
from yizhan.store.routes import Quality, Route
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.subjects import Subject
from yizhan.web.visits import Owner

LATEST_ROUTES = 1000
LONGEST_QUOTE = 600

router = APIRouter(prefix="/api/quality", tags=["quality"])

SUBJECT = Subject(
    router,
    title=Phrase("Quality", "回答质量"),
    role="owner",
    group="behave",
    order=40,
    icon="M4 11h4v9H4zM8 11l4-7c2 0 2.5 1.5 2 3l-.7 3H20l-1.5 10H8",
    topics=(POSTED,),
)


@dataclass(frozen=True)
class QuotedOpinion:
    opinion: Opinion
    question: str
    reply: str


@dataclass(frozen=True)
class QuotedRoute:
    route: Route
    question: str


@dataclass(frozen=True)
class RoutingQuality:
    routing: bool
    """Whether `agent.mode` is `router`."""
    specialists: list[Quality]


@router.get("/feedback")
async def list_feedback(visit: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedOpinion]:
    """From `/good` and `/bad`, the newest replies first."""

    def read(db: Db) -> list[QuotedOpinion]:
        found = feedback.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedOpinion(each, *_exchange(db, each.trace)) for each in found]

    return page_of(await visit.space.store.read(read), limit, lambda each: each.opinion.trace)


@router.get("/routing")
async def read_routing_quality(visit: Owner) -> RoutingQuality:
    """For each specialist, over the latest 1,000 routed turns."""
    found = await visit.space.store.read(lambda db: routes.quality(db, route_window.start_of_latest(db, LATEST_ROUTES)))
    return RoutingQuality(visit.space.settings().agent.mode == "router", found)


@router.get("/routes")
async def list_routes(visit: Owner, cursor: Cursor = None, limit: Limit = 25) -> Page[QuotedRoute]:
    """The router's choices, newest first."""

    def read(db: Db) -> list[QuotedRoute]:
        found = routes.page(db, before=cursor or END, limit=limit + 1)
        return [QuotedRoute(each, _exchange(db, each.trace)[0]) for each in found]

    return page_of(await visit.space.store.read(read), limit, lambda each: each.route.trace)


def _exchange(db: Db, trace: int) -> tuple[str, str]:
    said = messages.of_trace(db, trace)
    question, reply = ("\n".join(each.text for each in said if each.role == role) for role in ("user", "assistant"))
    return _cut(question), _cut(render(reply, "plain"))


def _cut(text: str) -> str:
    return text[:LONGEST_QUOTE] + "…" * (len(text) > LONGEST_QUOTE)
