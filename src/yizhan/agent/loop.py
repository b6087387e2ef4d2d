"""The one loop: ask the model, run the tools it calls, and ask again until it answers."""

import asyncio
from dataclasses import dataclass, field, replace

from yizhan.agent.journal import UNKNOWN_OUTCOME, Journal
from yizhan.agent.prompt import Prompt, tokens_in
from yizhan.agent.sources import Shelf
from yizhan.config.settings import CurrentSettings
from yizhan.conversation.turn import Step, Turn
from yizhan.core.events import Attachment
from yizhan.core.json import Json
from yizhan.core.model import (
    Completion,
    ContextOverflow,
    Model,
    ModelRefused,
    ModelRequest,
    OnText,
    ToolCall,
    Usage,
)
from yizhan.core.readers import EVERYONE, Audience
from yizhan.tools.tool import Call, Effect, Result
from yizhan.tools.toolbox import Toolbox

PROMPT_SHARE = 0.75
"""Of the context window. The rest is for tool definitions and the answer."""
OVERFLOW_RETRIES = 3
LAST_ROUND = "\n\nThat was the last tool call allowed. Answer now with what you have."


@dataclass
class Run:
    """One run's inputs, and what it gathers on the way."""

    turn: Turn
    prompt: Prompt
    shelf: Shelf
    journal: Journal
    on_text: OnText | None = None
    rounds: list[list[Json]] = field(default_factory=list)
    audiences: list[Audience] = field(default_factory=list)
    files: list[Attachment] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0


@dataclass(frozen=True)
class Loop:
    model: Model
    toolbox: Toolbox
    settings: CurrentSettings

    async def run(self, run: Run) -> Completion:
        """Returns the final answer, or raises ModelError."""
        deadline = self.settings().agent.deadline
        try:
            async with asyncio.timeout(deadline):
                return await self._rounds(run)
        except TimeoutError:
            raise ModelRefused(f"There was no answer within {deadline:g} seconds.") from None

    async def _rounds(self, run: Run) -> Completion:
        most = self.settings().agent.max_rounds
        for number in range(most + 1):
            journalled = run.journal.completion(str(number))
            completion = journalled or await self._ask(run)
            run.usage, run.model_calls = run.usage + completion.usage, run.model_calls + 1
            if not completion.tool_calls:
                return completion
            if number < most:
                if not journalled:
                    await run.journal.note_completion(str(number), completion)
                results = await self._call_all(run, number, completion.tool_calls)
                if number == most - 1:
                    results[-1]["content"] += LAST_ROUND
                run.rounds.append([completion.message, *results])
        raise ModelRefused(f"The model was still calling tools after {most} rounds.")

    async def _ask(self, run: Run) -> Completion:
        tools = [tool.definition for tool in self.toolbox.offered(run.turn)]
        request = ModelRequest((), tools, chat=run.turn.chat.id, person=run.turn.asker.identity)
        budget = int(self.model.context_tokens * PROMPT_SHARE)
        for _ in range(OVERFLOW_RETRIES):
            messages = run.prompt.fit(run.rounds, budget)
            try:
                return await self.model.complete(replace(request, messages=messages), run.on_text)
            except ContextOverflow:
                budget = min(budget, tokens_in(messages)) // 2
        return await self.model.complete(replace(request, messages=run.prompt.fit(run.rounds, 0)), run.on_text)

    async def _call_all(self, run: Run, number: int, calls: tuple[ToolCall, ...]) -> list[Json]:
        """Reads run together. A write makes the whole round run in the order given."""
        named = [(f"{number}.{place}", call) for place, call in enumerate(calls)]
        if any(self._writes(run, call) for call in calls):
            results = [await self._call(run, name, call) for name, call in named]
        else:
            results = await asyncio.gather(*(self._call(run, name, call) for name, call in named))
        return [self._show(run, call, result) for call, result in zip(calls, results, strict=True)]

    def _writes(self, run: Run, call: ToolCall) -> bool:
        tool = self.toolbox.find(run.turn, call.name)
        return tool is not None and tool.effect is not Effect.READS

    async def _call(self, run: Run, name: str, call: ToolCall) -> Result:
        if (journalled := run.journal.result(name)) is not None:
            return journalled
        if self._writes(run, call):
            await run.journal.note_result(name, UNKNOWN_OUTCOME)
        result = await self.toolbox.run(Call(f"{run.journal.run}:{name}", run.turn, run.journal.job), call)
        await run.journal.note_result(name, result)
        return result

    def _show(self, run: Run, call: ToolCall, result: Result) -> Json:
        audience = run.turn.asker.audience if result.audience is None else result.audience
        if audience != EVERYONE:
            run.audiences.append(audience)
        run.files.extend(result.files)
        run.steps.append(Step("tool", f"{call.name} {call.arguments[:200]}"))
        content = "\n".join(filter(None, [result.text, run.shelf.show(result.entries, name_held=True)]))
        return {"role": "tool", "tool_call_id": call.id, "content": content or "Done."}
