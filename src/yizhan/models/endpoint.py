"""One HTTP exchange with a model's server, whichever API it speaks."""

import asyncio
import json
import math
import os
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from itertools import takewhile

import aiohttp
from yarl import URL

from yizhan.core.bodies import read_at_most
from yizhan.core.clock import Clock
from yizhan.core.json import Json, decode, encode
from yizhan.core.language import Phrase
from yizhan.core.model import LONGEST_CALL, OnText
from yizhan.core.proxy import proxy_for
from yizhan.models.api import ListedModel, ModelApi
from yizhan.models.completion import whole_characters
from yizhan.models.failures import (
    LONGEST_ERROR,
    LONGEST_TEXT,
    Cause,
    Failure,
    cause_of,
    error_text,
    retry_after,
    too_long,
)
from yizhan.models.markup import shown_so_far

LARGEST_BODY = 4 * 2**20
"""Of a whole response, or of one event in a stream."""
LARGEST_STREAM = 64 * 2**20
MOST_CALLS = 500
LIST_SECONDS = 20.0
USAGE_WAIT = 5.0
"""Seconds for the count of tokens, which follows the end of a streamed answer."""
CLOSE_WAIT = 0.05
"""Seconds for a finished stream to close, so that its connection can be used again."""
_CONNECT_TIMEOUT = aiohttp.ClientTimeout(total=None, sock_connect=10)
_DONE = b"[DONE]"
_MISSHAPEN = (ValueError, TypeError, AttributeError, LookupError, RecursionError)


class _Silence:
    """A timeout that starts again whenever the model produces something."""

    def __init__(self, seconds: float) -> None:
        self._loop = asyncio.get_running_loop()
        self._seconds = seconds
        self._latest = self._loop.time() + max(seconds, LONGEST_CALL)
        self.timeout = asyncio.timeout(seconds)

    def restart(self, at_most: float) -> None:
        self.timeout.reschedule(min(self._loop.time() + min(self._seconds, at_most), self._latest))

    def failure(self) -> Failure:
        if self.timeout.when() == self._latest:
            return too_long()
        return Failure(Cause.OUTAGE, Phrase("nothing came from it for {seconds:.3g} s", seconds=self._seconds).en)


class Endpoint:
    def __init__(self, base_url: str, http: aiohttp.ClientSession, clock: Clock) -> None:
        self._base = URL(base_url)
        self._http = http
        self._clock = clock

    async def ask(self, api: ModelApi, body: Json, key: str, on_text: OnText | None, *, patience: float) -> None:
        """Fills `api.answer`. `patience` is the longest silence. Raises Failure, whose detail may hold the key."""
        silence, answering = _Silence(patience), False
        try:
            async with silence.timeout, await self._send(type(api), api.path, key, encode(body)) as reply:
                await self._check_status(reply)
                answering = True
                await _read(reply, api, on_text, silence)
        except aiohttp.ClientError as error:
            if not answering:
                raise self._unreachable(error) from None
        except TimeoutError:
            if not api.answer.ended:
                raise silence.failure() from None
        if not api.answer.ended:
            raise Failure(Cause.UNUSABLE, Phrase("the response broke off, or holds no answer").en)

    async def models(self, api: type[ModelApi], key: str) -> list[ListedModel]:
        """Raises Failure, whose detail may still hold the key."""
        try:
            async with asyncio.timeout(LIST_SECONDS), await self._send(api, api.models_path, key, None) as reply:
                await self._check_status(reply)
                body = await _whole(reply)
        except aiohttp.ClientError as error:
            raise self._unreachable(error) from None
        except TimeoutError:
            raise Failure(
                Cause.OUTAGE, Phrase("no list came in {list_seconds:g} s", list_seconds=LIST_SECONDS).en
            ) from None
        with _reading():
            return api.listed(decode(body))

    async def _send(self, api: type[ModelApi], path: str, key: str, data: bytes | None) -> aiohttp.ClientResponse:
        path, _, query = path.partition("?")
        url = self._base.with_path(api.root(self._base.path.rstrip("/")) + path, keep_query=True).extend_query(query)
        headers = {"Content-Type": "application/json", **api.headers(key)}
        if url.user is not None:
            headers.pop("Authorization", None)

        async def send() -> aiohttp.ClientResponse:
            method = "GET" if data is None else "POST"
            return await self._http.request(
                method, url, data=data, headers=headers, timeout=_CONNECT_TIMEOUT, allow_redirects=False
            )

        try:
            return await send()
        except aiohttp.ClientConnectorError:
            raise
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientOSError, aiohttp.ClientConnectionResetError):
            # Most likely the server had just closed an idle connection, which says nothing about its health.
            return await send()

    async def _check_status(self, reply: aiohttp.ClientResponse) -> None:
        if reply.status != 200:
            said = _error_in(await read_at_most(reply.content.iter_any(), LARGEST_BODY) or b"")
            detail = f"HTTP {reply.status} {said[:LONGEST_ERROR]}".strip()
            raise Failure(cause_of(reply.status, detail), detail, retry_after(reply.headers, self._clock.now()))

    def _unreachable(self, error: aiohttp.ClientError) -> Failure:
        # Not the error's own text, which can hold an address with its password.
        number = error.errno if isinstance(error, OSError) and not isinstance(error, aiohttp.ClientSSLError) else 0
        reason = os.strerror(number) if number and number > 0 else type(error).__name__
        failed = Phrase(
            "the connection to {host} through the proxy failed: {reason:phrase}"
            if proxy_for(self._base)
            else "the connection to {host} failed: {reason:phrase}"
        )
        return Failure(Cause.OUTAGE, failed.filled(host=self._base.host, reason=reason).en)


