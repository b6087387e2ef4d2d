"""Downloads a URL that someone gave us, without letting it reach into the private network."""

import asyncio
import re
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import field
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address, ip_network
from typing import Any

import aiohttp
from yarl import URL

from yizhan.core.bodies import read_at_most
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.documents.limits import in_mib
from yizhan.documents.names import FORMATS, suffix_of

_MOST_REDIRECTS = 8
_GLOBAL_UNICAST = IPv6Network("2000::/3")
_NAT64 = IPv6Network("64:ff9b::/96")
_OFFICE = "application/vnd.openxmlformats-officedocument"
_SUFFIXES = {
    "text/html": ".html",
    "application/xhtml+xml": ".html",
    "text/plain": ".txt",
    "text/markdown": ".md",
    "text/csv": ".csv",
    "application/json": ".json",
    "application/pdf": ".pdf",
    "application/zip": ".zip",
    "application/msword": ".doc",
    "application/vnd.ms-excel": ".xls",
    f"{_OFFICE}.wordprocessingml.document": ".docx",
    f"{_OFFICE}.spreadsheetml.sheet": ".xlsx",
    f"{_OFFICE}.presentationml.presentation": ".pptx",
    "image/png": ".png",
    "image/jpeg": ".jpg",
    "image/webp": ".webp",
}


@frozen
class Fetched:
    url: str
    """After any redirects, and without a password."""
    name: str
    """A file name whose extension tells `DocumentReader` the format."""
    content_type: str
    data: bytes = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)


class PrivateAddress(Problem):
    pass


class HttpStatus(Problem):
    """The server answered, but not with the file."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        remedy = Phrase("Check the address. If it needs a sign-in, save the page as a file.")
        super().__init__(
            Phrase("{host} answered HTTP {status}.", host=response.url.host, status=response.status), next_step=remedy
        )
        self.status, self.headers = response.status, response.headers


def is_public(address: str) -> bool:
    ip = _unwrapped(address)
    if isinstance(ip, IPv6Address) and ip not in _GLOBAL_UNICAST:
        return False
    return ip.is_global and not ip.is_multicast and not ip.is_reserved


def may_connect(host: str, address: str, allow_private: Sequence[str] | bool) -> bool:
    """`address` is what `host` resolved to. A list allows host names, addresses and networks."""
    if isinstance(allow_private, bool):
        return allow_private or is_public(address)
    for allowed in allow_private:
        if allowed.lower().rstrip(".") == host.lower().rstrip("."):
            return True
        with suppress(ValueError):
            if _unwrapped(address) in ip_network(allowed, strict=False):
                return True
    return is_public(address)


def _unwrapped(address: str) -> IPv4Address | IPv6Address:
    """Several kinds of IPv6 address are an IPv4 one in disguise."""
    ip = ip_address(address)
    if isinstance(ip, IPv4Address):
        return ip
    return IPv4Address(ip.packed[-4:]) if ip in _NAT64 else ip.ipv4_mapped or ip.sixtofour or ip


async def fetch(url: str, *, allow_private: Sequence[str] | bool, max_bytes: int, seconds: float = 60) -> Fetched:
    """Raises Problem. Errors name only the host, since the rest of an address may hold a token."""
    target = _parsed(url.strip())
    cookies = aiohttp.CookieJar()
    try:
        async with asyncio.timeout(seconds):
            for _ in range(_MOST_REDIRECTS + 1):
                result = await _get(target, cookies, allow_private, max_bytes)
                if isinstance(result, Fetched):
                    return result
                target = result
    except TimeoutError:
        raise Problem(
            "{host} took over {seconds:g} seconds to answer.", next_step="Try later.", host=target.host, seconds=seconds
        ) from None
    raise Problem(
        "{host} keeps redirecting.", next_step="If it needs a sign-in, save the page as a file.", host=target.host
    )


async def fetch_once(
    url: URL, headers: Mapping[str, str], *, allow_private: Sequence[str], max_bytes: int, seconds: float = 60
) -> Fetched | URL:
    """The file, or where it has moved to, for a caller that decides which redirects to follow."""
    try:
        async with asyncio.timeout(seconds):
            return await _get(url, aiohttp.CookieJar(), allow_private, max_bytes, headers)
    except TimeoutError:
        raise Problem(
            "{host} took over {seconds:g} seconds to answer.", next_step="Try later.", host=url.host, seconds=seconds
        ) from None


def _parsed(url: str, base: URL | None = None) -> URL:
    with suppress(ValueError):
        parsed = base.join(URL(url)) if base else URL(url)
        if parsed.scheme in ("http", "https") and parsed.host:
            return parsed
    moved = base and Phrase("{host} redirected to something that is not a web address.", host=base.host)
    what = moved or Phrase("That is not a web address.")
    raise Problem(what, next_step="Give one that begins with http:// or https://.")


async def _get(
    url: URL,
    cookies: aiohttp.CookieJar,
    allow_private: Sequence[str] | bool,
    max_bytes: int,
    headers: Mapping[str, str] | None = None,
) -> Fetched | URL:
    """One request, giving the file or where it has moved to."""
    refused: list[str] = []

    # Checking as each socket opens leaves no second look-up that could give a different address.
    def open_socket(info: tuple[Any, ...]) -> socket.socket:
        family, kind, protocol, _, (address, *_) = info
        if not may_connect(url.host or "", address, allow_private):
            refused.append(address)
            raise PermissionError(address)
        return socket.socket(family, kind, protocol)

    connector = aiohttp.TCPConnector(socket_factory=open_socket)
    try:
        async with (
            aiohttp.ClientSession(connector=connector, cookie_jar=cookies, headers={"User-Agent": "Yizhan"}) as http,
            http.get(url, headers=headers, allow_redirects=False) as response,
        ):
            if response.status in (301, 302, 303, 307, 308) and "Location" in response.headers:
                return _parsed(response.headers["Location"], url)
            data = await _body(response, max_bytes)
            return Fetched(str(url.with_user(None)), _name(response), response.content_type, data, response.headers)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        if refused:
            remedy = Phrase("The operator can allow it in the config.")
            raise PrivateAddress(
                Phrase("{host} is a private address, so it was not fetched.", host=url.host), next_step=remedy
            ) from None
        what = Phrase("{host} could not be reached ({name}).", host=url.host, name=type(error).__name__)
        raise Problem(what, next_step="Check the address.") from None


async def _body(response: aiohttp.ClientResponse, max_bytes: int) -> bytes:
    if response.status >= 300:
        raise HttpStatus(response)
    announced = response.content_length or 0
    if announced > max_bytes or (data := await read_at_most(response.content.iter_any(), max_bytes)) is None:
        raise Problem("The download is larger than {size}.", next_step="Use a smaller file.", size=in_mib(max_bytes))
    return data


def _name(response: aiohttp.ClientResponse) -> str:
    offered = response.content_disposition.filename if response.content_disposition else None
    name = re.split(r"[/\\]", offered or response.url.path.rstrip("/"))[-1] or response.url.host or "page"
    name = name.encode(errors="surrogateescape").decode(errors="replace")
    own, declared = suffix_of(name), _SUFFIXES.get(response.content_type, "")
    # Servers call much "text" or "zip" that has a better name of its own, but a web page is one whatever its name.
    if own and own in FORMATS and (declared != ".html" or FORMATS[own] == "html"):
        return name
    return name + (declared or ".txt" * response.content_type.startswith("text/"))
