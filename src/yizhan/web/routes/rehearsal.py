"""Trying a rule, a config or documents on real history, and the conversations pinned as regression cases."""

import asyncio
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, HTTPException, UploadFile
from pydantic import BaseModel, Field, ValidationError

from yizhan.config.loading import LARGEST_FILE, read_text
from yizhan.config.redaction import mask, unmask
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.rehearsal import (
    DEFAULT_MAX_TOKENS,
    Change,
    Comparison,
    Estimate,
    Progress,
    RehearsalPlan,
    RehearsalReport,
    Rehearser,
    Spend,
)
from yizhan.db.connection import Db
from yizhan.pipeline.tables import messages
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web.access import hash_secret
from yizhan.web.markdown import to_html
from yizhan.web.paging import Cursor, Limit, Number, Page
from yizhan.web.request_context import Owner, RequestContext, unaudited
from yizhan.web.tables import pins
from yizhan.web.tables.pins import Pin
from yizhan.web.trials import Key, Rehearsal

PROGRESS = "rehearsal"
NO_PROBLEM = Phrase("")

router = APIRouter(prefix="/api/rehearsal", tags=["rehearsal"])

PAGE = ConsolePage(
    "rehearsal",
    title=Phrase("Rehearsal"),
    role="owner",
    group="quality",
    order=70,
    topics=(PROGRESS,),
)


class CandidateConfig(BaseModel):
    text: str = Field(max_length=LARGEST_FILE // 4, description="A marker such as `<secret-1>` keeps its value.")
    version: str = Field(max_length=100, description="Of the config that it was edited from.")


class Proposal(BaseModel):
    hours: int | None = Field(168, ge=1, le=24 * 366, description="Of history. Null replays the pins.")
    rule: Json | None = Field(None, description="A keyword rule, with `match`, `pattern` and `reply`.")
    config: CandidateConfig | None = None
    documents: bool = Field(False, description="For the estimate: candidate documents will be sent too.")
    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=0, le=10**10)


class NewPin(BaseModel):
    chat: str = Field(max_length=500)
    trace: int = Field(0, ge=0, le=2**62, description="A turn of the conversation. 0 is the chat's current one.")


@frozen
class Findings:
    counts: dict[Change, int]
    before: Spend
    after: Spend
    spent: Spend
    left_out: int
    stopped: Phrase
    broken_pins: tuple[int, ...]
    warnings: tuple[Phrase, ...]


@frozen
class RehearsalState:
    state: Literal["none", "running", "done", "failed"]
    done: int = 0
    total: int = 0
    problem: Phrase = NO_PROBLEM
    findings: Findings | None = None


@frozen
class SideBySide:
    turn: Comparison
    before_html: str
    after_html: str
    happened_html: str
    reasons: dict[str, Phrase]
    """Of `before`, `after` and `happened`, in the reader's language."""


@router.get("")
async def read_rehearsal(ctx: Owner) -> RehearsalState:
    """The caller's latest, which is kept in memory until nobody has asked for it in an hour."""
    if (own := ctx.host.rehearsals.get(_key(ctx))) is None:
        return RehearsalState("none")
    if own.report:
        return RehearsalState("done", own.done, own.total, findings=_findings(own.report))
    problem = ctx.space.secrets.scrub(own.problem)
    return RehearsalState("failed" if problem else "running", own.done, own.total, Phrase(problem))


@router.get("/config")
async def read_candidate_config(ctx: Owner) -> CandidateConfig:
    """config.yaml with its secrets hidden, to edit into a candidate."""
    shown = await asyncio.to_thread(lambda: mask(read_text(ctx.space.settings.path), ctx.space.secrets).text)
    return CandidateConfig.model_construct(text=shown, version=hash_secret(shown))


@router.post("/estimate")
@unaudited
async def estimate_rehearsal(ctx: Owner, proposal: Proposal) -> Estimate:
    """Checks the candidate. It calls no model and copies nothing."""
    plan = await asyncio.to_thread(_plan, ctx, proposal)
    if proposal.documents:
        # They are not uploaded yet, and any folder tells the estimate that there will be two replays.
        plan = replace(plan, documents=ctx.space.folder)
    return await (await ctx.host.rehearser(ctx.space.name)).estimate(plan)


@router.post("", status_code=202)
async def start_rehearsal(
    ctx: Owner,
    proposal: Annotated[str, Form(description="What `estimate` takes, as JSON.", examples=["{}"])],
    documents: Annotated[list[UploadFile] | None, File(description="Candidate documents.")] = None,
) -> None:
    """It goes on in the background, in place of the caller's last one."""
    try:
        asked = Proposal.model_validate_json(proposal)
    except ValidationError:
        raise HTTPException(422, "proposal: write it as the JSON that /api/rehearsal/estimate takes.") from None
    plan, rehearser = await asyncio.to_thread(_plan, ctx, asked), await ctx.host.rehearser(ctx.space.name)
    files = [(each.filename or "", await each.read()) for each in documents or ()]
    if (last := ctx.host.rehearsals.get(_key(ctx))) and last.running:
        raise HTTPException(409, "A rehearsal is running. Wait for it, or stop it.")
    changed = partial(ctx.space.store.signals.notify_local, [(PROGRESS, "")])
    ctx.host.rehearsals.put(
        _key(ctx), Rehearsal(partial(_run, rehearser, plan, files), changed), ctx.space.store.signals
    )
    note = Phrase(
        "{hours} hours, at most {most} tokens" if asked.hours else "the pins, at most {most} tokens",
        context="audit log",
    )
    ctx.note(note.filled(hours=asked.hours, most=asked.max_tokens))


