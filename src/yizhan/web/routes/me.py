"""The caller's own time zone, password, second factor and tokens."""

import asyncio
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.identity.tables import accounts, people
from yizhan.identity.tables.accounts import Credential
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web import access, sessions, totp
from yizhan.web.idempotency import CreationKey
from yizhan.web.own_zone import set_zone
from yizhan.web.paging import Cursor, Limit, Number, Page, page_of
from yizhan.web.request_context import Member, RequestContext
from yizhan.web.throttle import throttled
from yizhan.web.trimmed import Trimmed

router = APIRouter(prefix="/api/me", tags=["me"])

PAGE = ConsolePage(
    "me",
    title=Phrase("My account"),
    role="member",
    group="you",
    order=50,
    topics=(accounts.TOPIC,),
)


class ChosenZone(BaseModel):
    zone: str | None = Field(max_length=100, examples=["Europe/Berlin"], description="Null follows the browser.")


class Confirmed(BaseModel):
    current: str = Field(
        default="", max_length=1000, description="The password. Not needed after signing in by a link."
    )


class NewPassword(Confirmed):
    password: str = Field(max_length=1000)


class NewTotp(Confirmed):
    key: Trimmed = Field(pattern=totp.KEY)
    code: Trimmed = Field(max_length=100)


@frozen
class TotpOffer:
    key: str
    qr_code: str
    """A data URL."""


class NewToken(BaseModel):
    label: Trimmed = Field(min_length=1, max_length=80)


@frozen
class Token:
    token: str


@router.get("/timezone")
async def read_own_zone(ctx: Member) -> ChosenZone:
    """The one that was chosen, here or in a chat."""
    linked = await ctx.host.main.store.read(people.linked, ctx.caller.identity)
    return ChosenZone(zone=next((each.timezone for each in linked if each.timezone), None))


@router.put("/timezone", status_code=204)
async def choose_own_zone(ctx: Member, chosen: ChosenZone) -> None:
    """New reminders, and the console's dates, use it."""
    await set_zone(ctx, "timezone", chosen.zone)


@router.put("/password", status_code=204)
async def change_password(ctx: Member, new: NewPassword, request: Request, response: Response) -> None:
    """Set a password, and sign out of every other browser. Not for API tokens."""
    await _confirm_holder(ctx, new.current, request)
    account, store = ctx.caller.account, ctx.host.main.store
    await store.write(access.set_password, account.name, await ctx.passwords.hash(new.password))
    secret = await store.write(access.issue, account.name, "session", ctx.now, sessions.BY_PASSWORD)
    sessions.set_cookie(ctx.host, request, response, secret)


@router.get("/totp/new")
async def offer_totp(ctx: Member) -> TotpOffer:
    """A new key for an authenticator app. It is not in use until it is sent back with a code."""
    key = totp.new_key()
    return TotpOffer(key, await asyncio.to_thread(_qr_code, totp.setup_address(key, ctx.caller.account.name)))


@router.put("/totp", status_code=204)
async def turn_on_totp(ctx: Member, new: NewTotp, request: Request) -> None:
    """From now on, signing in with the password takes a code too. Not for API tokens."""
    await _confirm_holder(ctx, new.current, request)
    if (step := totp.step_of(new.key, new.code, ctx.now)) is None:
        raise Problem("That code is wrong.", next_step="Type the six digits that the app shows now.", field="code")
    await ctx.host.main.store.write(accounts.set_totp, ctx.caller.account.name, new.key, step)


@router.post("/totp/remove", status_code=204)
async def turn_off_totp(ctx: Member, confirmed: Confirmed, request: Request) -> None:
    """Not for API tokens."""
    await _confirm_holder(ctx, confirmed.current, request)
    await ctx.host.main.store.write(accounts.set_totp, ctx.caller.account.name, None, None)


@router.get("/tokens")
async def list_own_tokens(ctx: Member, cursor: Cursor = None, limit: Limit = 50) -> Page[Credential]:
    """Newest first."""
    found = await ctx.host.main.store.read(accounts.tokens, ctx.caller.account.name, cursor, limit + 1)
    return page_of(found, limit, lambda token: token.id)


@router.post("/tokens", status_code=201)
async def make_token(ctx: Member, new: NewToken, key: CreationKey) -> Token:
    """It has its account's role, and is shown only now. Not for API tokens."""
    _need_a_browser(ctx)
    ctx.note(new.label)
    name = ctx.caller.account.name
    return Token(await ctx.host.main.store.write(access.issue_token, name, ctx.now, new.label, key))


@router.delete("/tokens/{token}", status_code=204)
async def revoke_own_token(ctx: Member, token: Number) -> None:
    """It stops working at once."""
    await ctx.host.main.store.write(access.revoke_token, token, ctx.caller.account.name)


async def _confirm_holder(ctx: RequestContext, password: str, request: Request) -> None:
    _need_a_browser(ctx)
    account = ctx.caller.account
    check = partial(ctx.passwords.check, account.password, password)
    if not sessions.came_by_link(ctx.caller) and not await throttled(
        ctx.host.main.store, check, account.name, sessions.address_of(request), ctx.now
    ):
        raise Problem(
            "That is not your current password.", next_step="If it is lost, ask an owner for a link.", field="current"
        )


def _qr_code(address: str) -> str:
    import segno

    return segno.make(address).svg_data_uri(scale=4, light="white")


def _need_a_browser(ctx: RequestContext) -> None:
    """Or a leaked token could outlive its revocation."""
    if ctx.caller.credential.kind != "session":
        raise HTTPException(403, "An API token cannot do this. Sign in, or use `yizhan account`.")
