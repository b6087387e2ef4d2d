"""Skills."""

from yizhan.app.space import Space
from yizhan.app.wiring.tools import sandbox_of
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.skills import tables
from yizhan.plugins.skills.authoring import Publish, settle_publishing
from yizhan.plugins.skills.chat import SkillChat
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.retrieval import SkillRetriever
from yizhan.plugins.skills.tools import SkillTools


def folder_of(space: Space) -> SkillFolder:
    return SkillFolder(space.store, space.settings, space.clock, space.home.path)


def build(space: Space) -> Feature:
    async def publish(job: Job[Publish]) -> None:
        await job.finish(settle_publishing, job.work, space.clock.now())

    folder = folder_of(space)
    recall = SkillRetriever(space.store, space.index, space.settings, folder)
    tools = SkillTools(space.store, folder, sandbox_of(space))
    space.toolbox.add_source(tools.scripts)
    return Feature(
        commands=[SkillChat(space.store, space.settings, folder).command],
        responders=[folder.before_answering],
        recallers=[recall.for_turn],
        instructions=[recall.instruct],
        tools=[*tools.reading(), *tools.writing()],
        jobs=[JobHandler(Publish, publish)],
        personal_data=[PersonalData("skills", tables.export, tables.erase)],
    )
