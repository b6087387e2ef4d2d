"""Skills."""

from yizhan.app.features.tools import sandbox_of
from yizhan.app.space import Space
from yizhan.jobs.job import Handler, Job
from yizhan.store import skills
from yizhan.tools.skills.authoring import Publish, settle_publishing
from yizhan.tools.skills.folder import SkillFolder
from yizhan.tools.skills.recall import SkillRecall
from yizhan.tools.skills.talk import SkillTalk
from yizhan.tools.skills.tools import SkillTools
from yizhan.turns.feature import Feature, PersonalData


def folder_of(space: Space) -> SkillFolder:
    return SkillFolder(space.store, space.settings, space.clock, space.home.path)


def build(space: Space) -> Feature:
    async def publish(job: Job[Publish]) -> None:
        await job.finish(settle_publishing, job.work, space.clock.now())

    folder = folder_of(space)
    recall = SkillRecall(space.store, space.index, space.settings, folder)
    tools = SkillTools(space.store, folder, sandbox_of(space))
    space.toolbox.add_source(tools.scripts)
    return Feature(
        commands=[SkillTalk(space.store, space.settings, folder).command],
        responders=[folder.before_answering],
        recallers=[recall.for_turn],
        instructions=[recall.instruct],
        tools=[*tools.reading(), *tools.writing()],
        jobs=[Handler(Publish, publish)],
        personal_data=[PersonalData("skills", skills.export, skills.erase)],
    )
