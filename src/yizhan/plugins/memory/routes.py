"""What is remembered about a person: the facts, their graph and the profile."""

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.config.section import KnownLanguage
from yizhan.core.frozen import frozen
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.tables.messages import END
from yizhan.plugin import Db, Member, Phrase
from yizhan.plugins.memory import forgetting, matching, profile
from yizhan.plugins.memory.forget_reading import Forget
from yizhan.plugins.memory.graph import MOST_DRAWN, layout
from yizhan.plugins.memory.learning import Source
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import key_of
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.request_context import RequestContext, unaudited
from yizhan.web.target_person import PersonField, PersonParam, resolve_person

router = APIRouter(prefix="/api/me/memory", tags=["memory"])


class NewProfile(BaseModel):
    person: PersonField = ""
    markdown: str = Field(max_length=10_000, description="One fact a line.")
    language: KnownLanguage | None = None


class Forgetting(BaseModel):
    person: PersonField = ""
    words: str | None = Field(default=None, max_length=1000, pattern=r"\S", description="As after `/forget`.")
    fact: int | None = Field(default=None, description="A fact's id, in place of `words`.")
    all: bool = Field(default=False, description="Forget every match of `words`, where it could mean several things.")


@frozen
class Memory:
    id: int
    text: str
    core: bool
    since: float
    until: float | None
    """When it was superseded."""
    fades: float | None
    """When it goes, unless it is used. Null if it is pinned."""


@frozen
class MemoryNode:
    name: str
    x: float
    y: float


@frozen
class MemoryEdge:
    start: int
    """A place in `nodes`, of which the first is the person."""
    end: int
    relation: str
    inferred: bool


@frozen
class MemorySummary:
    profile: list[str]
    nodes: list[MemoryNode]
    edges: list[MemoryEdge]


@frozen
class Forgotten:
    facts: list[str]
    messages: int


@router.get("")
async def show_memory(ctx: Member, person: PersonParam = "") -> MemorySummary:
    """The profile, and the newest current facts as a graph."""

    def read(db: Db) -> MemorySummary:
        who = resolve_person(db, ctx, person)
        drawn = [fact for fact in facts.latest(db, who.identities, who.identity, MOST_DRAWN) if fact.object]
        names = {key_of(end): end for fact in drawn for end in (fact.subject, fact.object)} | {"": who.name}
        points = layout(drawn)
        place = list(points).index
        return MemorySummary(
            list(dict.fromkeys(fact.text for fact in facts.core(db, who.identities))),
            [MemoryNode(names[key], *point) for key, point in points.items()],
            [MemoryEdge(place(key_of(f.subject)), place(key_of(f.object)), f.relation, bool(f.fades)) for f in drawn],
        )

    return await ctx.space.store.read(read)


@router.get("/facts")
async def list_memories(
    ctx: Member, person: PersonParam = "", cursor: Cursor = None, limit: Limit = 50
) -> Page[Memory]:
    """Newest first, and superseded ones too."""

    def read(db: Db) -> list[Memory]:
        found = facts.of_people(db, resolve_person(db, ctx, person).identities, before=cursor or END, most=limit + 1)
        return [Memory(f.id, f.text, f.core, f.since, f.until, f.fades) for f in reversed(found)]

    return page_of(await ctx.space.store.read(read), limit, lambda memory: memory.id)


@router.put("/profile", status_code=204)
async def edit_profile(ctx: Member, new: NewProfile) -> None:
    """Replace the profile. A line that is left out becomes dated history."""
    who = await ctx.space.store.read(resolve_person, ctx, new.person)
    lines = profile.read_lines(new.markdown, new.language or ctx.language)
    await ctx.space.store.write(profile.rewrite, lines, Source(who, Chat(who.identity, is_group=False), ctx.now))
    ctx.note(who.identity)


@router.post("/forget/preview")
@unaudited
async def preview_forgetting(ctx: Member, asked: Forgetting) -> Forgotten:
    """What forgetting this fact, or every match of these words, would remove."""
    return _forgotten(await ctx.space.store.read(_traces, ctx, asked, every_match=True))


@router.post("/forget")
async def forget(ctx: Member, asked: Forgetting) -> Forgotten:
    """Remove a fact, and blank the person's messages that state it. 409 if the words could mean something else."""
    traces = await ctx.space.store.read(_traces, ctx, asked, every_match=asked.all)
    await ctx.space.store.write(forgetting.wipe, ctx.space.hooks, traces, ctx.now)
    ctx.note(asked.person or ctx.caller.identity)
    return _forgotten(traces)


def _traces(db: Db, ctx: RequestContext, asked: Forgetting, *, every_match: bool) -> forgetting.ForgetTargets:
    who = resolve_person(db, ctx, asked.person).identities
    if (asked.words is None) == (asked.fact is None):
        raise HTTPException(422, "Give either `words` or `fact`.")
    if asked.words is None:
        chosen = [matching.Match(fact.text, [fact.id]) for fact in facts.of_people(db, who) if fact.id == asked.fact]
        if not chosen:
            raise HTTPException(404, "That fact is no longer remembered.")
        return forgetting.targets_of(db, who, chosen, ctx.now)
    if Forget(asked.words, sure=True).everything:
        return forgetting.all_targets(db, who, ctx.now)
    matches = matching.find(db, who, asked.words, ctx.now)
    if not (matches.certain or every_match):
        listed = "; ".join(match.text for match in matches.found[:10])
        raise HTTPException(
            409, Phrase("Those words could mean: {listed}. Give one fact's id as `fact`, or set `all`.", listed=listed)
        )
    return forgetting.targets_of(db, who, matches.found, ctx.now)


def _forgotten(traces: forgetting.ForgetTargets) -> Forgotten:
    return Forgotten([fact.text for fact in traces.facts], traces.theirs)
