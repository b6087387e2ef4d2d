"""Lists and reads DingTalk's and Feishu's wikis. Output of an unknown shape is a Problem, never "empty"."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Any, Protocol

from yizhan.channels.signed_in.clis import Dws, LarkCli
from yizhan.plugin import Problem

MOST_LISTINGS = 5000


@dataclass(frozen=True)
class Node:
    id: str
    title: str
    document: str
    """The id by which its text is read. Empty for a folder, a sheet or a file."""
    has_children: bool


class Wiki(Protocol):
    async def children(self, wiki: str, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        """One page of them, and the cursor of the next."""

    async def read(self, document: str) -> tuple[str, str]:
        """Its title, which may be empty, and its Markdown."""


@dataclass(frozen=True)
class DingTalkWiki:
    dws: Dws

    async def children(self, wiki: str, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        page = await self.dws.call("wiki node list", {"workspace": wiki, "folder": parent, "cursor": cursor})
        nodes = []
        for each in _field(page, list, "nodes"):
            node, folder = _field(each, str, "nodeId"), str(each.get("nodeType")).lower() == "folder"
            text = not folder and each.get("extension") in (None, "", "adoc")
            nodes.append(Node(node, str(each.get("name") or ""), node * text, folder or bool(each.get("hasChildren"))))
        more = page.get("hasMore", page.get("nextPageToken"))
        return nodes, _field(page, str, "nextPageToken", "nextCursor") if more else None

    async def read(self, document: str) -> tuple[str, str]:
        page = await self.dws.call("doc read", {"node": document})
        text = _field(page, str, "markdown", "content")
        return str(page.get("title") or ""), text


@dataclass(frozen=True)
class FeishuWiki:
    lark: LarkCli

    async def children(self, wiki: str, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        flags = {"space-id": wiki, "parent-node-token": parent, "page-token": cursor}
        page = await self.lark.call("wiki +node-list", flags)
        nodes = []
        for each in _field(page, list, "nodes"):
            node = _field(each, str, "node_token")
            # A shortcut shows a page of some other space, which this space's audience may not be meant to read.
            if each.get("node_type") != "shortcut":
                document = _field(each, str, "obj_token") if each.get("obj_type") == "docx" else ""
                nodes.append(Node(node, str(each.get("title") or ""), document, bool(each.get("has_child"))))
        return nodes, _field(page, str, "page_token") if page.get("has_more") else None

    async def read(self, document: str) -> tuple[str, str]:
        page = await self.lark.call("docs +fetch", {"doc": document, "doc-format": "markdown"})
        text = re.sub(r"\A\s*<title>(.*?)</title>", r"# \1\n", _field(_field(page, dict, "document"), str, "content"))
        heading = re.match(r"\s*# (.+)", text)
        return heading[1] if heading else "", text


async def walk(source: Wiki, wiki: str) -> AsyncIterator[tuple[tuple[str, ...], Node]]:
    """Every node, with the titles of those above it."""
    waiting: list[tuple[tuple[str, ...], str | None, str | None]] = [((), None, None)]
    seen: set[str] = set()
    for _ in range(MOST_LISTINGS):
        above, parent, cursor = waiting.pop()
        nodes, following = await source.children(wiki, parent, cursor)
        if following is not None:
            if following in ("", cursor):
                raise _unknown_shape("a cursor for its next page")
            waiting.append((above, parent, following))
        for node in (node for node in nodes if node.id not in seen):
            seen.add(node.id)
            yield above, node
            if node.has_children:
                waiting.append(((*above, node.title), node.id, None))
        if not waiting:
            return
    raise Problem(f"The wiki has more than {MOST_LISTINGS:,} folders.", next_step="Sync single documents instead.")


def _field(printed: object, kind: type, *names: str) -> Any:
    found = [printed.get(name) for name in names] if isinstance(printed, dict) else []
    for value in found:
        if isinstance(value, kind):
            return value
    raise _unknown_shape(f"`{names[0]}`")


def _unknown_shape(lacking: str) -> Problem:
    return Problem(f"The program's output lacks {lacking}.", next_step="Check its version against docs/office.md.")
