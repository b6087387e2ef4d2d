"""The operator's sign-in to a server in `mcpServers`."""

import asyncio
import sys
from contextlib import suppress

import aiohttp
from mcp.client.oauth import OAuthError, PreRegistrationRequiredError
from yarl import URL

from yizhan.cli.common import input_lines, printable
from yizhan.core.json import Json
from yizhan.core.proxy import is_this_machine
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.mcp.config import McpServerEntries
from yizhan.plugins.mcp.connection import McpConnection
from yizhan.plugins.mcp.oauth import OpenUrl, SignIn, SignInNeeded
from yizhan.plugins.mcp.service import remember_listing

PASTE = (
    "If your browser is on another machine, it will end on a page that cannot be loaded. "
    "Paste that page's address here."
)


async def login(space: Context, name: str, open_url: OpenUrl | None = None) -> int:
    """Returns how many tools the server then offers."""
    sign_in, offered = sign_in_for(space, name), list[Json]()

    async def on_listed(listed: list[Json]) -> None:
        offered[:] = listed
        await remember_listing(space.store, name, sign_in.settings, listed)

    link = McpConnection(space, name, sign_in.settings, on_listed)
    try:
        # Its refusal says where to sign in, and for which scopes.
        with suppress(SignInNeeded):
            await asyncio.wait_for(link.live(), sign_in.settings.timeout)
        await sign_in.run(open_url)
        await asyncio.wait_for(link.live(), sign_in.settings.timeout)
    except PreRegistrationRequiredError:
        raise Problem(
            "{name} takes only clients that were registered beforehand.",
            next_step="Register one with the redirect address http://localhost:8976/callback, and add `oauth: "
            "{{clientId: ..., clientSecret: ..., callbackPort: 8976}}` to its entry.",
            name=name,
        ) from None
    except OAuthError as error:
        raise Problem(
            "The sign-in to {name} failed: {reason}.",
            next_step="Try again.",
            name=name,
            reason=printable(str(error)),
        ) from None
    except TimeoutError:
        raise Problem("The MCP server {name} did not answer.", next_step="Check its `url`.", name=name) from None
    finally:
        await link.close()
    return len(offered)


async def login_at_terminal(space: Context, name: str) -> int:
    if sign_in_for(space, name).settings.oauth.grant == "authorization_code":
        print(PASTE, file=sys.stderr)
    pasting = asyncio.create_task(_follow_pasted(space))
    try:
        return await login(space, name)
    finally:
        pasting.cancel()


def sign_in_for(space: Context, name: str) -> SignIn:
    remote = {each: entry for each, entry in space.settings().section(McpServerEntries).root.items() if entry.url}
    if name not in remote:
        known = (
            Phrase("Use one of: {remote}.", remote=", ".join(remote))
            if remote
            else Phrase("Add it to config.yaml first.")
        )
        raise Problem(Phrase("`mcpServers` has no server named {name!r} with a `url`.", name=name), next_step=known)
    return SignIn(space, remote[name])


async def _follow_pasted(space: Context) -> None:
    """Does what a browser on this machine would have done."""
    async for line in input_lines():
        with suppress(ValueError, aiohttp.ClientError):
            if is_this_machine((url := URL(line.strip())).host or ""):
                async with space.http.get(url, allow_redirects=False, raise_for_status=True):
                    return
        print("That is not the address. It begins with http://127.0.0.1 or http://localhost.", file=sys.stderr)
