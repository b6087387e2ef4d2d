"""Signing in to an MCP server. The SDK runs OAuth, and its tokens are kept in the database, which machines share."""

import json
import shlex
from collections.abc import Awaitable, Callable
from functools import cached_property

import httpx2
from mcp.client import oauth
from yarl import URL

from yizhan.core.frozen import frozen
from yizhan.core.proxy import proxy_for
from yizhan.db.tables import key_value
from yizhan.plugin import Context, Db, Phrase, ToolError
from yizhan.plugins.mcp.config import McpServerSettings

NOTES = "mcp oauth"
USER = "operator"
OpenUrl = Callable[[str], Awaitable[object]]


class SignInNeeded(ToolError):
    def __init__(self, name: str) -> None:
        what = Phrase("The MCP server {name} needs a sign-in, or more permissions.", name=name)
        remedy = Phrase("The operator can run `yizhan mcp login {name}`.", name=shlex.quote(name))
        super().__init__(what, next_step=remedy)


@frozen
class _TokenStore:
    space: Context

    async def get(self, key: oauth.StoreKey, /) -> str | None:
        value = await self.space.store.read(self._current, key)
        self._hide(key, value)
        return value

    async def compare_and_set(
        self, key: oauth.StoreKey, expected: str | None, value: str | None, ttl: int | None, /
    ) -> bool:
        def change(db: Db) -> bool:
            if same := self._current(db, key) == expected:
                key_value.put(db, NOTES, str(key), json.dumps([value, ttl and self.space.clock.now() + ttl]))
            return same

        self._hide(key, value)
        return await self.space.store.write(change)

    def _current(self, db: Db, key: oauth.StoreKey) -> str | None:
        value, expires = json.loads(key_value.get(db, NOTES, str(key)) or "[null, null]")
        return None if expires and expires <= self.space.clock.now() else value

    def _hide(self, key: oauth.StoreKey, value: str | None) -> None:
        if key.kind == "tokens" and value and (tokens := oauth.StoredTokens.model_validate_json(value).tokens):
            self.space.secrets.add(tokens.access_token)


@frozen
class SignIn:
    space: Context
    settings: McpServerSettings

    @cached_property
    def auth(self) -> oauth.UserAuth:
        """Adds and refreshes the token. It never asks anybody: it raises AuthorizationRequiredError."""
        app = oauth.OAuthApp(
            "Yizhan",
            store=_TokenStore(self.space),
            server_settings=self._server_settings,
            http_client_factory=lambda: httpx2.AsyncClient(
                transport=httpx2.AsyncHTTPTransport(proxy=proxy_for(URL(self.settings.address)))
            ),
        )
        return app.auth(self.settings.address, user_id=USER)

    async def note_refusal(self, refusal: oauth.AuthorizationRequiredError) -> None:
        """The next sign-in asks for what the server said was missing."""
        if refusal.challenge:
            await self._put("challenge", json.dumps(refusal.challenge.params))

    async def run(self, open_url: OpenUrl | None = None) -> None:
        """Raises OAuthError."""
        if self.settings.oauth.client_id:
            # The client's secret then goes only to the authorization server that was named when the operator signed in.
            await self._put("issuer", "")
            await self._put("issuer", str((await self.auth.discover()).authorization_server.issuer))
        if self.settings.oauth.grant == "client_credentials":
            await self.auth.refresh()
            return
        asked = await self._get("challenge")
        challenge = oauth.Challenge(server_url=self.settings.address, params=json.loads(asked)) if asked else None
        await oauth.authorize_in_browser(self.auth, challenge, open_url=open_url)

    async def _server_settings(self, _: oauth.AuthContext) -> oauth.ServerSettings:
        ours, client = self.settings.oauth, None
        if ours.client_id and (issuer := await self._get("issuer")):
            secret = ours.client_secret.get_secret_value() if ours.client_secret else None
            client = oauth.RegisteredClient(issuer=issuer, client_id=ours.client_id, client_secret=secret)
        if client and ours.grant == "client_credentials":
            return oauth.ServerSettings(client=client, grant=oauth.client_credentials, scopes=ours.scopes or ())
        fixed = f"http://localhost:{ours.callback_port}/callback" if ours.callback_port else None
        return oauth.ServerSettings(
            client=client, scopes=ours.scopes, redirect_uri=fixed, allow_fixed_redirect_uri=bool(fixed)
        )

    async def _get(self, what: str) -> str | None:
        return await self.space.store.read(key_value.get, NOTES, f"{what} {oauth.issuer_hash(self.settings.address)}")

    async def _put(self, what: str, value: str) -> None:
        name = f"{what} {oauth.issuer_hash(self.settings.address)}"
        await self.space.store.write(key_value.put, NOTES, name, value)
