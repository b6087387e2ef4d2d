"""Signing in and out, and what the console needs to know of whoever is there."""

from dataclasses import dataclass
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import BaseModel, Field

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.db.connection import Db
from yizhan.identity.directory import person_of
from yizhan.identity.tables import accounts, audit, people
from yizhan.identity.tables.accounts import Account, Role
from yizhan.web import access, totp
from yizhan.web.guard import COOKIE, csrf_token, identify
from yizhan.web.host import Host
from yizhan.web.own_zone import set_zone
from yizhan.web.pages import PageFiles
from yizhan.web.request_context import Anyone, Member, unaudited
from yizhan.web.throttle import throttled
from yizhan.web.trimmed import Trimmed

BY_LINK, BY_PASSWORD = "link", "password"

router = APIRouter(prefix="/api/session", tags=["session"])


class Login(BaseModel):
    name: Trimmed = Field(max_length=100)
    password: str = Field(max_length=1000)
    code: Trimmed = Field(default="", max_length=100, description="From the authenticator app, if the account has one.")


class Link(BaseModel):
    code: Trimmed = Field(max_length=100)
    switch: bool = Field(default=False, description="Use it even if another account is signed in.")


class BrowserZone(BaseModel):
    zone: Trimmed = Field(max_length=100, examples=["Europe/Berlin"])


@dataclass(frozen=True)
class PageEntry(PageFiles):
    name: str
    title: Phrase
    group: str
    by_person: bool


@frozen
class Session:
    name: str
    role: Role
    has_password: bool
    has_totp: bool
    by_link: bool
    csrf: str
    timezone: str
    """The server's."""
    zone: str
    """The account's time zone."""
    spaces: list[str]
    pages: list[PageEntry]
    plugins: list[str]
    """Those that are running."""


@router.get("")
async def current_session(site: Anyone, request: Request) -> Session | None:
    """Who is signed in, and their pages; null if nobody is."""
    caller, settings = await identify(site.host, request), site.host.main.settings()
    if caller is None:
        return None
    theirs = [page for page in site.pages if caller.ranks_as(page.role)]
    files, person = request.app.state.page_files, await site.host.main.store.read(person_of, settings, caller.identity)
    return Session(
        name=caller.account.name,
        role=caller.account.role,
        has_password=caller.account.password is not None,
        has_totp=caller.account.totp is not None,
        by_link=came_by_link(caller),
        csrf=csrf_token(request.cookies.get(COOKIE, "")),
        timezone=settings.timezone,
        zone=person.timezone.key,
        spaces=settings.spaces if caller.ranks_as("staff") else [site.host.main.name],
        pages=[
            PageEntry(
                **vars(files[page.name]),
                name=page.name,
                title=page.title,
                group=page.group,
                by_person=page.by_person,
            )
            for page in theirs
        ],
        plugins=list(site.host.main.running),
    )


@router.post("", status_code=204)
async def sign_in(site: Anyone, login: Login, request: Request, response: Response) -> None:
    """Sign in with a password. Answers 428 if it is right, and a code is needed too."""
    main, name, address = site.host.main, login.name.strip().lower(), address_of(request)
    account, now = await main.store.read(accounts.get, name), main.clock.now()
    wrong = HTTPException(401, "That name and password do not match.")
    password = partial(site.passwords.check, account.password if account else None, login.password)
    right = await throttled(main.store, password, name, address, now)
    if account is None:
        raise wrong
    if right and account.totp:
        if not login.code:
            raise HTTPException(428, "Give the code from your authenticator app too.")
        code = partial(main.store.write, totp.use_code, name, login.code, now)
        if not await throttled(main.store, code, name, address, now):
            await main.store.write(audit.add, access.identity_of(name), "wrong_code", address, now)
            raise HTTPException(428, "That code is wrong, or has been used. Wait for the next one.")
    if not (secret := await main.store.write(_admit, account, right, address, now)):
        raise wrong
    set_cookie(site.host, request, response, secret)


@router.post("/link", status_code=204)
async def sign_in_by_link(site: Anyone, link: Link, request: Request, response: Response) -> None:
    """Sign in with the code of a one-time link. Answers 409, and keeps the link, if another account is signed in."""
    main, present = site.host.main, None if link.switch else await identify(site.host, request)
    secret = await main.store.write(_redeem, link.code, present, address_of(request), main.clock.now())
    set_cookie(site.host, request, response, secret)


@router.delete("", status_code=204)
async def sign_out(ctx: Member, response: Response) -> None:
    """End this browser's session."""
    await ctx.host.main.store.write(accounts.revoke, ctx.caller.credential.id, "session")
    response.delete_cookie(COOKIE)


@router.put("/timezone", status_code=204)
@unaudited
async def report_browser_zone(ctx: Member, browser: BrowserZone) -> None:
    """The account's time zone, unless its holder has chosen one."""
    known = await ctx.host.main.store.read(people.linked, ctx.caller.identity)
    if not any(each.identity == ctx.caller.identity and each.browser_zone == browser.zone for each in known):
        await set_zone(ctx, "browser_zone", browser.zone)


def came_by_link(caller: access.Caller) -> bool:
    return (caller.credential.kind, caller.credential.label) == ("session", BY_LINK)


def address_of(request: Request) -> str:
    return request.client.host if request.client else ""


def set_cookie(host: Host, request: Request, response: Response, secret: str) -> None:
    secure = request.headers.get("origin", host.url).startswith("https:")
    response.set_cookie(COOKIE, secret, access.LIFETIMES["session"], httponly=True, samesite="lax", secure=secure)


def _admit(db: Db, account: Account, right: bool, address: str, now: float) -> str | None:
    # The password may have been changed while it was being checked.
    latest = accounts.get(db, account.name)
    right = right and latest is not None and (latest.password, latest.totp) == (account.password, account.totp)
    audit.add(db, access.identity_of(account.name), "sign_in" if right else "wrong_password", address, now)
    return access.issue(db, account.name, "session", now, BY_PASSWORD) if right else None


def _redeem(db: Db, code: str, present: access.Caller | None, address: str, now: float) -> str:
    caller = access.caller_of(db, code, "link", now)
    if caller and present and caller.identity != present.identity:
        names = {"present": present.account.name, "other": caller.account.name}
        raise HTTPException(
            409, Phrase("You are signed in as {present}, and this link is for {other}.").filled(**names)
        )
    if caller is None or not accounts.revoke(db, caller.credential.id, "link"):
        raise HTTPException(401, "That link has been used, or has expired. `yizhan account link` makes another.")
    audit.add(db, caller.identity, "sign_in_by_link", address, now)
    return access.issue(db, caller.account.name, "session", now, BY_LINK)
