"""One HTTP exchange with a chat completions address."""

import asyncio
import json
import os
from collections.abc import AsyncIterator

import aiohttp
from yarl import URL

from yizhan.config.models import ModelSettings
from yizhan.core.bodies import read_at_most
from yizhan.core.clock import Clock
from yizhan.core.json import Json, encode
from yizhan.core.model import OnText
from yizhan.core.proxy import proxy_for
from yizhan.models.failures import LONGEST_ERROR, Cause, Failure, cause_of, error_text, retry_after, too_long
from yizhan.models.markup import shown_so_far
from yizhan.models.response import Response, whole_characters

LARGEST_BODY = 4 * 2**20
"""Of a whole response, or of one event in a stream."""
LARGEST_STREAM = 64 * 2**20
_CONNECT_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)


class Endpoint:
    def __init__(self, settings: ModelSettings, http: aiohttp.ClientSession, clock: Clock) -> None:
        base = URL(settings.base_url)
        path = base.path.rstrip("/").removesuffix("/chat/completions")
        self._url = base.with_path(f"{path}/chat/completions").with_query(base.query)
        self._proxy = proxy_for(base)
        self._timeout = settings.timeout
        self._http = http
        self._clock = clock

    async def ask(self, body: Json, key: str, on_text: OnText | None) -> Response:
        """Raises Failure, whose detail may still hold the key."""
        try:
            async with asyncio.timeout(self._timeout), await self._post(body, key) as reply:
                return await self._read(reply, on_text)
        except aiohttp.ClientError as error:
            # Not the error's own text, which can hold an address with its password.
            number = error.errno if isinstance(error, OSError) and not isinstance(error, aiohttp.ClientSSLError) else 0
            reason = os.strerror(number) if number and number > 0 else type(error).__name__
            route = " through the proxy" if self._proxy else ""
            raise Failure(Cause.OUTAGE, f"the connection to {self._url.host}{route} failed: {reason}") from None
        except TimeoutError:
            raise Failure(Cause.OUTAGE, f"no full response in {self._timeout:g} s") from None

    async def _post(self, body: Json, key: str) -> aiohttp.ClientResponse:
        data = encode(body)
        headers = {"Content-Type": "application/json"}
        if key and self._url.user is None:
            headers["Authorization"] = f"Bearer {key}"

        async def post() -> aiohttp.ClientResponse:
            return await self._http.post(
                self._url,
                data=data,
                headers=headers,
                proxy=self._proxy,
                timeout=_CONNECT_TIMEOUT,
                allow_redirects=False,
            )

        try:
            return await post()
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError):
            # Most likely the server had just closed an idle connection, which says nothing about its health.
            return await post()

    async def _read(self, reply: aiohttp.ClientResponse, on_text: OnText | None) -> Response:
        if reply.status != 200:
            said = _error_in(await read_at_most(reply.content.iter_any(), LARGEST_BODY) or b"")
            detail = f"HTTP {reply.status} {said[:LONGEST_ERROR]}".strip()
            raise Failure(cause_of(reply.status, detail), detail, retry_after(reply.headers, self._clock.now()))
        response = Response()
        # Go by what came, not by what was asked for: some servers always stream, and some never do.
        if "event-stream" in reply.headers.get("Content-Type", ""):
            await _read_stream(reply.content, response, on_text)
        elif (whole := await read_at_most(reply.content.iter_any(), LARGEST_BODY)) is None:
            raise too_long()
        else:
            response.read(whole)
        if not response.began:
            raise Failure(Cause.OUTAGE, "the response has no choices")
        return response


def _error_in(body: bytes) -> str:
    try:
        return error_text(json.loads(body))
    except (ValueError, RecursionError):
        return error_text(body.decode(errors="replace"))


async def _read_stream(stream: aiohttp.StreamReader, response: Response, on_text: OnText | None) -> None:
    shown = ""
    async for events in _events(stream):
        for data in events:
            if data == b"[DONE]":
                return
            response.read(data)
        if on_text and (text := shown_so_far(response.text)) != shown:
            shown = text
            on_text(whole_characters(text))
    if response.finish_reason is None:
        raise Failure(Cause.OUTAGE, "the stream broke off")


async def _events(stream: aiohttp.StreamReader) -> AsyncIterator[list[bytes]]:
    """The data of the server-sent events that arrive together. aiohttp's own line reader refuses long lines."""
    unfinished, size = b"", 0
    async for received in stream.iter_any():
        size += len(received)
        if size > LARGEST_STREAM or len(unfinished) > LARGEST_BODY:
            raise too_long()
        *lines, unfinished = (unfinished + received).split(b"\n")
        yield _data_in(lines)
    yield _data_in([unfinished])


def _data_in(lines: list[bytes]) -> list[bytes]:
    return [data for line in lines if line.startswith(b"data:") and (data := line[5:].strip())]
