"""Keeps the knowledge base true to the wikis and documents in `office.sync`."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import replace
from functools import partial

from yizhan.channels.signed_in.clis import Dws, LarkCli
from yizhan.plugin import Context
from yizhan.plugins.knowledge.api import documents
from yizhan.plugins.office.config import OfficeSettings, SyncedSource
from yizhan.plugins.office.wiki_pages import DingTalkWiki, FeishuWiki
from yizhan.plugins.sources.api import SourceDocument, Sync, Withheld, forget, synced_under, title_of, wiki_documents

ROOT = "office://"


async def sync_wikis(context: Context, sources: Sequence[SyncedSource]) -> None:
    """Withdrawals and audiences come first, since they must hold even while a platform cannot be reached."""
    syncs = [Sync(context, f"{ROOT}{each.platform}/{each.wiki or each.document}", each.audience) for each in sources]
    held = {each.source.rpartition("/")[0] for each in await context.store.read(documents.within, "office:")}
    for top in held.union(await synced_under(context, ROOT)) - {each.top for each in syncs}:
        await forget(context, top)
    for sync in syncs:
        await sync.apply_config()
    programs = context.settings().section(OfficeSettings).programs
    for sync, source in zip(syncs, sources, strict=True):
        await sync.run(_documents(source, programs[source.platform]))


async def _documents(source: SyncedSource, program: str) -> AsyncGenerator[SourceDocument]:
    wiki = (
        DingTalkWiki(Dws(program), source.wiki)
        if source.platform == "dingtalk"
        else FeishuWiki(LarkCli(program), source.wiki)
    )
    if (named := source.document) is None:
        async for document in wiki_documents(wiki, ""):
            yield replace(document, title=f"{document.title}.md")
        return
    # Whoever names one document has chosen its audience, whatever the wiki says.
    document = SourceDocument(named, f"{named}.md", partial(wiki.read, named), url=wiki.url(named))
    try:
        title, _ = await wiki.titled(named)
    except Withheld as refusal:
        yield replace(document, withheld=str(refusal))
    else:
        yield replace(document, title=f"{title_of(title or named)}.md")
