"""`yizhan account`."""

import sys
from collections.abc import Callable
from enum import StrEnum
from typing import Annotated, TypeVar

import typer

from yizhan.app.web import ADDRESS_NOTE
from yizhan.cli.common import HomeOption, JsonOption, print_json, print_text, with_space
from yizhan.config.settings import TERMINAL_CHAT
from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.identity.tables import accounts, audit
from yizhan.plugin_system.context import Context
from yizhan.web import access
from yizhan.web.listener import address_of
from yizhan.web.passwords import Passwords

T = TypeVar("T")

app = typer.Typer(help="Manage who may sign in to the console and the API.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The account's name.")]


class Role(StrEnum):
    OWNER = "owner"
    STAFF = "staff"
    MEMBER = "member"


@app.command()
def add(
    name: Name, role: Annotated[Role, typer.Option(help="What it may do.")] = Role.MEMBER, home: HomeOption = None
) -> None:
    """Add an account, and print the one-time link with which its holder signs in."""

    async def work(space: Context) -> None:
        given: accounts.Role = role.value
        await _change(space, "add_account", f"{name} as {given}", lambda db, now: access.add(db, name, given, now))
        await _print_link(space, name)

    with_space(home, None, work)


@app.command("list")
def list_accounts(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """List the accounts and their tokens."""
    found = with_space(home, None, lambda space: space.store.read(_with_tokens))
    for account, tokens in found:
        if as_json:
            listed = [{"id": each.id, "label": each.label} for each in tokens]
            print_json({"name": account.name, "role": account.role, "tokens": listed})
            continue
        print_text(f"{account.name:<24} {account.role:<7} {'' if account.password else 'no password'}".rstrip())
        for each in tokens:
            print_text(f"  token {each.id}: {each.label}")
    if not found and not as_json:
        print_text("There are no accounts. `yizhan account link` makes the first owner.")


@app.command()
def remove(name: Name, home: HomeOption = None) -> None:
    """Remove an account, with its sessions and tokens. Its chats are kept."""
    with_space(home, None, lambda space: _change(space, "remove_account", name, lambda db, _: access.remove(db, name)))
    print_text(f"Removed {name}.")


@app.command()
def password(name: Name, home: HomeOption = None) -> None:
    """Set a password, typed twice or read from standard input."""
    if sys.stdin.isatty():
        typed = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        typed = sys.stdin.readline().rstrip("\r\n")

    async def work(space: Context) -> None:
        hashed = await Passwords().hash(typed)
        await _change(space, "change_password", name, lambda db, _: access.set_password(db, name, hashed))

    with_space(home, None, work)
    print_text(f"Set the password of {name}, and signed it out everywhere.")


@app.command()
def token(
    name: Name,
    label: Annotated[str, typer.Option(help="What the token is for.")] = "command line",
    revoke: Annotated[int | None, typer.Option(help="Revoke this token instead.", min=1, max=2**62)] = None,
    home: HomeOption = None,
) -> None:
    """Print a new API token, which has its account's role."""

    async def work(space: Context) -> str:
        if revoke is None:
            return await _change(space, "make_token", name, lambda db, now: access.issue(db, name, "token", now, label))
        await _change(space, "revoke_token", f"{name} {revoke}", lambda db, _: access.revoke_token(db, revoke, name))
        return f"Revoked token {revoke}."

    print_text(with_space(home, None, work))


@app.command()
def link(
    name: Annotated[str | None, typer.Argument(help="The account's name.", show_default="the first owner")] = None,
    home: HomeOption = None,
) -> None:
    """Print a one-time sign-in link, which lasts a day."""

    async def work(space: Context) -> None:
        await _print_link(space, name or await space.store.write(access.first_owner, space.clock.now()))

    with_space(home, None, work)


def _with_tokens(db: Db) -> list[tuple[accounts.Account, list[accounts.Credential]]]:
    return [(account, accounts.tokens(db, account.name)) for account in accounts.page(db)]


async def _change(space: Context, action: str, target: str, change: Callable[[Db, float], T]) -> T:
    def audited(db: Db, now: float) -> T:
        audit.add(db, TERMINAL_CHAT, action, target, now)
        return change(db, now)

    return await space.store.write(audited, space.clock.now())


async def _print_link(space: Context, name: str) -> None:
    web = space.settings().web
    listening = address_of(web.host, web.port) if web.port else await space.store.read(key_value.get, *ADDRESS_NOTE)
    site = web.public_url or listening
    if site is None:
        raise Problem(
            "With `web.port: 0` there is no address yet.",
            next_step=f"Start Yizhan, then run `yizhan account link {name}`.",
        )
    code = await _change(space, "make_link", name, lambda db, now: access.issue(db, name, "link", now))
    print_text(access.link_to(site, code))
