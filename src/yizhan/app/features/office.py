"""The office tools, and the sync of wikis into the knowledge base."""

from functools import lru_cache

from yizhan.app.features.knowledge import open_library
from yizhan.app.features.tools import sandbox_of
from yizhan.app.space import Space
from yizhan.config.office import OfficeSettings, SyncedSource
from yizhan.conversation.turn import Turn
from yizhan.jobs.job import Handler
from yizhan.knowledge.wiki_job import SyncWikis, WikiSchedule
from yizhan.tools.tool import Tool
from yizhan.tools.workspace import Workspaces
from yizhan.turns.feature import Feature


def build(space: Space) -> Feature:
    @lru_cache(maxsize=1)
    def tools_for(office: str) -> list[Tool]:
        from yizhan.tools.office.tools import office_tools

        return office_tools(OfficeSettings.model_validate_json(office), Workspaces(sandbox_of(space)))

    async def tools(turn: Turn) -> list[Tool]:
        office = space.settings().office
        return tools_for(office.model_dump_json()) if office.programs else []

    async def sync(sources: list[SyncedSource]) -> None:
        from yizhan.knowledge.wiki_sync import WikiSync

        async with open_library(space) as library:
            await WikiSync(library, space.store, space.settings()).run(sources)

    space.toolbox.add_source(tools)
    if space.simulated:
        return Feature()
    schedule = WikiSchedule(space.name, space.store, space.settings, space.clock, sync)
    return Feature(jobs=[Handler(SyncWikis, schedule.run)], on_config=[schedule.follow_config])
