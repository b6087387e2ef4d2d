"""What a crawl needs to know of a page or a sitemap. Everything here blocks."""

import gzip
import hashlib
import io
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace

from lxml import etree, html
from yarl import URL

from yizhan.documents.decoding import decode_text
from yizhan.documents.fetch import Fetched
from yizhan.documents.limits import MIB
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.plugin import Problem

LARGEST_SITEMAP = 50 * MIB
_SITEMAP = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex)\b")
_NOT_DOCUMENTS = ("json_text", "ocr", "archive")
_ASSETS = re.compile(r"\.(?:css|js|svg|ico|woff2?|ttf|mp[34]|webm|mov|exe|dmg|apk|msi|iso|t?gz|rar|7z|xml|rss|atom)")
_VALIDATORS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


@dataclass(frozen=True)
class Page:
    digest: str = ""
    """Empty for what is not to be stored."""
    title: str = ""
    suffix: str = ""
    links: dict[str, str] = field(default_factory=dict)
    """Each with the time of its last change, if a sitemap gives that."""
    moved: bool = False
    is_sitemap: bool = False
    validators: dict[str, str] = field(default_factory=dict)
    """The headers that ask whether it has changed."""
    changed: str = ""
    """The time that the sitemap gave when it was fetched."""
    problem: str = ""


def is_worth_fetching(url: URL) -> bool:
    suffix = suffix_of(url.name)
    return FORMATS.get(suffix) not in _NOT_DOCUMENTS and not _ASSETS.fullmatch(suffix)


def page_of(url: URL, found: Fetched | URL) -> Page:
    if isinstance(found, URL):
        return Page(links=_resolved(url, {str(found): ""}), moved=True)
    data, suffix = found.data, suffix_of(found.name)
    page = Page(validators={ask: found.headers[given] for given, ask in _VALIDATORS.items() if given in found.headers})
    if data.startswith(b"\x1f\x8b") or _SITEMAP.search(data[:2048]):
        return replace(page, links=_resolved(url, _sitemap(data)), is_sitemap=True)
    if not suffix or FORMATS.get(suffix) in (None, *_NOT_DOCUMENTS) or not data.strip():
        return page
    rules, title, links = found.headers.get("X-Robots-Tag", ""), "", {}
    parser = html.HTMLParser(encoding="utf-8")
    if FORMATS[suffix] == "html" and (root := etree.fromstring(decode_text(data).encode(), parser)) is not None:
        metas = (each for each in root.iter("meta") if each.get("name", "").lower() in ("robots", "yizhan"))
        rules = " ".join([rules, *(each.get("content", "") for each in metas)])
        title, base = root.findtext("head/title") or "", _resolved(url, dict.fromkeys(root.xpath("//base/@href"), ""))
        followed = root.xpath("//a[not(contains(@rel, 'nofollow'))]/@href")
        links = _resolved(URL(next(iter(base)), encoded=True) if base else url, dict.fromkeys(followed, ""))
    said = set(re.findall(r"\w+", rules.lower()))
    digest = "" if said & {"noindex", "none"} else hashlib.sha256(data).hexdigest()
    return replace(page, digest=digest, title=title, suffix=suffix, links={} if said & {"nofollow", "none"} else links)


def _sitemap(data: bytes) -> dict[str, str]:
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST_SITEMAP)
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    except (OSError, EOFError, etree.XMLSyntaxError):
        raise Problem("The sitemap is damaged or cut off.", next_step="Check it in a browser.") from None
    return {entry.findtext("{*}loc") or "": entry.findtext("{*}lastmod") or "" for entry in root.iterfind("*")}


def _resolved(base: URL, links: dict[str, str]) -> dict[str, str]:
    found = {}
    for link, changed in links.items():
        with suppress(ValueError):
            url = base.join(URL(link.strip())).with_fragment(None)
            if url.scheme in ("http", "https") and url.host and url.user is None:
                found[str(url)] = changed.strip()
    return found
