"""A DingTalk wiki, read by the bot of one of our channels, in the name of one of its members."""

from collections.abc import AsyncGenerator, Iterator
from functools import partial
from html import escape
from pathlib import Path
from urllib.parse import urlencode

from pydantic import Field

from yizhan.channels.dingtalk.api import Api
from yizhan.channels.dingtalk.settings import DingTalkSettings
from yizhan.channels.wire import paced
from yizhan.core.channel import LONGEST_WAIT, SendLater, Undeliverable
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.validation import explained
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings
from yizhan.plugins.sources.interface import Restriction, SourceDocument, SourceType, Withheld
from yizhan.plugins.sources.wiki_tree import Node, wiki_documents

READING_ROLES = ("OWNER", "MANAGER", "EDITOR", "DOWNLOADER", "READER")


class DingTalkWikiSettings(SourceSettings):
    channel: str
    """The id of the channel whose app reads it."""
    wiki: str = Field(
        pattern=explained(r"^[\w-]+$", Phrase("write the wiki's id alone, not its address")),
        examples=["r9xmyy5837EpWmEO"],
    )
    """The id of the wiki."""
    user: str = Field(examples=["manager1234"])
    """The user id of somebody who manages the wiki. DingTalk lets an app read only in a person's name."""


@frozen
class _Wiki:
    settings: DingTalkWikiSettings
    api: Api
    operator: str

    async def children(self, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        if parent is None:
            found = await self._call(f"/v2.0/wiki/workspaces/{self.settings.wiki}", operatorId=self.operator)
            parent = found["workspace"]["rootNodeId"]
        query = {"parentNodeId": parent, "operatorId": self.operator, "maxResults": "50", "nextToken": cursor}
        page = await self._call("/v2.0/wiki/nodes", None, **query)
        nodes = [
            Node(
                each["nodeId"],
                each["name"].removesuffix(".adoc"),
                each["nodeId"] if each.get("extension") == "adoc" else "",
                each["type"] == "FOLDER" or bool(each.get("hasChildren")),
                str(each.get("modifiedTimestamp") or ""),
                each.get("url") or "",
            )
            for each in page["nodes"]
        ]
        return nodes, page.get("nextToken") or None

    async def inherits(self, node: Node) -> bool:
        path = f"/v2.0/storage/spaces/dentries/{node.id}/permissions/inheritances"
        return (await self._call(path, unionId=self.operator)).get("inheritance") == "PASS_ON"

    async def readers(self, node: Node) -> Restriction:
        path = f"/v2.0/storage/spaces/dentries/{node.id}/permissions/query"
        members: list[Json] = []
        option: Json = {"maxResults": 50}
        while option.get("nextToken") != "":
            page = await self._call(path, {"option": option}, unionId=self.operator)
            members += [each["member"] for each in page["permissions"] if each["role"]["id"] in READING_ROLES]
            option["nextToken"] = page.get("nextToken") or ""
        people = [f"{self.settings.channel}:{each['id']}" for each in members if each["type"] == "USER"]
        return Restriction([f"{each['type']} {each['id']}" for each in members if each["type"] != "USER"], people)

    async def read(self, document: str) -> str:
        found = await self._call(f"/v1.0/doc/suites/documents/{document}/blocks", operatorId=self.operator)
        return "".join(_html(found["result"]["data"]))

    async def _call(self, path: str, body: Json | None = None, **query: str | None) -> Json:
        address = f"{path}?{urlencode({name: value for name, value in query.items() if value})}"
        try:
            return await paced(partial(self.api.call, "GET" if body is None else "POST", address, body))
        except Undeliverable as refusal:
            # A quota that is spent says nothing of who may read the page.
            if "Limit" in refusal.what.en:
                raise SendLater(refusal.what, after=LONGEST_WAIT) from None
            raise Withheld(refusal.what, next_step=refusal.next_step) from None


def _html(blocks: list[Json]) -> Iterator[str]:
    for block in blocks:
        kind = block["blockType"]
        own, children = block.get(kind) or {}, block.get("children") or []
        if kind in ("callout", "columns"):
            yield from _html(children)
        elif kind == "table":
            rows = ("".join(f"<td>{escape(cell)}</td>" for cell in row) for row in own.get("cells") or ())
            yield f"<table>{''.join(f'<tr>{row}</tr>' for row in rows)}</table>"
        elif text := _inline(children) or escape(own.get("text") or ""):
            # The level is a number in the reference, and `heading-1` in some answers.
            tag = f"h{str(own.get('level', 1))[-1]}" if kind == "heading" else "p"
            yield f"<ul><li>{text}</li></ul>" if kind.endswith("List") else f"<{tag}>{text}</{tag}>"


def _inline(children: list[Json]) -> str:
    """`stike` is DingTalk's spelling."""
    texts = ((escape(each.get("text") or "") or _inline(each.get("children") or []), each) for each in children)
    return "".join(f"<s>{text}</s>" if each.get("stike") else text for text, each in texts)


async def documents(settings: DingTalkWikiSettings, context: Context, _: Path) -> AsyncGenerator[SourceDocument]:
    channel = context.settings().channel(settings.channel)
    if not isinstance(channel, DingTalkSettings):
        raise Problem("{channel} is not a dingtalk channel.", next_step="Give the id of one.", channel=settings.channel)
    api = Api(channel, context)
    user = await paced(partial(api.call_old_host, "/topapi/v2/user/get", {"userid": settings.user}))
    async for document in wiki_documents(_Wiki(settings, api, user["result"]["unionid"]), ".html"):
        yield document


SOURCE = SourceType("dingtalk", Phrase("DingTalk wiki"), DingTalkWikiSettings, documents, True)
