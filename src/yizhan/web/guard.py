"""Stands before every route: signs the caller in, checks their role, caps the body and audits a change."""

import hmac
from collections.abc import Callable
from typing import Any

from fastapi import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.identity.tables import audit
from yizhan.identity.tables.accounts import Kind
from yizhan.web import access
from yizhan.web.access import Caller
from yizhan.web.host import Host
from yizhan.web.request_context import RequiredRole

COOKIE = "yizhan_session"
NEEDS_OWNER = Phrase("This needs the role owner. Ask an owner.")
NEEDS_STAFF = Phrase("This needs the role staff. Ask an owner.")
READING = ("GET", "HEAD")
LARGEST_OPEN_BODY = 4 * 2**20
LARGEST_BODY = 64 * 2**20


@frozen
class GuardedRoute:
    app: ASGIApp
    endpoint: Callable[..., Any]
    needs: RequiredRole
    host: Host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        if self.needs.role == "anyone":
            return await self.app(scope, _capped(connection, receive, LARGEST_OPEN_BODY), send)
        caller = await identify(self.host, connection)
        if caller is None:
            raise HTTPException(401, "Sign in, or send an API token.", {"WWW-Authenticate": "Bearer"})
        if not caller.ranks_as(self.needs.role):
            raise HTTPException(403, NEEDS_OWNER if self.needs.role == "owner" else NEEDS_STAFF)
        connection.state.caller, connection.state.noted = caller, []
        if scope.get("method", "GET") not in READING:
            if caller.credential.kind == "session":
                _check_csrf(connection)
            if not hasattr(self.endpoint, "unaudited"):
                send = self._audited(connection, send)
        return await self.app(scope, _capped(connection, receive, LARGEST_BODY), send)

    def _audited(self, connection: HTTPConnection, send: Send) -> Send:
        async def audit_then_send(message: Message) -> None:
            if message["type"] == "http.response.start" and message["status"] < 400:
                main, state, space = self.host.main, connection.state, connection.query_params.get("space")
                where = [] if space in (None, main.name) else [f"(in {space})"]
                target = main.secrets.scrub(" ".join([connection.scope["path"], *state.noted, *where]))[:500]
                action = self.endpoint.__name__
                await main.store.write(audit.add, state.caller.identity, action, target, main.clock.now())
            await send(message)

        return audit_then_send


async def identify(host: Host, connection: HTTPConnection) -> Caller | None:
    scheme, _, token = connection.headers.get("authorization", "").partition(" ")
    kind: Kind = "token" if scheme.lower() == "bearer" else "session"
    secret = token.strip() if kind == "token" else connection.cookies.get(COOKIE)
    return await host.main.store.read(access.caller_of, secret, kind, host.main.clock.now()) if secret else None


def csrf_token(session: str) -> str:
    return access.hash_secret(f"csrf:{session}")


def _check_csrf(connection: HTTPConnection) -> None:
    given = connection.headers.get("x-csrf-token", "")
    if not hmac.compare_digest(given.encode(), csrf_token(connection.cookies[COOKIE]).encode()):
        raise HTTPException(403, "This page is out of date. Reload it and try again.")


def _capped(connection: HTTPConnection, receive: Receive, most: int) -> Receive:
    too_large, received = (
        HTTPException(413, Phrase("That is too large. Send at most {most} MB.", most=most // 2**20)),
        0,
    )
    if int(connection.headers.get("content-length", 0)) > most:
        raise too_large

    async def counting() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > most:
            raise too_large
        return message

    return counting
