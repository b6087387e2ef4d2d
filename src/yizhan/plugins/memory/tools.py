"""Searching memory, adding to it, and forgetting."""

import json
from dataclasses import replace
from typing import Annotated

from pydantic import Field

from yizhan.core.readers import EVERYONE
from yizhan.identity.tables.chats import Chat
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Call, Db, Effect, Outcome, Tool, ToolError, Turn, tool
from yizhan.plugins.memory import matching, service
from yizhan.plugins.memory.claims import LONGEST_STATEMENT
from yizhan.plugins.memory.forget_chat import Forgetter
from yizhan.plugins.memory.forget_reading import Forget
from yizhan.plugins.memory.learning import Source, learn
from yizhan.plugins.memory.reading import Remember
from yizhan.plugins.memory.retrieval import MemoryRetriever
from yizhan.plugins.memory.statements import explicit_claims
from yizhan.plugins.memory.tables import facts
from yizhan.plugins.memory.tables.facts import Fact
from yizhan.tools.outcomes import run_as_tool
from yizhan.tools.tables import tool_calls
from yizhan.tools.tool import Result

MOST_LINES = 8


def memory_tools(recall: MemoryRetriever) -> list[Tool]:
    @tool(effect=Effect.READS)
    async def recall_memory(call: Call, query: str) -> Result:
        """Search remembered facts and this chat's old messages. The query may name a speaker or a date."""
        found = tuple(await recall.search(call.turn, query, MOST_LINES))
        return Result("" if found else "Nothing was found.", found, EVERYONE)

    @tool(effect=Effect.WRITES, keywords="remember note correct update preference 记住")
    async def save_memory(
        call: Call, fact: Annotated[str, Field(min_length=2, max_length=LONGEST_STATEMENT)], replaces: str = ""
    ) -> Result:
        """Keep one fact that the asker wants remembered, in their own words. `replaces` quotes an outdated one."""
        turn = call.turn
        if turn.messages and not turn.chat.is_group:
            return await run_as_tool(recall.store, call, lambda db: _saving(db, turn, fact, replaces))
        # The model may have seen more than a group may, so what it saves is for the asker alone.
        direct = Chat(turn.asker.identity, is_group=False)
        source = Source(turn.asker, direct, turn.now, turn.messages[-1].id if turn.messages else None)

        def keep(db: Db) -> None:
            old = _outdated(db, turn, replaces)
            for place, claim in enumerate(explicit_claims(fact)):
                learn(db, claim, source, replaces=() if place else old)

        await call.job.commit(keep)
        return Result("Saved.", audience=EVERYONE)

    @tool(effect=Effect.WRITES, listed=False, keywords="delete erase remove fact 忘记 忘掉")
    async def forget_memory(call: Call, what: str) -> Result:
        """Forget a fact about the asker. They are asked to confirm."""
        if not call.turn.messages or call.turn.messages[-1].injected:
            raise ToolError("Only the person can confirm that, in chat.", next_step="Tell them to send /forget.")
        return Result("Nothing is forgotten yet. They will now be asked, so end your turn.", audience=EVERYONE)

    return [recall_memory, save_memory, forget_memory]


def _outdated(db: Db, turn: Turn, words: str) -> list[Fact]:
    if not words.strip():
        return []
    found = [match for match in matching.find(db, turn.asker.identities, words, turn.now).found if match.facts]
    if len(found) != 1:
        raise ToolError("No single fact has those words.", next_step="Find it with recall_memory, and quote it.")
    return [each for each in facts.of_people(db, turn.asker.identities) if each.id in found[0].facts and not each.until]


def _saving(db: Db, turn: Turn, fact: str, replaces: str) -> Outcome | None:
    claims, old = explicit_claims(fact), _outdated(db, turn, replaces)
    if not claims:
        return None
    plan = service.correcting(turn, claims, old) if old else service.plan(db, turn, list(map(Remember, claims)))
    return plan.outcome(turn) if plan else None


async def ask_before_forgetting(forgetter: Forgetter, turn: Turn, outcome: Outcome) -> Outcome:
    """Forgetting cannot be undone, so a model may only propose it. Our question takes the place of its reply."""
    if not (turn.messages and any(step.text.startswith("forget_memory ") for step in outcome.steps)):
        return outcome
    calls = await forgetter.store.read(tool_calls.writes_of, turn.asker.identity, turn.key)
    wanted = [each.arguments for each in calls if each.tool == "forget_memory" and each.state == "done"]
    try:
        what = str(json.loads(wanted[0])["what"])
    except (IndexError, ValueError):
        return outcome
    question = await forgetter.forget(turn, Forget(what, sure=True), ask_first=True) or outcome
    return replace(
        question,
        effects=(*outcome.effects, *question.effects),
        steps=(TraceStep("tool", "forget_memory"),),
        usage=outcome.usage,
        model_calls=outcome.model_calls,
    )
