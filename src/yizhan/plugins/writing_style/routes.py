"""The owner's style of writing: its versions and their scores."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.tables import key_value
from yizhan.plugin import Owner
from yizhan.plugins.writing_style import learning, tables
from yizhan.plugins.writing_style.analysis import StyleTraits, paragraph
from yizhan.plugins.writing_style.scoring import StyleScorer
from yizhan.plugins.writing_style.service import WritingStyle
from yizhan.plugins.writing_style.tables import Score, Version
from yizhan.web.idempotency import CreationKey
from yizhan.web.paging import Cursor, Limit, Page, page_of

LAST_REQUEST = ("style", "last request")

router = APIRouter(prefix="/api/style", tags=["style"])


class ChosenVersion(BaseModel):
    version: int = Field(ge=0, le=2**62, description="0 uses no style.")


class Scoring(BaseModel):
    replies: int = Field(20, ge=1, le=100, description="The most to use. Each takes two model calls.")


@frozen
class StyleInUse:
    version: Version
    instruction: str
    """What the model is told."""


@frozen
class ScoredVersion:
    version: Version
    score: Score | None
    """Its latest."""


@router.get("")
async def read_style(ctx: Owner) -> StyleInUse | None:
    """Null if none is in use."""
    version = await ctx.space.store.read(tables.active)
    return StyleInUse(version, paragraph(StyleTraits(**version.traits))) if version else None


@router.get("/versions")
async def list_style_versions(ctx: Owner, cursor: Cursor = None, limit: Limit = 20) -> Page[ScoredVersion]:
    """Newest first."""
    versions, scores = await ctx.space.store.read(lambda db: (tables.all_versions(db), tables.all_scores(db)))
    latest = {score.version: score for score in scores}
    found = [ScoredVersion(each, latest.get(each.id)) for each in reversed(versions) if not cursor or each.id < cursor]
    return page_of(found, limit, lambda each: each.version.id)


@router.post("/versions", status_code=201)
async def learn_style(ctx: Owner, key: CreationKey) -> Version:
    """Make a new version from the owner's latest messages, and use it."""
    store = ctx.space.store
    if await store.read(key_value.get, *LAST_REQUEST) == key and (learned := await store.read(tables.active)):
        return learned
    version = await learning.learn(store, ctx.space.index, ctx.now)
    await store.write(key_value.put, *LAST_REQUEST, key)
    return version


@router.put("", status_code=204)
async def use_style_version(ctx: Owner, chosen: ChosenVersion) -> None:
    """Roll back, or forward."""
    ctx.note(Phrase("version {n}", context="audit log", n=chosen.version))
    await ctx.space.store.write(learning.roll_back, chosen.version)


@router.post("/scores", status_code=201)
async def score_style(ctx: Owner, asked: Scoring) -> Score:
    """Compare the model's answers with replies of the owner's that were held out of learning."""
    space = ctx.space
    scorer = StyleScorer(
        space.store, space.model, WritingStyle(space.store, space.index, space.settings), space.settings()
    )
    return await scorer.score(asked.replies, ctx.now)
