"""The HTTP session that models, channels and tools share."""

from typing import Any
from urllib.request import getproxies_environment

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from yizhan.core.proxy import is_socks, proxy_for


def new_session() -> aiohttp.ClientSession:
    proxied = bool(getproxies_environment())
    return aiohttp.ClientSession(
        # Each model has its own limit on connections, and cookies would only pass between unrelated services.
        connector=_SocksConnector() if proxied else aiohttp.TCPConnector(limit=0),
        cookie_jar=aiohttp.DummyCookieJar(),
        middlewares=[_through_proxy] if proxied else (),
    )


async def _through_proxy(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """aiohttp's own `trust_env` would also send requests for this machine there, and read ~/.netrc."""
    if request.proxy is None and (proxy := proxy_for(request.url)) and not is_socks(proxy):
        request.update_proxy(URL(proxy), None, None)
    return await send(request)


class _SocksConnector(aiohttp.TCPConnector):
    """Hands a request to aiohttp-socks if its proxy is SOCKS. That connector alone could make no exceptions."""

    def __init__(self) -> None:
        super().__init__(limit=0)
        self._socks: dict[str, aiohttp.TCPConnector] = {}

    async def connect(self, req: aiohttp.ClientRequest, traces: Any, timeout: aiohttp.ClientTimeout) -> Connection:  # noqa: ASYNC109
        proxy = proxy_for(req.url)
        if not proxy or not is_socks(proxy):
            return await super().connect(req, traces, timeout)
        from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

        try:
            if proxy not in self._socks:
                self._socks[proxy] = ProxyConnector.from_url(proxy, rdns=True, limit=0)
            return await self._socks[proxy].connect(req, traces, timeout)
        except (ProxyConnectionError, ProxyError, ProxyTimeoutError, EOFError, OSError, ValueError) as error:
            # Callers know only aiohttp's errors.
            cause = error if isinstance(error, OSError) else OSError(f"SOCKS: {type(error).__name__}")
            raise aiohttp.ClientProxyConnectionError(req.connection_key, cause) from None

    async def close(self, **options: Any) -> None:
        for connector in self._socks.values():
            await connector.close(**options)
        await super().close(**options)
