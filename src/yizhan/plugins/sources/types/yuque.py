"""The published documents of one of Yuque's knowledge bases."""

from collections.abc import AsyncGenerator
from functools import partial
from pathlib import Path

from pydantic import Field, SecretStr, field_validator
from yarl import URL

from yizhan.plugin import Context, Phrase
from yizhan.plugins.sources.config import SourceSettings, WebAddress
from yizhan.plugins.sources.interface import SourceDocument, SourceType, title_of
from yizhan.plugins.sources.types.rest import Rest, html_page

PAGE_SIZE = 100
_OPENNESS = (0, 2, 1)
"""The values of `public`: private, open to the company, open to all."""
_CLOSED = Phrase("It is less open than its knowledge base, and Yuque does not say who may read it.").en


class YuqueSettings(SourceSettings):
    url: WebAddress = Field(examples=["https://example.yuque.com/team/handbook"])
    """The address of a knowledge base."""
    secret: SecretStr
    """A token that may read it."""

    @field_validator("url")
    @classmethod
    def _names_a_book(cls, url: str) -> str:
        if len(URL(url).path.strip("/").split("/")) < 2:
            raise ValueError(
                Phrase("give the address of a knowledge base, such as https://www.yuque.com/team/handbook")
            )
        return url


async def documents(settings: YuqueSettings, context: Context, _: Path) -> AsyncGenerator[SourceDocument]:
    url = URL(settings.url)
    site, book = url.origin(), "/".join(url.raw_parts[1:3])
    rest = Rest(context, "Yuque", f"{site}/api/v2/repos/{book}", {"X-Auth-Token": settings.password})
    openness = _OPENNESS.index((await rest.call(""))["data"]["public"])
    offset = 0
    while found := (await rest.call("/docs", offset=offset, limit=PAGE_SIZE))["data"]:
        offset += len(found)
        for each in found:
            if each["type"] == "Doc" and str(each["status"]) == "1":
                yield SourceDocument(
                    str(each["id"]),
                    title_of(each["title"]),
                    partial(_text, rest, each["id"]),
                    version=f"{each['content_updated_at']} {each.get('published_at')}",
                    url=f"{site}/{book}/{each['slug']}",
                    suffix=".html",
                    withheld=_CLOSED * (_OPENNESS.index(each["public"]) < openness),
                )


async def _text(rest: Rest, document: int) -> str:
    found = (await rest.call(f"/docs/{document}"))["data"]
    return html_page(found["title"], (found["body_html"] or "").replace("<!doctype html>", ""))


SOURCE = SourceType("yuque", Phrase("Yuque"), YuqueSettings, documents)
