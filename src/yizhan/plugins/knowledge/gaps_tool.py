"""What people asked in vain, for an owner's reports."""

import json
from typing import Annotated

from pydantic import Field

from yizhan.core.clock import DAY
from yizhan.db.store import Store
from yizhan.plugin import Call, Effect, Tool, Who, tool
from yizhan.plugins.knowledge.answers import KnowledgeAnswers


def gaps_tool(store: Store, answers: KnowledgeAnswers) -> Tool:
    @tool(effect=Effect.READS, who=Who.OWNERS, listed=False, seconds=120)
    async def unanswered_questions(
        call: Call, days: Annotated[int, Field(ge=1, le=3650)] = 7, limit: Annotated[int, Field(ge=1, le=100)] = 20
    ) -> str:
        """The questions that the documents could not answer (未回答的问题), as JSON, the most asked first."""
        from yizhan.plugins.knowledge.gaps import rank_gaps

        found = await rank_gaps(store, answers, since=call.turn.now - days * DAY, limit=limit)
        listed = [{"question": gap.question, "people": gap.people, "times": gap.times} for gap in found]
        return json.dumps(listed, ensure_ascii=False)

    return unanswered_questions
