"""The HTTP session that models, channels and tools share."""

from urllib.request import getproxies_environment

import aiohttp
from yarl import URL

from yizhan.core.proxy import proxy_for


def new_session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(
        # Each model has its own limit on connections, and cookies would only pass between unrelated services.
        connector=aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_through_proxy] if getproxies_environment() else (),
    )


async def _through_proxy(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp's own `trust_env` would also send requests for this machine there, and read ~/.netrc."""
    if request.proxy is None and (proxy := proxy_for(request.url)):
        request.update_proxy(URL(proxy), None, None)
    return await send(request)
