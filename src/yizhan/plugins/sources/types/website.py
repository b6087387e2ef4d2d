"""A website, by its links or by its sitemap."""

import asyncio
import hashlib
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from pydantic import Field
from yarl import URL

from yizhan.channels.wire import paced
from yizhan.core.channel import SendLater
from yizhan.core.json import decode, encode
from yizhan.documents.fetch import Fetched, HttpStatus, PrivateAddress, fetch, fetch_once
from yizhan.documents.limits import MIB
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.knowledge.api import KnowledgeSettings
from yizhan.plugins.sources.config import SourceSettings, WebAddress
from yizhan.plugins.sources.interface import SourceDocument, SourceType, Withheld, title_of
from yizhan.plugins.sources.types.web_pages import Page, is_worth_fetching, page_of

if TYPE_CHECKING:
    from protego import Protego

AGENT = "Yizhan"
LARGEST_PAGE = 50 * MIB
UNSTATED_WAIT_SECONDS = 600
GONE = (401, 403, 404, 410)


class WebsiteSettings(SourceSettings):
    url: WebAddress = Field(examples=["https://example.com/help/"])
    """The page to start from, or a sitemap."""
    max_pages: int = Field(default=2000, ge=1, examples=[2000])
    """Past this many, the sync fails and removes nothing."""


