"""Memory: history, summaries, facts and the profile."""

from functools import partial

from yizhan.core.profile import PersonalPrompt, Specialist
from yizhan.pipeline.abilities import Ability
from yizhan.pipeline.chat_view import ChatHistory
from yizhan.plugin import Command, Context, Hooks, JobHandler, Phrase, Responder, ordered
from yizhan.plugins.memory.chat import MemoryChat
from yizhan.plugins.memory.extraction import ExtractMemories, MemoryExtractor
from yizhan.plugins.memory.forget_chat import Forgetter
from yizhan.plugins.memory.indexing import IndexChat, Indexer
from yizhan.plugins.memory.learning import ExpireFacts, expire_facts
from yizhan.plugins.memory.retrieval import MemoryRetriever
from yizhan.plugins.memory.tables import history
from yizhan.plugins.memory.tools import ask_before_forgetting, memory_tools

CHAT_HISTORY = ChatHistory(
    history.HISTORY,
    message_ids=lambda db, entries: {line.entry.id: line.message for line in history.of_entries(db, entries)},
    summaries=lambda db, chat, most: [entry for entry, _ in history.latest_summaries(db, chat, most)],
)
ABILITY = Ability(
    Phrase("remember things for you"),
    Phrase("“remember that my locker is 214”, “what do you know about me”"),
)


def setup(context: Context) -> Hooks:
    recall = MemoryRetriever(context.store, context.index, context.settings)
    talk = MemoryChat(context.store, context.hooks, recall, context.model)
    indexer = Indexer(context.store, context.settings, context.clock, context.model)
    digester = MemoryExtractor(context.store, context.settings, context.clock, context.model)
    return Hooks(
        on_arrival=[lambda db, came: indexer.on_arrival(db, came.event, came.chat, came.message, came.now)],
        commands=[
            Command("memory", Phrase("see, search or edit what I remember"), talk.command),
            Command("remember", Phrase("have me remember something"), talk.remember),
            Command("forget", Phrase("have me forget something"), talk.forget),
        ],
        clause_readers=[ordered(70, talk.reader)],
        responders=[ordered(70, Responder(talk.matches, talk.respond))],
        lookups=[talk.look_up, ordered(300, talk.not_told)],
        abilities=[ABILITY],
        retrievers=[ordered(20, recall.for_turn)],
        personal_prompts=[PersonalPrompt("You can correct and forget what you remember.", ("forget_memory",))],
        tools=memory_tools(recall),
        reviewers=[ordered(4, partial(ask_before_forgetting, Forgetter(context.store, context.hooks)))],
        after_turn=[indexer.after_turn],
        jobs=[
            JobHandler(IndexChat, indexer.index),
            JobHandler(ExtractMemories, digester.digest),
            JobHandler(ExpireFacts, lambda job: expire_facts(job, context.clock.now())),
        ],
        specialists=[Specialist("chat", ("*_memory",))],
        chat_history=[CHAT_HISTORY],
    )
