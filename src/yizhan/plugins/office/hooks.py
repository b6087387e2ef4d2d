"""The office tools, and the sync of wikis into the knowledge base."""

from functools import lru_cache

from yizhan.app.space import Space
from yizhan.app.wiring.tools import sandbox_of
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.turn import Turn
from yizhan.plugins.knowledge.hooks import open_library
from yizhan.plugins.office.config import OfficeSettings, SyncedSource
from yizhan.plugins.office.jobs import SyncWikis, WikiSchedule
from yizhan.plugins.workspace.tools import Workspaces
from yizhan.tools.tool import Tool


def build(space: Space) -> Feature:
    @lru_cache(maxsize=1)
    def tools_for(office: str) -> list[Tool]:
        from yizhan.plugins.office.tools import office_tools

        return office_tools(OfficeSettings.model_validate_json(office), Workspaces(sandbox_of(space)))

    async def tools(turn: Turn) -> list[Tool]:
        office = space.settings().office
        return tools_for(office.model_dump_json()) if office.programs else []

    async def sync(sources: list[SyncedSource]) -> None:
        from yizhan.plugins.office.wiki_sync import WikiSync

        async with open_library(space) as library:
            await WikiSync(library, space.store, space.settings()).run(sources)

    space.toolbox.add_source(tools)
    if space.simulated:
        return Feature()
    schedule = WikiSchedule(space.name, space.store, space.settings, space.clock, sync)
    return Feature(jobs=[JobHandler(SyncWikis, schedule.run)], on_config=[schedule.apply_config])
