"""Walks a wiki in which a page has its parent's readers until it is given its own, as in Feishu and DingTalk."""

from collections.abc import AsyncGenerator
from functools import partial
from typing import Protocol

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.plugin import Phrase, Problem
from yizhan.plugins.sources.interface import Restriction, SourceDocument, Withheld, title_of

MOST_LISTINGS = 20_000


@frozen
class Node:
    id: str
    title: str
    document: str
    """The id by which its text is read. Empty for a folder, a sheet or a file."""
    has_children: bool
    version: str = ""
    url: str = ""


class Wiki(Protocol):
    """What is said of one node raises Withheld if the platform refuses to say it."""

    async def children(self, parent: str | None, cursor: str | None) -> tuple[list[Node], str | None]:
        """One page of them, and the cursor of the next."""

    async def inherits(self, node: Node) -> bool:
        """Whether all who may read its parent may read it."""

    async def readers(self, node: Node) -> Restriction: ...

    async def read(self, document: str) -> str: ...


@frozen
class _Branch:
    titles: tuple[str, ...] = ()
    restricted: bool = False
    withheld: str = ""


async def wiki_documents(wiki: Wiki, suffix: str) -> AsyncGenerator[SourceDocument]:
    waiting: list[tuple[_Branch, str | None, str | None]] = [(_Branch(), None, None)]
    seen: set[str] = set()
    for _ in range(MOST_LISTINGS):
        above, parent, cursor = waiting.pop()
        nodes, following = await wiki.children(parent, cursor)
        if following is not None:
            if following in ("", cursor):
                raise Problem("The wiki's list has no cursor for its next page.", next_step="Try later.")
            waiting.append((above, parent, following))
        for node in (node for node in nodes if node.id not in seen and (node.document or node.has_children)):
            seen.add(node.id)
            branch = await _branch(wiki, above, node)
            if node.document:
                yield await _document(wiki, branch, node, suffix)
            if node.has_children:
                waiting.append((branch, node.id, None))
        if not waiting:
            return
    raise Problem(
        "The wiki has more than {most_listings:,} folders.",
        next_step="Split it into several wikis.",
        most_listings=MOST_LISTINGS,
    )


async def _branch(wiki: Wiki, above: _Branch, node: Node) -> _Branch:
    titles = (*above.titles, node.title)
    if above.restricted or above.withheld:
        return _Branch(titles, above.restricted, above.withheld)
    try:
        return _Branch(titles, not await wiki.inherits(node))
    except Withheld as refusal:
        return _Branch(titles, withheld=Phrase("Its permissions could not be read. {reason:phrase}", reason=refusal).en)


async def _document(wiki: Wiki, branch: _Branch, node: Node, suffix: str) -> SourceDocument:
    restrictions, withheld = [], branch.withheld
    try:
        restrictions = [await wiki.readers(node)] if branch.restricted else []
    except Withheld as refusal:
        withheld = Phrase("It is restricted. {reason:phrase}", reason=refusal).en
    read = partial(wiki.read, node.document)
    title = title_of(*branch.titles)
    return SourceDocument(node.document, title, read, node.version, node.url, suffix, restrictions, withheld)


def feishu_node(listed: Json, site: str = "https://feishu.cn") -> Node | None:
    """None for a shortcut. It shows a page of some other wiki, which this one's readers may not be meant to read."""
    if listed.get("node_type") == "shortcut":
        return None
    node, document = listed["node_token"], listed["obj_token"] if listed.get("obj_type") == "docx" else ""
    url, version = listed.get("url") or f"{site}/wiki/{node}", str(listed.get("obj_edit_time") or "")
    return Node(node, str(listed.get("title") or ""), document, bool(listed.get("has_child")), version, url)
