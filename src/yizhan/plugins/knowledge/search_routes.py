"""What search can find: a document's passages, a search tester, and the gaps."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from yizhan.core.clock import DAY
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.places import place_in
from yizhan.core.readers import ANYONE, OPERATOR, Readers
from yizhan.core.sources import Entry
from yizhan.identity.directory import person_of, readers_of
from yizhan.identity.tables import chats
from yizhan.plugin import Db, Owner, Problem
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.gaps import Gap, rank_gaps
from yizhan.plugins.knowledge.tables import catalogue, gaps
from yizhan.web.markdown import to_html
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.request_context import RequestContext

MOST_HITS = 8
MOST_GAPS = 30
LATEST_ASKINGS = 500
"""Grouping compares questions with each other, so a flood of them must not all be read."""

router = APIRouter(prefix="/api/knowledge", tags=["knowledge"])

Words = Annotated[str, Query(max_length=2000)]


class Askings(BaseModel):
    messages: list[Annotated[int, Field(ge=0, le=2**62)]] = Field(
        min_length=1, max_length=LATEST_ASKINGS, description="From a gap's `wordings`."
    )


@frozen
class ListedPassage:
    id: int
    document: str
    where: str
    text: str
    audience: list[str]
    score: float | None


@frozen
class SearchTrial:
    answered: bool
    html: str
    """The reply that would be given with no model."""
    hits: list[ListedPassage]


@router.get("/passages")
async def list_passages(
    ctx: Owner, source: Words = "", cursor: Cursor = None, limit: Limit = 20
) -> Page[ListedPassage]:
    """What was read from a document, in order."""
    found = await ctx.space.store.read(catalogue.passages, source, after=cursor or 0, most=limit + 1)
    return page_of([_passage(entry, ctx.language) for entry in found], limit, lambda passage: passage.id)


@router.get("/search")
async def try_search(ctx: Owner, q: Words = "", reader: Words = "") -> SearchTrial:
    """What a question finds. `reader` is an identity, a group chat's id or `everyone`; with none, all is searched."""
    readers, answers = await ctx.space.store.read(_readers, ctx, reader.strip()), ctx.space.require(KnowledgeAnswers)
    hits, quoted = await answers.search(q, readers, MOST_HITS), await answers.quote(q, readers, ctx.language)
    return SearchTrial(
        quoted.verdict.kind == "answered",
        to_html(quoted.text),
        [_passage(hit.entry, ctx.language, hit.score) for hit in hits],
    )


@router.get("/gaps")
async def list_gaps(ctx: Owner, days: Annotated[int, Query(ge=1, le=3650)] = 30) -> list[Gap]:
    """What people asked that the documents do not cover, most people first, of the latest 500 such questions."""
    answers, since = ctx.space.require(KnowledgeAnswers), ctx.now - days * DAY
    return await rank_gaps(ctx.space.store, answers, since=since, limit=MOST_GAPS, most_read=LATEST_ASKINGS)


@router.post("/gaps/dismiss", status_code=204)
async def dismiss_gap(ctx: Owner, gap: Askings) -> None:
    """It is listed again if it is asked again. Nobody is told, and open handoffs stay open."""
    await ctx.space.store.write(gaps.settle, gap.messages)


def _passage(entry: Entry, language: Language, score: float | None = None) -> ListedPassage:
    where = place_in(entry.where, language)
    return ListedPassage(entry.id, entry.title, where, entry.text, sorted(entry.audience), score)


def _readers(db: Db, ctx: RequestContext, reader: str) -> Readers:
    if reader in ("", "everyone"):
        return ANYONE if reader else OPERATOR
    if ":" not in reader:
        raise Problem(
            "{reader!r} is not an identity.", next_step="Write it as <channel id>:<user id>, like tg:42.", reader=reader
        )
    settings = ctx.space.settings()
    return readers_of(settings, chats.get(db, reader), person_of(db, settings, reader))
