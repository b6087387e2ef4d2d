"""The trip to a provider and back, and setting it up."""

import asyncio
import logging
import secrets
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from yizhan.channels.wire import same_secret
from yizhan.config.editing import set_keys
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.identity.tables import audit
from yizhan.plugin import Db, Member, Owner, Problem
from yizhan.plugins.sign_on import service
from yizhan.plugins.sign_on.platforms import PLATFORMS
from yizhan.plugins.sign_on.provider import Attempt, Provider, Refused
from yizhan.plugins.sign_on.providers import OIDC, provider_named, provider_names
from yizhan.web import access, config_edits, sessions
from yizhan.web.checks import REACHES_OUTSIDE, Checked
from yizhan.web.guard import identify
from yizhan.web.host import Host
from yizhan.web.request_context import Anyone
from yizhan.web.trimmed import ConfigKeys

COOKIE, CONNECTING = "yizhan_sign_on", "connect."
TRIP_SECONDS = 600

Name = Annotated[str, Path(max_length=100)]

router = APIRouter(tags=["sign-on"])
log = logging.getLogger(__name__)


@frozen
class Offered:
    name: str
    type: str
    title: str


@frozen
class Trip:
    address: str


@frozen
class SignOnSetup:
    oidc: Json | None
    """Without its secret."""
    site: str
    channels: list[Offered]
    """Those that could be used."""
    sign_on_with: list[str]


class NewOidc(BaseModel):
    oidc: ConfigKeys | None = Field(
        description="The keys of `web.oidc`; null turns it off. No `client_secret` keeps the saved one."
    )


class NewPlatforms(BaseModel):
    sign_on_with: list[str] = Field(max_length=50)


@router.get("/auth/providers")
async def list_providers(site: Anyone) -> list[Offered]:
    """For the sign-in page."""
    settings = site.host.main.settings()
    oidc = [Offered(OIDC, OIDC, settings.web.oidc.title)] if settings.web.oidc else []
    return oidc + [each for each in _platform_channels(site.host) if each.name in settings.web.sign_on_with]


@router.get("/auth/{name}/login", include_in_schema=False)
async def begin_sign_on(site: Anyone, name: Name, request: Request) -> Response:
    await _need_provider(site.host, name)
    response = RedirectResponse("/", 303)
    try:
        response.headers["Location"] = await _begin(site.host, name, request, response, "")
    except Problem as problem:
        return _refusal(site.host, name, problem)
    return response


@router.post("/api/me/sign-on/{name}", openapi_extra=REACHES_OUTSIDE)
async def connect_provider(ctx: Member, name: Name, request: Request, response: Response) -> Trip:
    """Where to go so that this provider opens the caller's account from then on. Not for API tokens."""
    if ctx.caller.credential.kind != "session":
        raise HTTPException(403, "An API token cannot do this. Sign in first.")
    return Trip(await _begin(ctx.host, name, request, response, CONNECTING))


@router.get("/auth/{name}/callback", include_in_schema=False)
async def finish_sign_on(site: Anyone, name: Name, request: Request) -> Response:
    await _need_provider(site.host, name)
    try:
        response = await _finish(site.host, name, request)
    except Problem as problem:
        response = _refusal(site.host, name, problem)
    response.delete_cookie(COOKIE, f"/auth/{name}/")
    return response


@router.get("/api/sign-on")
async def read_sign_on(ctx: Owner, request: Request) -> SignOnSetup:
    """What is set up."""
    web = ctx.space.settings().web
    oidc = web.oidc.model_dump(mode="json", exclude={"client_secret"}) if web.oidc else None
    return SignOnSetup(oidc, _site(ctx.host, request), _platform_channels(ctx.host), list(web.sign_on_with))


@router.post("/api/sign-on/oidc/test", openapi_extra=REACHES_OUTSIDE)
async def try_oidc(ctx: Owner, new: NewOidc) -> Checked:
    """Try a provider that is not saved."""
    settings = await config_edits.trial(ctx, lambda document: _put_oidc(document, new.oidc), "oidc")
    provider = await asyncio.to_thread(provider_named, OIDC, settings, ctx.host.main)
    return Checked(await provider.check())


