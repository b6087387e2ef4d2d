"""Skills."""

from yizhan.approvals.kinds import ApprovalKind
from yizhan.core.profile import Specialist
from yizhan.plugin import Context, Hooks, Job, JobHandler, ordered
from yizhan.plugins.skills.authoring import Publish, settle_publishing
from yizhan.plugins.skills.chat import SkillChat
from yizhan.plugins.skills.folder import SkillFolder
from yizhan.plugins.skills.retrieval import SkillRetriever
from yizhan.plugins.skills.tools import SkillTools
from yizhan.plugins.workspace.api import sandbox_of

SPECIALIST = Specialist(
    "skills",
    ("*_skill", "list_skills"),
    "creating, editing, publishing, disabling or listing the person's own skills",
    "You help this person write skills. Only they can publish one, by sending /skill publish NAME.",
)


def setup(context: Context) -> Hooks:
    async def publish(job: Job[Publish]) -> None:
        await job.finish(settle_publishing, job.work, context.clock.now())

    folder = SkillFolder(context)
    recall = SkillRetriever(context.store, context.index, context.settings, folder, context.hooks)
    tools = SkillTools(context.store, folder, sandbox_of(context))
    return Hooks(
        commands=[SkillChat(context.store, context.settings, folder).command],
        before_answer=[folder.before_answering],
        retrievers=[recall.for_turn],
        instructions=[recall.instruct],
        tools=[ordered(250, each) for each in (*tools.reading(), *tools.writing())],
        tool_sources=[tools.scripts],
        jobs=[JobHandler(Publish, publish)],
        specialists=[Specialist("chat", ("read_skill", "skill_*")), SPECIALIST],
        shared_folders=[folder.shared],
        approval_kinds=[ApprovalKind("skill")],
    )
