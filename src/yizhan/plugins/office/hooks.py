"""The office tools, and the sync of wikis into the knowledge base."""

from functools import lru_cache

from yizhan.plugin import Context, Hooks, JobHandler, Tool, Turn
from yizhan.plugins.office.config import OfficeSettings, SyncedSource
from yizhan.plugins.office.jobs import SyncWikis, WikiSchedule
from yizhan.plugins.workspace.api import Workspaces, sandbox_of


def setup(context: Context) -> Hooks:
    @lru_cache(maxsize=1)
    def tools_for(office: str) -> list[Tool]:
        from yizhan.plugins.office.tools import office_tools

        return office_tools(OfficeSettings.model_validate_json(office), Workspaces(sandbox_of(context)))

    async def tools(turn: Turn) -> list[Tool]:
        office = context.settings().section(OfficeSettings)
        return tools_for(office.model_dump_json()) if office.programs else []

    async def sync(sources: list[SyncedSource]) -> None:
        from yizhan.plugins.office.wiki_sync import sync_wikis

        await sync_wikis(context, sources)

    if context.simulated:
        return Hooks(tool_sources=[tools])
    schedule = WikiSchedule(context.name, context.store, context.settings, context.clock, sync)
    return Hooks(tool_sources=[tools], jobs=[JobHandler(SyncWikis, schedule.run)], on_config=[schedule.apply_config])
