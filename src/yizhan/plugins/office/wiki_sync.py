"""Keeps the knowledge base true to the wikis and documents in `office.sync`."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from yizhan.channels.signed_in.clis import CliRefused, Dws, LarkCli
from yizhan.config.settings import Settings
from yizhan.core.readers import Audience
from yizhan.identity.audiences import audience_named
from yizhan.plugin import Problem
from yizhan.plugins.knowledge.api import Library
from yizhan.plugins.office.config import OfficeSettings, SyncedSource
from yizhan.plugins.office.wiki_pages import DingTalkWiki, FeishuWiki, Wiki, walk

ROOT = "office:"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WikiSync:
    library: Library
    settings: Settings

    async def run(self, sources: Sequence[SyncedSource]) -> None:
        """Withdrawals and audiences come first, since they must hold even while a platform cannot be reached."""
        tops = tuple(f"{_top(source)}/" for source in sources)
        for held in await self.library.documents(ROOT):
            if not held.source.startswith(tops):
                await self.library.remove(held.source)
        for source in sources:
            await self._restrict(source)
        for source in sources:
            try:
                await self._sync(source)
            except Problem as problem:
                log.warning("%s was not synced, and its documents were kept: %s", _top(source), problem)

    async def _restrict(self, source: SyncedSource) -> None:
        try:
            audience = audience_named(source.audience, self.settings) or Audience()
        except Problem as problem:
            log.error("Nobody may read %s for now: %s", _top(source), problem)
            audience = Audience()
        await self.library.restrict(_top(source), audience)

    async def _sync(self, source: SyncedSource) -> None:
        path = self.settings.section(OfficeSettings).programs[source.platform]
        wiki: Wiki = DingTalkWiki(Dws(path)) if source.platform == "dingtalk" else FeishuWiki(LarkCli(path))
        wanted: dict[str, tuple[str, ...]] = {source.document: ()} if source.document else {}
        if source.wiki:
            wanted = {
                node.document: (*above, node.title) async for above, node in walk(wiki, source.wiki) if node.document
            }
        kept = {f"{_top(source)}/{document}" for document in wanted}
        held = {each.source for each in await self.library.documents(_top(source))}
        for gone in sorted(held - kept):
            await self.library.remove(gone)
        for document, titles in wanted.items():
            place = f"{_top(source)}/{document}"
            try:
                title, text = await wiki.read(document)
            except CliRefused as refusal:
                if refusal.passing:
                    raise
                log.warning("%s can no longer be read, and is left out: %s", place, refusal)
                if place in held:
                    await self.library.remove(place)
            else:
                name = "/".join(" ".join(each.replace("/", " ").split()) or document for each in titles or [title])
                await self.library.put(place, f"{name}.md", text)


def _top(source: SyncedSource) -> str:
    return f"{ROOT}//{source.platform}/{source.wiki or source.document}"
