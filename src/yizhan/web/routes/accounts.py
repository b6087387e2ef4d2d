"""Everyone's accounts and tokens, and the audit log."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.identity.tables import accounts, audit
from yizhan.identity.tables.accounts import Credential, Role
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web import access
from yizhan.web.audit_log import ShownChange, shown
from yizhan.web.paging import Cursor, Limit, Number, Page, TextCursor, page_of
from yizhan.web.request_context import Owner
from yizhan.web.trimmed import Trimmed

router = APIRouter(prefix="/api", tags=["accounts"])

PAGE = ConsolePage(
    "accounts",
    title=Phrase("Accounts"),
    role="owner",
    group="people",
    order=30,
    topics=(accounts.TOPIC, audit.TOPIC),
)
ROLES = {
    "member": Phrase("member", context="audit log"),
    "staff": Phrase("staff", context="audit log"),
    "owner": Phrase("owner", context="audit log"),
}


class NewRole(BaseModel):
    role: Role


class NewAccount(BaseModel):
    name: Trimmed = Field(max_length=100, examples=["ada"])
    role: Role = "member"


@frozen
class ListedAccount:
    name: str
    role: Role
    has_password: bool
    created: float


@frozen
class SignInLink:
    url: str


@router.get("/accounts")
async def list_accounts(ctx: Owner, cursor: TextCursor = "", limit: Limit = 50) -> Page[ListedAccount]:
    """By name."""
    found = await ctx.host.main.store.read(accounts.page, cursor, limit + 1)
    listed = [ListedAccount(each.name, each.role, each.password is not None, each.created) for each in found]
    return page_of(listed, limit, lambda account: account.name)


@router.post("/accounts", status_code=201)
async def add_account(ctx: Owner, new: NewAccount) -> SignInLink:
    """Add an account, and get the one-time link with which its holder signs in."""
    await ctx.host.main.store.write(access.add, new.name, new.role, ctx.now)
    ctx.note(Phrase("{name} as {role:phrase}", context="audit log", name=new.name, role=ROLES[new.role]))
    return await make_link(ctx, new.name)


@router.patch("/accounts/{name}", status_code=204)
async def change_role(ctx: Owner, name: str, change: NewRole) -> None:
    """It takes effect at once. The last owner stays an owner."""
    await ctx.host.main.store.write(access.set_role, name, change.role)
    ctx.note(Phrase("to {role:phrase}", context="audit log", role=ROLES[change.role]))


@router.delete("/accounts/{name}", status_code=204)
async def remove_account(ctx: Owner, name: str) -> None:
    """End its sessions and tokens. Its chats are kept, and its name cannot be used again."""
    await ctx.host.main.store.write(access.remove, name)


@router.post("/accounts/{name}/link", status_code=201)
async def make_link(ctx: Owner, name: str) -> SignInLink:
    """A one-time link, as for a forgotten password. It lasts a day."""
    code = await ctx.host.main.store.write(access.issue, name, "link", ctx.now)
    return SignInLink(access.link_to(ctx.host.url, code))


@router.get("/tokens")
async def list_tokens(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[Credential]:
    """Everyone's API tokens, newest first."""
    found = await ctx.host.main.store.read(accounts.tokens, None, cursor, limit + 1)
    return page_of(found, limit, lambda token: token.id)


@router.delete("/tokens/{token}", status_code=204)
async def revoke_token(ctx: Owner, token: Number) -> None:
    """Revoke anyone's token."""
    await ctx.host.main.store.write(access.revoke_token, token)


@router.get("/audit")
async def list_changes(ctx: Owner, cursor: Cursor = None, limit: Limit = 50) -> Page[ShownChange]:
    """The audit log, newest first."""
    found = await ctx.host.main.store.read(audit.latest, cursor, limit + 1)
    return page_of([shown(each) for each in found], limit, lambda change: change.id)