@router.delete("", status_code=204)
async def discard_rehearsal(ctx: Owner) -> None:
    """Stops it if it is running."""
    ctx.host.rehearsals.drop(_key(ctx))


@router.get("/turns")
async def list_rehearsed_turns(
    ctx: Owner, change: Change | None = None, cursor: Cursor = None, limit: Limit = 20
) -> Page[SideBySide]:
    """In the order they were replayed. With no `change`, those that the candidate itself alters or that break a pin."""
    own = ctx.host.rehearsals.get(_key(ctx))
    every = enumerate(own.report.comparisons if own and own.report else (), 1)
    wanted = ((place, each) for place, each in every if (each.change == change if change else each.needs_reading))
    found = [(place, each) for place, each in wanted if place > (cursor or 0)]
    items = await asyncio.to_thread(lambda: [_side_by_side(each) for _, each in found[:limit]])
    return Page(items=items, next=found[limit - 1][0] if len(found) > limit else None)


@router.get("/pins")
async def list_pins(ctx: Owner) -> list[Pin]:
    """Oldest first."""
    return await ctx.space.store.read(pins.every)


@router.post("/pins", status_code=201)
async def pin_conversation(ctx: Owner, new: NewPin) -> Pin:
    """Keeps its answers as a regression case."""

    def pin(db: Db) -> Pin:
        said = [each for each in messages.of_trace(db, new.trace) if each.chat == new.chat]
        if new.trace and not said:
            raise HTTPException(404, "That turn is no longer in that chat.")
        return pins.add(db, new.chat.strip(), ctx.now, said[0].conversation if said else None)

    ctx.note(new.chat)
    return await ctx.space.store.write(pin)


@router.delete("/pins/{pin}", status_code=204)
async def remove_pin(ctx: Owner, pin: Number) -> None:
    """The conversation itself stays."""
    await ctx.space.store.write(pins.remove, pin)


def _key(ctx: RequestContext) -> Key:
    return ctx.caller.account.name, ctx.space.name


def _plan(ctx: RequestContext, proposal: Proposal) -> RehearsalPlan:
    """Blocks."""
    stored, secrets, text = read_text(ctx.space.settings.path), ctx.space.secrets, None
    if proposal.config:
        masked = mask(stored, secrets)
        # Its markers are numbered, and would stand for other secrets now.
        if hash_secret(masked.text) != proposal.config.version:
            raise HTTPException(409, "config.yaml has changed since you opened it. Copy your edits, and reload.")
        text = unmask(proposal.config.text, masked, secrets)
    if proposal.rule is not None:
        if not ctx.space.hooks.candidate_rule:
            raise Problem("Rules need the rules plugin, which is not running.", next_step="See `yizhan plugin list`.")
        text = ctx.space.hooks.candidate_rule[0](stored if text is None else text, proposal.rule)
    since = max(0.0, ctx.now - 3600 * proposal.hours) if proposal.hours else None
    return RehearsalPlan(since, text, max_tokens=proposal.max_tokens)


async def _run(
    rehearser: Rehearser, plan: RehearsalPlan, files: list[tuple[str, bytes]], progress: Progress
) -> RehearsalReport:
    if not files:
        return await rehearser.run(plan, progress)
    with tempfile.TemporaryDirectory(prefix="yizhan-candidates-") as folder:
        await asyncio.to_thread(_write, Path(folder), files)
        return await rehearser.run(replace(plan, documents=Path(folder)), progress)


def _write(folder: Path, files: list[tuple[str, bytes]]) -> None:
    for name, data in files:
        path = folder.joinpath(*(part for part in name.replace("\\", "/").split("/") if part != ".."))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                file.write(data)
        except (OSError, ValueError):
            raise Problem(
                "The file {name!r} could not be kept.",
                next_step="Give each file a plain name of its own, and check the free space.",
                name=name[:80],
            ) from None


def _side_by_side(turn: Comparison) -> SideBySide:
    answers = {"before": turn.before, "after": turn.after, "happened": turn.happened}
    before, after, happened = (to_html(each.text) for each in answers.values())
    return SideBySide(turn, before, after, happened, {side: Phrase(each.reason) for side, each in answers.items()})


def _findings(report: RehearsalReport) -> Findings:
    counts = Counter(each.change for each in report.comparisons)
    spend = (report.before, report.after, report.spent)
    warnings = tuple(map(Phrase, report.warnings))
    return Findings(dict(counts), *spend, report.left_out, Phrase(report.stopped), report.broken_pins, warnings)