def _error_in(body: bytes) -> str:
    try:
        return error_text(json.loads(body))
    except (ValueError, RecursionError):
        return error_text(body.decode(errors="replace"))


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except _MISSHAPEN:
        raise Failure(Cause.UNUSABLE, Phrase("the response is not in this API's format").en) from None


async def _whole(reply: aiohttp.ClientResponse) -> bytes:
    if (body := await read_at_most(reply.content.iter_any(), LARGEST_BODY)) is None:
        raise too_long()
    return body


def _take(api: ModelApi, data: bytes) -> bool:
    with _reading():
        produced = api.read(decode(data))
        if len(api.answer.text) > LONGEST_TEXT or len(api.answer.calls) > MOST_CALLS:
            raise too_long()
    return produced


async def _read(reply: aiohttp.ClientResponse, api: ModelApi, on_text: OnText | None, silence: _Silence) -> None:
    # Go by what came, not by what was asked for: some servers always stream, and some never do.
    kind = reply.headers.get("Content-Type", "")
    if "event-stream" not in kind and "ndjson" not in kind:
        _take(api, await _whole(reply))
        return
    answer, shown = api.answer, ""
    async for events in _events(reply.content, b"" if "ndjson" in kind else b"data:"):
        had_ended = answer.ended
        produced = sum(_take(api, data) for data in takewhile(_DONE.__ne__, events))
        if on_text and produced and (text := shown_so_far(answer.text)) != shown:
            shown = text
            on_text(whole_characters(text))
        if _DONE in events:
            # Some servers give no reason for stopping, and end with this alone.
            answer.ended |= bool(answer.text or answer.calls)
            silence.restart(CLOSE_WAIT)
            await reply.content.wait_eof()
            return
        if produced or answer.ended != had_ended:
            silence.restart(USAGE_WAIT if answer.ended else math.inf)


async def _events(stream: aiohttp.StreamReader, prefix: bytes) -> AsyncIterator[list[bytes]]:
    """The data of the events that arrive together. aiohttp's own line reader refuses long lines."""
    unfinished, size = b"", 0
    async for received in stream.iter_any():
        size += len(received)
        if size > LARGEST_STREAM or len(unfinished) > LARGEST_BODY:
            raise too_long()
        *lines, unfinished = (unfinished + received).split(b"\n")
        yield _data_in(lines, prefix)
    yield _data_in([unfinished], prefix)


def _data_in(lines: list[bytes], prefix: bytes) -> list[bytes]:
    return [data for line in lines if line.startswith(prefix) and (data := line[len(prefix) :].strip())]
