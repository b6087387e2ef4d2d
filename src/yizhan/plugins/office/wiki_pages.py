"""Lists and reads DingTalk's and Feishu's wikis. Output of an unknown shape is a Problem, never "empty"."""

import re
from typing import Any

from yizhan.channels.signed_in.clis import CliRefused, Dws, LarkCli
from yizhan.channels.signed_in.program import Flags
from yizhan.core.frozen import frozen
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sources.api import Node, Restriction, Withheld, feishu_node

# A program's ids of people are not those of any channel, so a page's own readers cannot be mapped.
_UNMAPPED = Phrase("To share it all the same, name it as a `document` under office.sync.")


@frozen
class DingTalkWiki:
    dws: Dws
    wiki: str | None

    async def children(self, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        page = await self.dws.call("wiki node list", {"workspace": self.wiki, "folder": parent, "cursor": cursor})
        nodes = []
        for each in _field(page, list, "nodes"):
            node, folder = _field(each, str, "nodeId"), str(each.get("nodeType")).lower() == "folder"
            text = not folder and each.get("extension") in (None, "", "adoc")
            title, has_children = str(each.get("name") or ""), folder or bool(each.get("hasChildren"))
            nodes.append(Node(node, title, node * text, has_children, url=self.url(node)))
        more = page.get("hasMore", page.get("nextPageToken"))
        return nodes, _field(page, str, "nextPageToken", "nextCursor") if more else None

    async def inherits(self, node: Node) -> bool:
        found = await _of_one_page(self.dws, "drive permission get-setting", {"node": node.id})
        return isinstance(found, dict) and found.get("permissionMode") == "INHERITED"

    async def readers(self, node: Node) -> Restriction:
        raise Withheld(_UNMAPPED)

    async def read(self, document: str) -> str:
        return (await self.titled(document))[1]

    async def titled(self, document: str) -> tuple[str, str]:
        """Its title, which may be empty, and its Markdown."""
        page = await _of_one_page(self.dws, "doc read", {"node": document})
        text = _field(page, str, "markdown", "content")
        return str(page.get("title") or ""), text

    def url(self, document: str) -> str:
        return f"https://alidocs.dingtalk.com/i/nodes/{document}"


@frozen
class FeishuWiki:
    lark: LarkCli
    wiki: str | None

    async def children(self, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        flags = {"space-id": self.wiki, "parent-node-token": parent, "page-token": cursor}
        page = await self.lark.call("wiki +node-list", flags)
        nodes = [node for each in _field(page, list, "nodes") if (node := feishu_node(each))]
        return nodes, _field(page, str, "page_token") if page.get("has_more") else None

    async def inherits(self, node: Node) -> bool:
        found = await _of_one_page(self.lark, "drive +permission-get-setting", {"token": node.id, "type": "wiki"})
        return _field(found, dict, "permission_public").get("lock_switch") is False

    async def readers(self, node: Node) -> Restriction:
        raise Withheld(_UNMAPPED)

    async def read(self, document: str) -> str:
        return (await self.titled(document))[1]

    async def titled(self, document: str) -> tuple[str, str]:
        page = await _of_one_page(self.lark, "docs +fetch", {"doc": document, "doc-format": "markdown"})
        text = re.sub(r"\A\s*<title>(.*?)</title>", r"# \1\n", _field(_field(page, dict, "document"), str, "content"))
        heading = re.match(r"\s*# (.+)", text)
        return heading[1] if heading else "", text

    def url(self, document: str) -> str:
        return f"https://feishu.cn/docx/{document}"


async def _of_one_page(program: Dws | LarkCli, command: str, flags: Flags) -> Any:
    try:
        return await program.call(command, flags)
    except CliRefused as refusal:
        # A missing scope is reported like an expired sign-in, but waiting does not mend it.
        if refusal.passing and "scope" not in refusal.what.en.lower():
            raise
        raise Withheld(refusal.what, next_step=refusal.next_step) from None


def _field(printed: object, kind: type, *names: str) -> Any:
    found = [printed.get(name) for name in names] if isinstance(printed, dict) else []
    for value in found:
        if isinstance(value, kind):
            return value
    raise Problem(
        "The program's output lacks `{names}`.", next_step="Check its version against docs/office.md.", names=names[0]
    )
