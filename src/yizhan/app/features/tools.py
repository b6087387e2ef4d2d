"""The toolbox, and the tools that belong to no other feature."""

from yizhan.agent.parking import Resume
from yizhan.app.space import Space
from yizhan.jobs.job import Handler, Job
from yizhan.store import tool_calls
from yizhan.tools.catalogue import Catalogue
from yizhan.tools.sandbox import Sandbox
from yizhan.tools.toolbox import Toolbox
from yizhan.turns.feature import Feature, PersonalData
from yizhan.turns.resuming import Resuming


def build_toolbox(space: Space) -> Toolbox:
    catalogue = Catalogue(lambda: space.features.tools, space.settings, space.store, lambda: space.index)
    return Toolbox(catalogue, space.store, space.settings, space.clock, space.secrets, space.simulated)


def sandbox_of(space: Space) -> Sandbox:
    return Sandbox(space.settings, space.folder / "workspaces", space.home.path, space.simulated)


def build(space: Space) -> Feature:
    async def resume(job: Job[Resume]) -> None:
        await Resuming(space.store, space.settings, space.clock, space.features, space.agent).resume(job)

    return Feature(
        jobs=[Handler(Resume, resume)],
        personal_data=[PersonalData("tool_calls", tool_calls.export, tool_calls.erase)],
    )
