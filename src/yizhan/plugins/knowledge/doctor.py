"""What `yizhan doctor` says of the knowledge base."""

from collections.abc import AsyncIterator

from yizhan.core.finding import Finding
from yizhan.plugin import Context
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.tables import entries


async def check_library(context: Context) -> AsyncIterator[Finding]:
    store, name = context.store, context.name
    if copies := await store.read(documents.quarantined):
        what = f"Documents that repeat restricted text and wait for a decision: {len(copies)}."
        yield Finding(f"copies {name}", "note", f"{what} See `yizhan kb list --space {name}`.")
    if outdated := sum(each.outdated for each in await store.read(documents.within)):
        what = f"Documents that an earlier version read, and may have misread: {outdated}."
        yield Finding(f"old readings {name}", "note", f"{what} `yizhan kb list --space {name}` marks them.")
    passages = (await store.read(entries.heads)).get("documents")
    if passages and passages.size:
        yield Finding(f"knowledge {name}", "ok", f"{passages.size} passages")
    else:
        yield Finding(f"knowledge {name}", "note", "No documents yet. Add some with `yizhan kb add FOLDER`.")
