"""Memory: history, summaries, facts and the profile."""

from yizhan.app.space import Space
from yizhan.core.language import Phrase
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.pipeline.turn import Command
from yizhan.plugins.memory import personal_data
from yizhan.plugins.memory.chat import MemoryChat
from yizhan.plugins.memory.extraction import ExtractMemories, MemoryExtractor
from yizhan.plugins.memory.indexing import IndexChat, Indexer
from yizhan.plugins.memory.learning import ExpireFacts, expire_facts
from yizhan.plugins.memory.retrieval import MemoryRetriever
from yizhan.plugins.memory.tools import memory_tools


def build(space: Space) -> Feature:
    recall = MemoryRetriever(space.store, space.index, space.settings)
    talk = MemoryChat(space.store, recall, space.model)
    indexer = Indexer(space.store, space.settings, space.clock, space.model)
    digester = MemoryExtractor(space.store, space.settings, space.clock, space.model)
    return Feature(
        on_arrival=[lambda db, came: indexer.on_arrival(db, came.event, came.chat, came.message, came.now)],
        commands=[
            Command("memory", Phrase("see, search or edit what I remember", "查看、搜索或修改我的记忆"), talk.command),
            Command("remember", Phrase("have me remember something", "让我记住一件事"), talk.remember),
            Command("forget", Phrase("have me forget something", "让我忘掉一件事"), talk.forget),
        ],
        responders=[talk.respond],
        recallers=[recall.for_turn],
        tools=memory_tools(recall),
        after_turn=[indexer.after_turn],
        jobs=[
            JobHandler(IndexChat, indexer.index),
            JobHandler(ExtractMemories, digester.digest),
            JobHandler(ExpireFacts, lambda job: expire_facts(job, space.clock.now())),
        ],
        personal_data=[PersonalData("memory", personal_data.export, personal_data.erase)],
    )
