"""Searching memory, and adding to it."""

from typing import Annotated

from pydantic import Field

from yizhan.core.readers import EVERYONE
from yizhan.identity.tables.chats import Chat
from yizhan.plugin import Call, Db, Effect, Tool, tool
from yizhan.plugins.memory.claims import LONGEST_STATEMENT
from yizhan.plugins.memory.learning import Source, learn
from yizhan.plugins.memory.retrieval import MemoryRetriever
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.tools.tool import Result

MOST_LINES = 8


def memory_tools(recall: MemoryRetriever) -> list[Tool]:
    @tool(effect=Effect.READS)
    async def recall_memory(call: Call, query: str) -> Result:
        """Search remembered facts and this chat's old messages. The query may name a speaker or a date."""
        found = tuple(await recall.search(call.turn, query, MOST_LINES))
        return Result("" if found else "Nothing was found.", found, EVERYONE)

    @tool(effect=Effect.WRITES)
    async def save_memory(
        call: Call, fact: Annotated[str, Field(min_length=2, max_length=LONGEST_STATEMENT)]
    ) -> Result:
        """Keep one fact that the asker wants remembered, in their own words. To forget, they send /forget."""
        turn = call.turn
        # The model may have seen more than a group may, so what it saves is for the asker alone.
        direct = Chat(turn.asker.identity, is_group=False)
        source = Source(turn.asker, direct, turn.now, turn.messages[-1].id if turn.messages else None)

        def keep(db: Db) -> None:
            for claim in explicit_claims(fact):
                learn(db, claim, source)

        await call.job.commit(keep)
        return Result("Saved.", audience=EVERYONE)

    return [recall_memory, save_memory]
