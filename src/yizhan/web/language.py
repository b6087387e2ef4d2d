"""The language that a request is answered in."""

from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Receive, Scope, Send

from yizhan.core.catalogues import ENGLISH, languages
from yizhan.core.frozen import frozen
from yizhan.core.language import Language, request_language


def _weight(parameters: str) -> float:
    try:
        return float(parameters.strip().removeprefix("q=") or 1)
    except ValueError:
        return 0


def best_language(accepted: str) -> Language:
    """For an Accept-Language header: `zh-TW` gets its own catalogue if there is one, and otherwise `zh`."""
    known = {each.lower(): each for each in languages()}
    asked = [each.partition(";") for each in accepted.lower().split(",")]
    for tag, _, parameters in sorted(asked, key=lambda each: -_weight(each[2])):
        found = known.get(tag.strip()) or known.get(tag.strip().partition("-")[0])
        if found and _weight(parameters):
            return found
    return ENGLISH


@frozen
class LanguageMiddleware:
    """`?language=` comes first, as a link or a WebSocket cannot choose its headers."""

    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        connection = HTTPConnection(scope)
        asked = connection.query_params.get("language") or connection.headers.get("accept-language")
        token = request_language.set(best_language(asked) if asked else ENGLISH)
        try:
            await self.app(scope, receive, send)
        finally:
            request_language.reset(token)
