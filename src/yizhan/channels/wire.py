"""What channels share on the wire. Addresses often hold tokens, so errors name the platform and never the address."""

import asyncio
import hmac
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, TypeAlias, TypeVar

import aiohttp

from yizhan.channels.checking import CHECK_THE_WAY
from yizhan.core.bodies import object_in, read_at_most
from yizhan.core.channel import SendLater
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.json import Json, encode
from yizhan.core.language import Phrase
from yizhan.core.secrets import Secrets

if TYPE_CHECKING:
    from aiohttp.web import WebSocketResponse

CONNECT_SECONDS = 10
DOWNLOAD_SECONDS = 120
RENEW_EARLY_SECONDS = 300
FRESH_SECONDS = 300
MOST_WAITS = 5
LONGEST_PAUSE = 120
MAX_FRAME_BYTES = 50 * 2**20
"""Of an answer too: OneBot sends files inside both."""

Socket: TypeAlias = "aiohttp.ClientWebSocketResponse | WebSocketResponse"

_NEVER_CONNECTED = (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError)

T = TypeVar("T")


class NoAnswer(Problem):
    """A link dropped or fell silent, so a request on it may or may not have taken effect."""


@frozen
class Answer:
    status: int
    body: Json
    """Empty if a refusal came with no JSON. Many platforms put errors inside HTTP 200, so read it either way."""
    headers: Mapping[str, str]


async def call_json(
    http: aiohttp.ClientSession,
    method: str,
    url: str,
    *,
    platform: str,
    json: object = None,
    data: bytes | aiohttp.FormData | None = None,
    params: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
    seconds: float = 30,
    retry_after: Callable[[Json], float | None] | None = None,
    any_body: bool = False,
    retry_header: str = "Retry-After",
    is_refusal: Callable[[Json], bool] | None = None,
) -> Answer:
    """Raises SendLater for no connection, 429 and 5xx, and NoAnswer when the outcome is unknown.

    `retry_after` reads the wait from a refusal's body, for platforms that do not put it in `retry_header`.
    `is_refusal` picks the 429 and 5xx answers that waiting will not cure, which are returned like any other.
    With `any_body`, an answer may be a list, which is given as `items`, or no JSON at all.
    """
    if json is not None:
        data = encode(json)
        headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    timeout = aiohttp.ClientTimeout(total=seconds, sock_connect=CONNECT_SECONDS)
    try:
        async with http.request(
            method, url, data=data, params=params, headers=headers, timeout=timeout, allow_redirects=False
        ) as response:
            status, raw = response.status, await read_at_most(response.content.iter_any(), MAX_FRAME_BYTES)
    except _NEVER_CONNECTED as error:
        raise SendLater(
            "Could not connect to {platform:phrase}: {cause:phrase}. {advice:phrase}",
            platform=platform,
            cause=_cause(error),
            advice=CHECK_THE_WAY,
        ) from None
    except (aiohttp.ClientError, TimeoutError) as error:
        raise NoAnswer(
            Phrase("{platform:phrase} did not answer: {cause:phrase}.", platform=platform, cause=_cause(error)),
            next_step=CHECK_THE_WAY,
        ) from None
    body = object_in(raw or b"")
    if body is None and any_body:
        body = object_in(b'{"items":%b}' % (raw or b"")) or {}
    # A gateway's time-out says nothing of what happened behind it.
    if status == 504 or (body is None and status < 300):
        raise NoAnswer(
            Phrase("{platform:phrase} gave no readable answer (HTTP {status}).", platform=platform, status=status),
            next_step=CHECK_THE_WAY,
        )
    if (status == 429 or status >= 500) and not (is_refusal and body and is_refusal(body)):
        wait = retry_after(body) if retry_after and body else None
        header = response.headers.get(retry_header, "")
        trouble = Phrase("is limiting our rate").en if status == 429 else Phrase("is in trouble").en
        raise SendLater(
            "{platform:phrase} {trouble:phrase} (HTTP {status}).",
            platform=platform,
            trouble=trouble,
            status=status,
            after=float(header) if header.isdecimal() else wait,
        )
    return Answer(status, body or {}, response.headers)


async def paced(call: Callable[[], Awaitable[T]]) -> T:
    """For a long series of reads: waits out a rate limit that says for how long, if that is short."""
    for _ in range(MOST_WAITS):
        try:
            return await call()
        except SendLater as error:
            if error.after is None or error.after > LONGEST_PAUSE:
                raise
            await asyncio.sleep(error.after)
    return await call()


async def download(
    http: aiohttp.ClientSession,
    url: str,
    *,
    platform: str,
    max_bytes: int,
    params: Mapping[str, str] | None = None,
    headers: Mapping[str, str] | None = None,
) -> bytes:
    timeout = aiohttp.ClientTimeout(total=DOWNLOAD_SECONDS, sock_connect=CONNECT_SECONDS)
    try:
        async with http.get(url, params=params, headers=headers, timeout=timeout) as response:
            if response.status != 200:
                raise Problem(
                    "{platform:phrase} did not give the file (HTTP {status}).",
                    next_step="Send it again.",
                    platform=platform,
                    status=response.status,
                )
            announced = response.content_length or 0
            if announced > max_bytes or (data := await read_at_most(response.content.iter_any(), max_bytes)) is None:
                raise too_large(max_bytes)
    except (aiohttp.ClientError, TimeoutError) as error:
        what = Phrase(
            "The file could not be fetched from {platform:phrase}: {cause:phrase}.",
            platform=platform,
            cause=_cause(error),
        )
        raise Problem(what, next_step="Send it again.") from None
    return data


