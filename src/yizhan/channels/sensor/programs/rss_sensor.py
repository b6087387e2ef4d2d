"""Reports what is new in the RSS or Atom feeds in FEEDS, looking once in EVERY seconds."""

import hashlib
import html
import os
import re
import sys
import time
from http import HTTPStatus
from http.client import HTTPException
from io import BytesIO
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

import feedparser
from yizhan_sensor import Host, seconds

LARGEST_FEED = 10 << 20
REMEMBERED = 1000
MOST_AT_ONCE = 20
"""More than this is a feed that has renamed its entries, or a very long absence."""


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:12]


def plain(markup: str, most: int) -> str:
    return " ".join(html.unescape(re.sub(r"<[^<>]*>", " ", markup)).split())[:most]


def fetch(url: str, known: dict[str, Any]) -> tuple[Any, dict[str, str]] | None:
    """The feed, and the headers for the next request. None if it has not changed."""
    try:
        with urlopen(Request(url, headers={"User-Agent": "Yizhan", **known.get("ask", {})}), timeout=30) as response:
            body, headers = response.read(LARGEST_FEED + 1), response.headers
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_MODIFIED:
            return None
        raise
    if len(body) > LARGEST_FEED:
        raise ValueError("it is over 10 MiB")
    about = {"content-type": headers.get("Content-Type", "application/xml"), "content-location": url}
    feed = feedparser.parse(BytesIO(body), response_headers=about)
    if not feed.get("version") or (feed.bozo and not feed.entries):
        raise ValueError("it is not RSS or Atom")
    ask = {"If-None-Match": headers.get("ETag"), "If-Modified-Since": headers.get("Last-Modified")}
    return feed, {name: value for name, value in ask.items() if value}


def look(host: Any, url: str, known: dict[str, Any]) -> dict[str, Any]:
    """Returns what is now known of the feed. An entry's key keeps it from repeating if this is cut off."""
    if (fetched := fetch(url, known)) is None:
        return known
    feed, ask = fetched
    newest_first = sorted(feed.entries, key=lambda entry: entry.get("published_parsed") or (), reverse=True)
    entries = {
        digest(url + (entry.get("id") or entry.get("link") or entry.get("title") or entry.get("summary", ""))): entry
        for entry in newest_first[:REMEMBERED]
    }
    seen = known.get("seen", list(entries))
    new = [key for key in entries if key not in seen]
    if len(new) > MOST_AT_ONCE:
        print(f"{len(new)} entries are new at once. Only the latest {MOST_AT_ONCE} are reported.")
    for key in reversed(new[:MOST_AT_ONCE]):
        entry, source = entries[key], plain(feed.feed.get("title", ""), 100) or urlsplit(url).hostname
        lines = [f"[{source}] {plain(entry.get('title', ''), 300)}", plain(entry.get("summary", ""), 1000)]
        link = entry.get("link", "")[:2000]
        host.report("\n".join(filter(None, [*lines, link if link.startswith("http") else ""])), key=key)
    return {"ask": ask, "seen": list(dict.fromkeys([*entries, *seen]))[:REMEMBERED]}


def main() -> None:
    host, every, urls = Host(), seconds("EVERY", 900), os.environ.get("FEEDS", "").split()
    if not 0 < len(urls) <= 50 or not all(url.startswith(("http://", "https://")) for url in urls):
        sys.exit("FEEDS must be 1 to 50 http(s) addresses with spaces between them. Set it in the sensor's `env`.")
    stored = host.call("load")
    state: dict[str, Any] = {
        name: stored.get(name, {}) if isinstance(stored, dict) else {} for name in map(digest, urls)
    }
    while True:
        for url in urls:
            host.call("heartbeat", seconds=300)
            try:
                known = look(host, url, state[digest(url)])
            except (OSError, ValueError, HTTPException) as error:
                print(f"The feed at {urlsplit(url).hostname} could not be read: {error}")
                continue
            if known != state[digest(url)]:
                state[digest(url)] = known
                host.call("save", state=state)
        host.call("heartbeat", seconds=every + 300)
        time.sleep(every)


if __name__ == "__main__":
    main()