@dataclass
class _Crawl:
    settings: WebsiteSettings
    allow_private: tuple[str, ...]
    cache: Path
    robots: dict[URL, "Protego"] = field(default_factory=dict)
    latest: Fetched | None = None

    async def documents(self) -> AsyncGenerator[SourceDocument]:
        start = URL(self.settings.url).with_fragment(None)
        waiting, seen, digests = deque([(start, "")]), {start}, set[str]()
        by_sitemap, leads_to_all = False, True
        while waiting:
            url, changed = waiting.popleft()
            page = await self._visit(url, changed, needed=leads_to_all or _is_sitemap(url))
            by_sitemap = by_sitemap or (leads_to_all and page.is_sitemap)
            leads_to_all = leads_to_all and page.moved
            for link, when in page.links.items() if page.is_sitemap or page.moved or not by_sitemap else ():
                if (target := URL(link, encoded=True)) not in seen and _is_within(target, start, by_sitemap):
                    seen.add(target)
                    waiting.append((target, when))
            if page.digest and page.digest not in digests:
                if len(digests) == self.settings.max_pages:
                    what = Phrase(
                        "The site has over {max_pages:,} pages, and the rest were not read.",
                        max_pages=self.settings.max_pages,
                    )
                    raise Problem(what, next_step="Raise max_pages, or give a sitemap or a deeper address.")
                digests.add(page.digest)
                yield self._document(url, page)
            if len(seen) - len(waiting) > 5 * self.settings.max_pages + 100:
                raise Problem("The site's links do not end.", next_step="Give its sitemap, or raise max_pages.")
        if not digests:
            what = Phrase("{host} has no page there that may be read.", host=start.host)
            raise Problem(what, next_step="If the address redirects to another site or folder, give that one.")

    def _document(self, url: URL, page: Page) -> SourceDocument:
        name = quote(url.path_qs, safe="")
        title = title_of(page.title or url.name or url.host or "")
        version = "" if page.problem else page.digest
        return SourceDocument(name, title, partial(self._read, url, page), version, str(url), page.suffix)

    async def _read(self, url: URL, page: Page) -> bytes:
        if page.problem:
            raise Problem(page.problem)
        found = self.latest if self.latest and self.latest.url == str(url) else await self._get(url, {})
        if isinstance(found, URL):
            raise Problem("The page moved while it was being read.", next_step="The next sync follows it.")
        return found.data

    async def _visit(self, url: URL, changed: str, *, needed: bool) -> Page:
        """A page that fails for now stands as it last was, so that those it leads to are not taken for deleted."""
        file = self.cache / hashlib.sha256(str(url).encode()).hexdigest()
        known = await asyncio.to_thread(_cached, file)
        try:
            if not (await self._robots(url)).can_fetch(str(url), AGENT):
                raise Withheld(
                    "robots.txt forbids {path}.",
                    next_step="Allow the user agent {agent} there.",
                    path=url.path,
                    agent=AGENT,
                )
            # A bare date would hide a second change on the same day.
            if known and "T" in changed and known.changed == changed:
                return known
            found = await self._get(url, known.validators if known else {})
            page = await asyncio.to_thread(page_of, url, found)
        except SendLater:
            raise
        except Problem as problem:
            status = problem.status if isinstance(problem, HttpStatus) else None
            if status == 304 and known:
                return known
            if needed or (known and known.is_sitemap):
                raise
            if status in GONE or isinstance(problem, Withheld):
                await asyncio.to_thread(file.unlink, missing_ok=True)
                return Page()
            return replace(known or Page(digest=str(url)), problem=str(problem))
        await asyncio.to_thread(file.write_bytes, encode(asdict(replace(page, changed=changed))))
        return page

    async def _get(self, url: URL, headers: dict[str, str]) -> Fetched | URL:
        async def once() -> Fetched | URL:
            await asyncio.sleep((await self._robots(url)).crawl_delay(AGENT) or 0)
            try:
                return await fetch_once(url, headers, allow_private=self.allow_private, max_bytes=LARGEST_PAGE)
            except HttpStatus as refusal:
                wait = refusal.headers.get("Retry-After", "")
                if refusal.status == 429 or (refusal.status == 503 and wait):
                    after = float(wait) if wait.isdecimal() else UNSTATED_WAIT_SECONDS
                    raise SendLater("{host} is limiting our rate.", host=url.host, after=max(after, 0.1)) from None
                raise

        found = await paced(once)
        self.latest = found if isinstance(found, Fetched) else None
        return found

    async def _robots(self, url: URL) -> "Protego":
        """As in RFC 9309: a missing file allows everything, and one that cannot be reached allows nothing."""
        from protego import Protego

        if (origin := url.origin()) not in self.robots:
            try:
                data = (await fetch(f"{origin}/robots.txt", allow_private=self.allow_private, max_bytes=MIB)).data
            except HttpStatus as refusal:
                if refusal.status >= 500 or refusal.status == 429:
                    raise Problem("robots.txt could not be read. {reason:phrase}", reason=refusal.what) from None
                data = b""
            except PrivateAddress as problem:
                raise Problem(problem.what, next_step="Add it to knowledge.allow_private.") from None
            self.robots[origin] = Protego.parse(data.decode("utf-8-sig", errors="replace"))
        return self.robots[origin]


def _cached(file: Path) -> Page | None:
    with suppress(OSError, ValueError, TypeError):
        return Page(**decode(file.read_text(encoding="utf-8")))
    return None


def _is_sitemap(url: URL) -> bool:
    return url.path.endswith((".xml", ".xml.gz"))


def _is_within(url: URL, start: URL, by_sitemap: bool) -> bool:
    """On the same site, with or without https and www, and in the folder of the first address."""
    if len({((each.host or "").removeprefix("www."), each.explicit_port) for each in (url, start)}) > 1:
        return False
    if by_sitemap or url.path == start.path:
        return _is_sitemap(url) or url.path == start.path or is_worth_fetching(url)
    folder = start.path.rpartition("/")[0] if "." in start.name else start.path.rstrip("/")
    return f"{url.path}/".startswith(f"{folder}/") and is_worth_fetching(url)


def documents(settings: WebsiteSettings, context: Context, cache: Path) -> AsyncGenerator[SourceDocument]:
    return _Crawl(settings, context.settings().section(KnowledgeSettings).allow_private, cache).documents()


SOURCE = SourceType("website", Phrase("Website or sitemap"), WebsiteSettings, documents)
