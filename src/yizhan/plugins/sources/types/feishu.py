"""A Feishu wiki, read as the bot of one of our channels."""

from collections.abc import AsyncGenerator
from functools import partial
from pathlib import Path

from pydantic import Field

from yizhan.channels.feishu.api import QUOTA_SPENT, Api, FeishuError
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.channels.wire import paced
from yizhan.core.channel import LONGEST_WAIT, SendLater
from yizhan.core.json import Json
from yizhan.core.validation import explained
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import SourceSettings
from yizhan.plugins.sources.interface import Restriction, SourceDocument, SourceType, Withheld
from yizhan.plugins.sources.wiki_tree import Node, feishu_node, wiki_documents


class FeishuWikiSettings(SourceSettings):
    channel: str
    """The id of the channel whose app reads it."""
    wiki: str = Field(
        pattern=explained(r"^\w+$", Phrase("write the wiki's id alone, not its address")),
        examples=["7034502641455497244"],
    )
    """The id of the wiki space."""


class _Wiki:
    def __init__(self, settings: FeishuWikiSettings, context: Context) -> None:
        channel = context.settings().channel(settings.channel)
        if not isinstance(channel, FeishuSettings):
            raise Problem(
                "{channel} is not a feishu channel.", next_step="Give the id of one.", channel=settings.channel
            )
        self._settings, self._api = settings, Api(channel, context)
        self._site = "https://larksuite.com" if "larksuite" in channel.base_url else "https://feishu.cn"

    async def children(self, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        path = f"/wiki/v2/spaces/{self._settings.wiki}/nodes"
        page = await self._get(path, page_size="50", parent_node_token=parent, page_token=cursor)
        nodes = [node for each in page.get("items") or () if (node := feishu_node(each, self._site))]
        return nodes, page["page_token"] if page["has_more"] else None

    async def inherits(self, node: Node) -> bool:
        found = await self._get(f"/drive/v2/permissions/{node.id}/public", type="wiki")
        return found["permission_public"].get("lock_switch") is False

    async def readers(self, node: Node) -> Restriction:
        found = await self._get(f"/drive/v1/permissions/{node.id}/members", type="wiki", fields="type")
        groups, people = [], []
        for member in found.get("items") or ():
            if member["member_type"] == "openid":
                people.append(f"{self._settings.channel}:{member['member_id']}")
            else:
                groups.append(member["type" if member["member_type"] == "wikispaceid" else "member_id"])
        return Restriction(groups, people)

    async def read(self, document: str) -> str:
        found = await self._get("/docs/v1/content", doc_token=document, doc_type="docx", content_type="markdown")
        return str(found["content"])

    async def _get(self, path: str, **query: str | None) -> Json:
        params = {name: value for name, value in query.items() if value}
        try:
            found: Json = (await paced(partial(self._api.call, "GET", path, params=params)))["data"]
        except FeishuError as error:
            if error.code == QUOTA_SPENT:
                raise SendLater(str(error), after=LONGEST_WAIT) from None
            raise Withheld(error.what, next_step=error.next_step or "Add the app to the wiki's members.") from None
        return found


def documents(settings: FeishuWikiSettings, context: Context, _: Path) -> AsyncGenerator[SourceDocument]:
    return wiki_documents(_Wiki(settings, context), ".md")


SOURCE = SourceType("feishu", Phrase("Feishu wiki"), FeishuWikiSettings, documents, True)
