"""The pages and database rows that have been shared with one of Notion's connections."""

import re
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr

from yizhan.core.json import Json
from yizhan.plugin import Context, Phrase, Problem, escape
from yizhan.plugins.sources.config import SourceSettings, WebAddress
from yizhan.plugins.sources.interface import SourceDocument, SourceType, Withheld, title_of
from yizhan.plugins.sources.types.rest import Rest

API_VERSION = "2025-09-03"
UNSETTLED_SECONDS = 120
"""Times of edits are rounded to the minute, so a page this fresh could change again and keep its time."""

_WRAPPERS = re.compile(
    r"</?(?:callout|columns?|details|summary|synced_block\w*|page|database|mention-\w+|empty-block|unknown|span"
    r'|table_of_contents)\b[^>]*>| \{(?:color|toggle)="[^}]*\}'
)
_DATE = re.compile(r'<mention-date start="([^"]*)"(?: end="([^"]*)")?[^>]*>')
_TABLE = re.compile(r"\s*<table[ >]")


class NotionSettings(SourceSettings):
    secret: SecretStr = Field(examples=["ntn_…"])
    """The token of a connection that may read content."""
    url: WebAddress = Field(default="https://api.notion.com", examples=["https://api.notion.com"])
    """Notion's API."""


async def documents(settings: NotionSettings, context: Context, _: Path) -> AsyncGenerator[SourceDocument]:
    headers = {"Authorization": f"Bearer {settings.password}", "Notion-Version": API_VERSION}
    rest = Rest(context, "Notion", settings.url.rstrip("/"), headers)
    query: Json = {"filter": {"property": "object", "value": "page"}, "page_size": 100}
    while True:
        found = await rest.call("/v1/search", query)
        for page in (each for each in found["results"] if not (each.get("in_trash") or each.get("archived"))):
            title = "".join(_shown(each) for each in page["properties"].values() if each["type"] == "title")
            edited = page["last_edited_time"]
            settled = context.clock.now() - datetime.fromisoformat(edited).timestamp() > UNSETTLED_SECONDS
            read = partial(_text, rest, page, title)
            yield SourceDocument(page["id"], title_of(title), read, edited * settled, page["url"], ".md")
        if (found.get("request_status") or {}).get("type") == "incomplete":
            raise Problem("Notion lists only part of these pages.", next_step="Share fewer with each connection.")
        if not found["has_more"]:
            return
        query["start_cursor"] = found["next_cursor"]


async def _text(rest: Rest, page: Json, title: str) -> str:
    first = await rest.call(f"/v1/pages/{page['id']}/markdown")
    parts = [first["markdown"]]
    # A long page is cut off, and names the blocks that are left. The list grows as it is walked.
    blocks = list(first["unknown_block_ids"]) if first["truncated"] else []
    for block in blocks:
        with suppress(Withheld):
            more = await rest.call(f"/v1/pages/{block}/markdown")
            parts.append(more["markdown"])
            blocks += [each for each in more["unknown_block_ids"] if more["truncated"] and each not in blocks]
    values = ((name, _shown(each)) for name, each in page["properties"].items() if each["type"] != "title")
    properties = "\n".join(f"- {escape(name)}: {escape(value)}" for name, value in values if value)
    return "\n\n".join([f"# {escape(' '.join(title.split()))}", properties, "".join(_common_mark("\n".join(parts)))])


def _common_mark(text: str) -> Iterator[str]:
    """Notion writes a block to a line, and indents children with tabs, which would read as code."""
    fenced = in_table = False
    for line in text.split("\n"):
        if line.lstrip().startswith("```"):
            fenced = not fenced
            yield f"{line.lstrip()}\n"
        elif fenced:
            yield f"{line}\n"
        else:
            in_table = (in_table or bool(_TABLE.match(line))) and "</table>" not in line
            plain = _WRAPPERS.sub("", _DATE.sub(lambda found: " to ".join(filter(None, found.groups())), line))
            yield plain.lstrip("\t") + ("\n" if in_table else "\n\n")


def _shown(value: Any) -> str:
    """A property as its reader sees it. Relations and files show nothing."""
    match value:
        case list():
            return ("" if value and "plain_text" in value[0] else ", ").join(filter(None, map(_shown, value)))
        case {"plain_text": text} | {"name": text}:
            return str(text or "")
        case {"start": start}:
            return " to ".join(filter(None, [start, value.get("end")]))
        case {"type": kind}:
            return _shown(value.get(kind))
        case bool():
            return "yes" if value else "no"
        case str() | int() | float():
            return str(value)
    return ""


SOURCE = SourceType("notion", Phrase("Notion"), NotionSettings, documents)
