"""Claiming, assigning and passing on in the Inbox, and the Helpdesk page that sets up teams and the ticket system."""

import asyncio
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, Field

from yizhan.approvals import service as approval_service
from yizhan.approvals import tables as approvals
from yizhan.approvals.tables import Approval
from yizhan.config.loading import parse_yaml, read_text
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.readers import Person
from yizhan.identity.directory import members_of
from yizhan.plugin import Db, Owner, Phrase, Problem, Staff
from yizhan.plugins.handoff import assignment, repository, routing, tickets
from yizhan.plugins.handoff.config import HandoffSettings, TicketSettings
from yizhan.plugins.handoff.repository import HandoffRequest
from yizhan.web import config_edits
from yizhan.web.checks import REACHES_OUTSIDE, Checked
from yizhan.web.paging import Number
from yizhan.web.request_context import RequestContext
from yizhan.web.target_person import caller_in
from yizhan.web.trimmed import ConfigKeys, Trimmed

router = APIRouter(tags=["helpdesk"])


class NewAssignee(BaseModel):
    to: Trimmed = Field(max_length=300, description="The identity or name of one of its team, `me` or `nobody`.")


class NewTeam(BaseModel):
    team: Trimmed = Field(max_length=300)


class NewHelpdesk(BaseModel):
    keys: ConfigKeys = Field(description="All of the config's `handoff`. Groups that it names are made.")


class TrialQuestion(NewHelpdesk):
    question: str = Field("", max_length=2000)


class NewWebhook(BaseModel):
    keys: ConfigKeys | None = Field(description="`tickets.webhook`. Null removes it. No `secret` keeps the saved one.")


@frozen
class HelpdeskSetup:
    keys: Json
    webhook: Json | None
    """Without its secret."""
    members: dict[str, int]
    """How many accounts each of `people.groups` has."""


@frozen
class TrialRouting:
    team: str
    back: float | None
    """The start of its next shift, if it is not at work now."""
    due: float | None


@router.get("/api/inbox/{item}/assignees")
async def list_assignees(ctx: Staff, item: Number) -> dict[str, str]:
    """The names of those whom a question can be assigned to, by identity."""
    settings = ctx.space.settings()
    people = await ctx.space.store.read(lambda db: assignment.candidates(db, settings, _theirs(db, ctx, item)[0]))
    return {each.identity: each.name for each in people}


@router.post("/api/inbox/{item}/claim", status_code=204)
async def claim_question(ctx: Staff, item: Number) -> None:
    """Take a question that nobody has."""
    await ctx.space.store.write(lambda db: assignment.claim(db, ctx.space.settings(), *_theirs(db, ctx, item), ctx.now))


@router.post("/api/inbox/{item}/assign", status_code=204)
async def assign_question(ctx: Staff, item: Number, new: NewAssignee) -> None:
    """Give a question to one of its team, whoever has it."""
    settings = ctx.space.settings()
    await ctx.space.store.write(lambda db: assignment.assign(db, settings, *_theirs(db, ctx, item), new.to, ctx.now))
    ctx.note(Phrase("given to {who}", context="audit log", who=new.to))


@router.post("/api/inbox/{item}/pass", status_code=204)
async def pass_question(ctx: Staff, item: Number, new: NewTeam) -> None:
    """Give a question to another team. Its old team can then no longer read it."""
    settings = ctx.space.settings()
    await ctx.space.store.write(lambda db: assignment.pass_on(db, settings, *_theirs(db, ctx, item), new.team, ctx.now))
    ctx.note(Phrase("given to {who}", context="audit log", who=new.team))


@router.get("/api/helpdesk")
async def get_helpdesk(ctx: Owner) -> HelpdeskSetup:
    """The teams, their targets and hours, and the ticket system."""
    config, settings = ctx.space.settings, ctx.space.settings()
    webhook = None
    if saved := settings.section(TicketSettings).webhook:
        # As it is written, since a variable in the address may hold a token.
        document = await asyncio.to_thread(lambda: parse_yaml(read_text(config.path), config.path.name))
        written = ((document or {}).get("tickets") or {}).get("webhook") or {}
        webhook = {"url": str(written.get("url", "")), "teams": list(saved.teams)}
    groups = settings.people.groups
    members = await ctx.space.store.read(lambda db: {name: len(members_of(db, settings, name)) for name in groups})
    return HelpdeskSetup(
        settings.section(HandoffSettings).model_dump(mode="json", exclude_unset=True), webhook, members
    )


@router.put("/api/helpdesk", status_code=204)
async def save_helpdesk(ctx: Owner, new: NewHelpdesk) -> None:
    """Questions that are already open keep their team and their due time."""
    await config_edits.edit(ctx, _helpdesk_change(new.keys), "keys")


@router.post("/api/helpdesk/test", openapi_extra=REACHES_OUTSIDE)
async def try_helpdesk(ctx: Owner, new: TrialQuestion) -> TrialRouting:
    """Where this question would go now, and when it would be due. Nothing is saved, and nobody is told."""
    settings, now = await config_edits.trial(ctx, _helpdesk_change(new.keys), "keys"), ctx.now
    if not (team := await routing.team_for(ctx.space.index, settings.section(HandoffSettings), new.question)):
        raise Problem("No team would take it.", next_step="Name the default team.")
    back = repository.hours_of(settings, team).after(now)
    due = repository.due_time(settings, team, HandoffRequest("question", new.question, settings.language), now)
    return TrialRouting(team, back if back > now else None, due)


@router.put("/api/helpdesk/webhook", status_code=204)
async def save_ticket_webhook(ctx: Owner, new: NewWebhook) -> None:
    """It is told of what happens from now on."""
    await config_edits.edit(ctx, _webhook_change(new.keys), "keys")


@router.post("/api/helpdesk/webhook/test", openapi_extra=REACHES_OUTSIDE)
async def try_ticket_webhook(ctx: Owner, new: NewWebhook) -> Checked:
    """Send a signed `test` event to an address that is not saved."""
    webhook = (await config_edits.trial(ctx, _webhook_change(new.keys), "keys")).section(TicketSettings).webhook
    if webhook is None:
        raise Problem("There is nothing to test.", next_step="Give an address, a secret and teams.")
    try:
        status = await tickets.deliver(ctx.space, webhook, tickets.envelope(ctx.space, uuid4().hex, "test", ctx.now))
    except tickets.Unavailable as error:
        raise Problem(Phrase(str(error)), next_step="Check the address, and that it is running.") from None
    return Checked(f"HTTP {status}")


def _theirs(db: Db, ctx: RequestContext, item: int) -> tuple[Approval, Person]:
    person, handoff = caller_in(db, ctx), approvals.get(db, item)
    if handoff is None or handoff.kind != repository.KIND or not approval_service.may_decide(person, handoff):
        raise HTTPException(404, "No such question is waiting for you. Reload the list.")
    return handoff, person


def _helpdesk_change(keys: Json) -> Callable[[Any], None]:
    teams = keys["teams"] if isinstance(keys.get("teams"), dict) else {}
    above = (each.get("escalate_to") for each in (keys, *teams.values()) if isinstance(each, dict))
    groups = [name for name in (keys.get("to"), *teams, *above) if name and isinstance(name, str)]

    def change(document: Any) -> None:
        config_edits.check_literal([str(keys)])
        config_edits.put_section(document, "handoff", keys, secret="", sent_to="")
        config_edits.add_groups(document, groups)

    return change


def _webhook_change(keys: Json | None) -> Callable[[Any], None]:
    return lambda document: config_edits.put_section(document, "tickets.webhook", keys, secret="secret", sent_to="url")
