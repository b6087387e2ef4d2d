"""One space of Confluence, Cloud or Data Center: its pages, blog posts and attachments."""

import html
import re
from base64 import b64encode
from collections.abc import AsyncGenerator, AsyncIterator
from functools import partial
from pathlib import Path

from pydantic import Field, SecretStr, field_validator

from yizhan.channels import wire
from yizhan.core.json import Json
from yizhan.documents.limits import ReadLimits
from yizhan.documents.names import FORMATS, suffix_of
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings, WebAddress
from yizhan.plugins.sources.interface import Restriction, SourceDocument, SourceType, Withheld, title_of
from yizhan.plugins.sources.types.rest import Rest, html_page

_SPACE = re.compile(r"(.+?)/(?:spaces|display)/([~\w:-]+)(?:[/?#].*)?")
_EXPAND = "version,ancestors,restrictions.read.restrictions.user,restrictions.read.restrictions.group"
_NAMED = r'<ri:(?:page|attachment)\b[^>]*?ri:(?:content-title|filename)="([^"]*)"[^>]*/>'
_STORAGE_FORMAT = (
    (r"<!\[CDATA\[(.*?)\]\]>", lambda found: html.escape(found[1])),
    (r"<ac:image\b[^>]*(?<!/)>.*?</ac:image>", ""),
    (rf"{_NAMED}(?=\s*</ac:link>)", r"\1"),
    (r"<(?:ac|ri):[^>]*/>", ""),
    (r'<ac:parameter ac:name="title">([^<]*)</ac:parameter>', r" \1 "),
    (r"<ac:task-status>(\w+)</ac:task-status>", lambda found: "<br>☑ " if found[1] == "complete" else "<br>☐ "),
    (r"<ac:(parameter|task-id|task-uuid|placeholder|adf-attribute|adf-fallback)\b.*?</ac:\1>", ""),
    (r'<time\b[^>]*datetime="([^"]*)"[^>]*/>', r"\1"),
    (r"<(/?)ac:plain-text-body>", r"<\1pre>"),
    (r"<(/?)ac:(?:rich-text-body|layout-cell)>", r"<\1div>"),
    (r"</?(?:ac|ri):[^>]*>", ""),
)


class ConfluenceSettings(SourceSettings):
    url: WebAddress = Field(examples=["https://example.atlassian.net/wiki/spaces/HR"])
    """The address of a space."""
    user: str | None = Field(default=None, examples=["bot@example.com"])
    """The account whose API token it is. Leave it out for a personal access token."""
    secret: SecretStr
    """An API token, or on Data Center a personal access token."""

    @field_validator("url")
    @classmethod
    def _names_a_space(cls, url: str) -> str:
        if not _SPACE.fullmatch(url):
            raise ValueError(Phrase("give the address of a space, which has /spaces/KEY or /display/KEY in it"))
        return url


class _Space:
    def __init__(self, settings: ConfluenceSettings, context: Context) -> None:
        base_url, self._key = _SPACE.findall(settings.url)[0]
        basic = b64encode(f"{settings.user}:{settings.password}".encode()).decode()
        authorization = f"Basic {basic}" if settings.user else f"Bearer {settings.password}"
        self._rest = Rest(context, "Confluence", base_url, {"Authorization": authorization})
        self._restrictions: dict[str, list[Restriction]] = {}

    async def documents(self) -> AsyncGenerator[SourceDocument]:
        # A site that is open to the public takes an expired token for a visitor, and lists less without a word.
        if (await self._rest.call("/rest/api/user/current"))["type"] == "anonymous":
            raise Problem("Confluence did not accept the secret.", next_step="Make a new token.")
        pages: dict[str, SourceDocument] = {}
        async for found in self._search("type in (page, blogpost)", _EXPAND):
            pages[found["id"]] = page = await self._page(found)
            yield page
        if not pages:
            raise Problem(
                "Confluence lists no page in {key}.", next_step="Let this account view the space.", key=self._key
            )
        async for found in self._search("type = attachment", "version,container"):
            suffix, owner = suffix_of(found["title"]), pages.get(str(found["container"]["id"]))
            if owner and suffix and FORMATS.get(suffix, "ocr") != "ocr":
                title, read = f"{owner.title}/{title_of(found['title'])}", partial(self._download, found)
                version = str(found["version"]["number"])
                yield SourceDocument(
                    found["id"], title, read, version, owner.url, "", owner.restrictions, owner.withheld
                )

    async def _search(self, kinds: str, expand: str) -> AsyncIterator[Json]:
        query = f'space = "{self._key}" and {kinds} order by created'
        page = await self._rest.call("/rest/api/content/search", cql=query, expand=expand, limit=50)
        while True:
            for found in page["results"]:
                yield found
            if not (following := page["_links"].get("next")):
                return
            page = await self._rest.call(f"/{following.lstrip('/')}")

    async def _page(self, found: Json) -> SourceDocument:
        ancestors, restrictions, withheld = found["ancestors"] if found["type"] == "page" else [], [], ""
        if read := found.get("restrictions", {}).get("read"):
            self._restrictions[found["id"]] = _restriction(read)
        try:
            # A page shows only its own restriction, and is under those of all its ancestors too.
            for each in (*ancestors, found):
                restrictions += await self._own_restriction(each["id"])
        except Withheld as refusal:
            withheld = Phrase(
                "Its restrictions, or those of a page above it, could not be read. {reason:phrase}", reason=refusal
            ).en
        title = title_of(*(each.get("title", "") for each in ancestors), found["title"])
        url, version = self._rest.base_url + found["_links"]["webui"], str(found["version"]["number"])
        text = partial(self._text, found["id"])
        return SourceDocument(found["id"], title, text, version, url, ".html", restrictions, withheld)

    async def _own_restriction(self, content: str) -> list[Restriction]:
        if content not in self._restrictions:
            path = f"/rest/api/content/{content}/restriction/byOperation/read"
            read = await self._rest.call(path, expand="restrictions.user,restrictions.group")
            self._restrictions[content] = _restriction(read)
        return self._restrictions[content]

    async def _text(self, content: str) -> str:
        """The stored form, since a rendered page includes other pages, which may have fewer readers."""
        page = await self._rest.call(f"/rest/api/content/{content}", expand="body.storage")
        body = page["body"]["storage"]["value"]
        for pattern, replacement in _STORAGE_FORMAT:
            body = re.sub(pattern, replacement, body, flags=re.DOTALL)
        return html_page(page["title"], body)

    async def _download(self, found: Json) -> bytes:
        rest, most = self._rest, ReadLimits().max_bytes
        url = f"{rest.base_url}/{found['_links']['download'].lstrip('/')}"
        return await wire.download(rest.context.http, url, platform=rest.service, max_bytes=most, headers=rest.headers)


def _restriction(read: Json) -> list[Restriction]:
    """A list that was cut short only leaves readers out."""
    users, groups = (read["restrictions"][kind]["results"] for kind in ("user", "group"))
    return [Restriction([each.get("name") or each["id"] for each in groups])] if users or groups else []


def documents(settings: ConfluenceSettings, context: Context, _: Path) -> AsyncGenerator[SourceDocument]:
    return _Space(settings, context).documents()


SOURCE = SourceType("confluence", Phrase("Confluence"), ConfluenceSettings, documents, True)