def too_large(max_bytes: int) -> Problem:
    return Problem(
        "The file is larger than {max_bytes:.3g} MiB.", next_step="Send a smaller one.", max_bytes=max_bytes / 2**20
    )


class TokenCache:
    """An access token that expires. However many callers need a new one, it is fetched once."""

    def __init__(self, fetch: Callable[[], Awaitable[tuple[str, float]]], clock: Clock, secrets: Secrets) -> None:
        """`fetch` returns a token and its lifetime in seconds."""
        self._fetch, self._clock, self._secrets = fetch, clock, secrets
        self._token, self._renew_at = "", 0.0
        self._fetching = asyncio.Lock()

    async def get(self) -> str:
        async with self._fetching:
            if not self._token or self._clock.now() >= self._renew_at:
                try:
                    self._token, lifetime = await self._fetch()
                except NoAnswer as error:
                    raise SendLater(str(error)) from None  # The call that wanted the token was never made.
                self._secrets.add(self._token)
                self._renew_at = self._clock.now() + lifetime - min(RENEW_EARLY_SECONDS, lifetime / 2)
            return self._token

    async def use(self, request: Callable[[str], Awaitable[T]], *, stale: Callable[[T], bool], platform: str) -> T:
        """Makes the request with a token, and once more with a new one if the answer says that it was `stale`."""
        for _ in range(2):
            token = await self.get()
            answer = await request(token)
            if not stale(answer):
                return answer
            self.drop(token)
        raise SendLater("{platform:phrase} refused a new access token.", platform=platform)

    def drop(self, token: str) -> None:
        """The platform refused this token. A newer one, fetched meanwhile, is kept."""
        if token == self._token:
            self._token = ""


def is_fresh(timestamp: str | float | None, now: float, *, within: float = FRESH_SECONDS) -> bool:
    """Whether a callback's signed time, in seconds, is recent. The inbox drops a replay inside the window."""
    try:
        return timestamp is not None and abs(now - float(timestamp)) <= within
    except ValueError:
        return False


def same_secret(given: str, expected: str) -> bool:
    """In constant time, for any characters. Nothing matches an empty secret."""
    return bool(expected) and hmac.compare_digest(given.encode(errors="replace"), expected.encode())


@asynccontextmanager
async def websocket(
    http: aiohttp.ClientSession,
    url: str,
    *,
    platform: str,
    headers: Mapping[str, str] | None = None,
    heartbeat: float | None = None,
    close_code: int = aiohttp.WSCloseCode.OK,
) -> AsyncIterator[aiohttp.ClientWebSocketResponse]:
    """With `heartbeat`, it pings after that many quiet seconds and drops the link if no pong comes in half as many."""
    try:
        async with asyncio.timeout(2 * CONNECT_SECONDS):
            socket = await http.ws_connect(
                url,
                headers=headers,
                heartbeat=heartbeat,
                autoclose=close_code == aiohttp.WSCloseCode.OK,
                max_msg_size=MAX_FRAME_BYTES,
                timeout=aiohttp.ClientWSTimeout(ws_close=1),
            )
    except (aiohttp.ClientError, TimeoutError) as error:
        raise SendLater(
            "Could not connect to {platform:phrase}: {cause:phrase}. {advice:phrase}",
            platform=platform,
            cause=_cause(error),
            advice=CHECK_THE_WAY,
        ) from None
    try:
        yield socket
    finally:
        await socket.close(code=close_code)


async def receive(socket: Socket, *, platform: str, silence: float | None) -> str | bytes:
    """The next data frame. Raises NoAnswer if the link closes, or carries no frame at all for `silence` seconds."""
    try:
        message = await socket.receive(timeout=silence)
    except TimeoutError:
        raise NoAnswer("The link to {platform:phrase} fell silent.", platform=platform) from None
    if message.type not in (aiohttp.WSMsgType.TEXT, aiohttp.WSMsgType.BINARY):
        raise NoAnswer(
            "The link to {platform:phrase} closed (code {close_code}).", platform=platform, close_code=socket.close_code
        )
    frame: str | bytes = message.data
    return frame


def _cause(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return Phrase("it timed out").en
    if isinstance(error, aiohttp.ClientResponseError):
        return f"HTTP {error.status}"
    if isinstance(error, aiohttp.ClientConnectorDNSError):
        return Phrase("the name {host} was not found", host=error.host).en
    if isinstance(error, aiohttp.ClientSSLError):
        return Phrase("its TLS certificate or handshake failed").en
    return os.strerror(error.errno) if isinstance(error, OSError) and error.errno else type(error).__name__
