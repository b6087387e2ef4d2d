"""Answering from the documents, and their upkeep."""

from functools import partial

from yizhan.core.profile import Specialist
from yizhan.core.sources import Entry
from yizhan.jobs import work
from yizhan.pipeline.abilities import Ability
from yizhan.plugin import Context, Hooks, Job, JobHandler, Outcome, Phrase, Turn, ordered
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.candidates import add_documents
from yizhan.plugins.knowledge.doctor import check_library
from yizhan.plugins.knowledge.evaluation import Evaluate, evaluate
from yizhan.plugins.knowledge.gaps_tool import gaps_tool
from yizhan.plugins.knowledge.jobs import RereadFiles, WatchFolder
from yizhan.plugins.knowledge.quoting import NO_DOCUMENTS
from yizhan.plugins.knowledge.service import open_library
from yizhan.plugins.knowledge.tables import documents, evaluations, gaps
from yizhan.plugins.knowledge.tools import knowledge_tool
from yizhan.search.tables import entries

ANSWERING = Phrase("answer from the documents")
JUST_ASK = Phrase("ask in your own words")


def setup(context: Context) -> Hooks:
    answers = KnowledgeAnswers(context.index, context.store, context.settings)

    async def retrieve(turn: Turn) -> list[Entry]:
        return [hit.entry for hit in await answers.recall(turn.text, turn.asker_readers, previous=turn.previous)]

    async def quote(turn: Turn) -> Outcome | None:
        outcome = await answers.quote(turn.text, turn.asker_readers, turn.language, previous=turn.previous)
        return None if outcome.verdict == NO_DOCUMENTS else outcome

    async def rescan(job: Job[WatchFolder]) -> None:
        async with open_library(context) as library:
            await library.rescan(job)

    async def notice_outdated() -> None:
        if await context.store.read(documents.outdated):
            await context.store.write(work.add, RereadFiles(), context.clock.now())

    async def reread(_: Job[RereadFiles]) -> None:
        async with open_library(context) as library:
            await library.reread_outdated()

    async def score(job: Job[Evaluate]) -> None:
        await evaluate(context.store, answers, context.settings(), context.clock.now())
        await job.finish(lambda db: db.signal(evaluations.TOPIC))

    async def has_documents(_: Turn) -> bool:
        return await context.store.read(entries.has_documents)

    return Hooks(
        abilities=[ordered(10, Ability(ANSWERING, JUST_ASK, has_documents))],
        provides=[answers],
        retrievers=[ordered(10, retrieve)],
        lookups=[ordered(200, quote)],
        tools=[ordered(10, knowledge_tool(answers)), gaps_tool(context.store, answers)],
        jobs=[JobHandler(WatchFolder, rescan), JobHandler(RereadFiles, reread), JobHandler(Evaluate, score)],
        on_config=[notice_outdated],
        specialists=[Specialist("chat", ("search_knowledge",))],
        on_forget=[lambda db, message: gaps.forget_unless_handed(db, message.id)],
        checks=[partial(check_library, context)],
        candidate_documents=[partial(add_documents, context)],
    )
