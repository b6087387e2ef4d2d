"""Keeps other sites out of a signed-in browser: checks Host and Origin, and sets the content security policy."""

import base64
import hashlib
import ipaddress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yizhan.config.settings import CurrentSettings
from yizhan.config.web import WebSettings
from yizhan.core.frozen import frozen
from yizhan.web.errors import refuse
from yizhan.web.pages import IMPORT_MAP

FROM_ANYWHERE = ("/hooks/", "/healthz")
"""These heed no cookie."""

_IMPORT_MAP_HASH = base64.b64encode(hashlib.sha256(IMPORT_MAP.encode()).digest()).decode()
"""An import map can only be inline."""

HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self' 'sha256-{_IMPORT_MAP_HASH}'; "
        "style-src 'self'; img-src 'self' data:; media-src 'self'; "
        "connect-src 'self'; frame-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types markdown"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cache-Control": "no-store",
}


@frozen
class SecurityMiddleware:
    app: ASGIApp
    settings: CurrentSettings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        connection = HTTPConnection(scope)
        reason = None if scope["path"].startswith(FROM_ANYWHERE) else _objection(connection, self.settings().web)
        await (refuse(connection, 403, reason) if reason else self.app)(scope, receive, with_headers)


def _objection(connection: HTTPConnection, settings: WebSettings) -> str | None:
    host, origin = connection.headers.get("host", "").lower(), connection.headers.get("origin")
    if not _is_ours(host, settings):
        return "This server does not answer to that name. Set `web.public_url` to the address that you use."
    if origin is not None and origin not in (f"http://{host}", f"https://{host}", settings.public_url):
        return "Requests from other sites are refused. Behind a proxy, set `web.public_url`."
    return None


def _is_ours(host: str, settings: WebSettings) -> bool:
    """Another site can point its own name at this machine, but it cannot be an address."""
    try:
        name = urlsplit(f"//{host}").hostname or ""
        if name not in ("localhost", settings.host, urlsplit(settings.public_url or "").hostname):
            ipaddress.ip_address(name)
    except ValueError:
        return False
    return True