@router.put("/api/sign-on/oidc", status_code=204)
async def save_oidc(ctx: Owner, new: NewOidc) -> None:
    """Sessions that it began last until they expire."""
    await config_edits.edit(ctx, lambda document: _put_oidc(document, new.oidc), "oidc")


@router.put("/api/sign-on/platforms", status_code=204, openapi_extra=REACHES_OUTSIDE)
async def save_platforms(ctx: Owner, new: NewPlatforms) -> None:
    """Each is tried first."""

    def change(document: Any) -> None:
        set_keys(document, {"web.sign_on_with": new.sign_on_with})

    settings = await config_edits.trial(ctx, change)
    for name in new.sign_on_with:
        await provider_named(name, settings, ctx.host.main).check()
    await config_edits.edit(ctx, change)


async def _begin(host: Host, name: str, request: Request, response: Response, purpose: str) -> str:
    attempt = _attempt(host, name, request, purpose + secrets.token_urlsafe(32))
    secure = attempt.callback.startswith("https:")
    response.set_cookie(COOKIE, attempt.secret, TRIP_SECONDS, path=f"/auth/{name}/", httponly=True, secure=secure)
    return await (await _need_provider(host, name)).address(attempt)


async def _finish(host: Host, name: str, request: Request) -> Response:
    main, query = host.main, request.query_params
    attempt = _attempt(host, name, request, request.cookies.get(COOKIE, ""))
    caller = await identify(host, request) if attempt.secret.startswith(CONNECTING) else None
    if not attempt.secret or not same_secret(query.get("state", ""), attempt.state):
        raise Refused(
            "expired", "It was begun too long ago, in another browser, or at another address than web.public_url."
        )
    if attempt.secret.startswith(CONNECTING) and caller is None:
        raise Refused("expired", "The account that was to be connected has signed out.")
    if "error" in query:
        raise Refused("declined", f"The provider answered {query['error'][:100]!r}.")
    user = await (await _need_provider(host, name)).user(attempt, query)

    def sign_in(db: Db) -> str:
        account, now = service.admit(db, main, name, user, caller.account.name if caller else None), main.clock.now()
        audit.add(db, access.identity_of(account), "sign_on", sessions.address_of(request), now)
        return access.issue(db, account, "session", now, name, seconds=main.settings().web.sign_on_hours * 3600)

    response = RedirectResponse("/#/me" if caller else "/", 303)
    sessions.set_cookie(host, request, response, await main.store.write(sign_in))
    return response


async def _need_provider(host: Host, name: str) -> Provider:
    if name not in provider_names(host.main.settings()):
        raise HTTPException(404, "That way of signing in is not set up.")
    # The first use imports Authlib.
    return await asyncio.to_thread(provider_named, name, host.main.settings(), host.main)


def _refusal(host: Host, name: str, problem: Problem) -> Response:
    log.warning("Signing in with %s failed: %s", name, host.main.secrets.scrub(str(problem)))
    return RedirectResponse(f"/#/refused/{problem.reason if isinstance(problem, Refused) else 'failed'}", 303)


def _attempt(host: Host, name: str, request: Request, secret: str) -> Attempt:
    return Attempt(secret, f"{_site(host, request)}/auth/{name}/callback")


def _site(host: Host, request: Request) -> str:
    """The cookie must come back, so with no public address it is the one that this browser is using."""
    return host.main.settings().web.public_url or str(request.base_url).rstrip("/")


def _platform_channels(host: Host) -> list[Offered]:
    return [Offered(each.id, each.type, "") for each in host.main.settings().channels if each.type in PLATFORMS]


def _put_oidc(document: Any, keys: Json | None) -> None:
    config_edits.put_section(document, "web.oidc", keys, secret="client_secret", sent_to="issuer")
    config_edits.add_groups(document, groups if isinstance(groups := (keys or {}).get("groups"), dict) else ())
