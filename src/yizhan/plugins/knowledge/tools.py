"""Searching the documents."""

from yizhan.core.readers import EVERYONE
from yizhan.plugin import Call, Effect, Tool, tool
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.tools.tool import Result


def knowledge_tool(answers: KnowledgeAnswers) -> Tool:
    @tool(effect=Effect.READS)
    async def search_knowledge(call: Call, query: str) -> Result:
        """Search the organisation's documents. If the sources shown lack the answer, try other words or languages."""
        hits = await answers.recall(query, call.turn.asker_readers)
        return Result("" if hits else "Nothing was found.", tuple(hit.entry for hit in hits), EVERYONE)

    return search_knowledge
