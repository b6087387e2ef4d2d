"""The one loop: ask the model, run the tools it calls, and ask again until it answers."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from yizhan.agent.chat_updates import messages_during_turn
from yizhan.agent.citations import CitationLabels, as_data
from yizhan.agent.journal import Journal
from yizhan.agent.prompt import Prompt, system_message, tokens_in
from yizhan.config.settings import CurrentSettings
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
    room_for_messages,
)
from yizhan.core.profile import Profile
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Provenance
from yizhan.jobs.work import JobSpec
from yizhan.pipeline.fallback import time_waited
from yizhan.pipeline.tables.exchanges import Exchange
from yizhan.pipeline.truncation import SHORTENED
from yizhan.pipeline.turn import TraceStep, Turn
from yizhan.tools.catalogue import unwrapped
from yizhan.tools.output import first_part
from yizhan.tools.tool import Call, Result
from yizhan.tools.toolbox import AwaitingApproval, Toolbox

OVERFLOW_RETRIES = 3
TASK_FACTOR = 5
"""Nobody waits for a task, so it gets this many times a turn's rounds and time."""
MOST_CALLS = 16
"""In one round."""
LAST_ROUND = "\n\nThat was the last tool call allowed. Answer now with what you have."
DOCUMENTS_ONLY = "Answer only from the sources, never from what you know yourself."
OVERTAKEN = Result(
    "Error: not run, as the message has changed since. Call it again if it is still wanted.",
    audience=EVERYONE,
    failed=True,
)
TOO_MANY = Result(f"Error: not run, as one round takes at most {MOST_CALLS} calls.", audience=EVERYONE, failed=True)
SHORTENED_NOTE = "\n[The rest of this message did not fit. Do not guess at it.]"


@dataclass
class AgentRun:
    """One run's inputs, and what it gathers on the way."""

    turn: Turn
    profile: Profile
    instructions: Sequence[str]
    past: Sequence[Exchange]
    question: Json
    shelf: CitationLabels
    journal: Journal
    given: Provenance
    """What the past and the question rest on."""
    resume: Callable[[int], JobSpec] | None
    on_text: OnText | None = None
    rounds: list[list[Json]] = field(default_factory=list)
    gathered: Provenance = field(default_factory=Provenance)
    """What the rounds rest on, besides the shelf."""
    files: list[Attachment] = field(default_factory=list)
    steps: list[TraceStep] = field(default_factory=list)
    heard: set[int] = field(default_factory=set)
    """Messages that were pushed in between steps."""
    usage: Usage = field(default_factory=Usage)
    model_calls: int = 0

    @property
    def grounds(self) -> Provenance:
        shown = self.shelf.added
        on_shelf = Provenance(frozenset(entry.id for entry in shown), frozenset(entry.audience for entry in shown))
        return self.given | self.gathered | on_shelf

    def call(self, name: str) -> Call:
        return Call(f"{self.journal.run}:{name}", self.turn, self.journal.job, self.profile, self.grounds, self.resume)


@dataclass(frozen=True)
class AgentLoop:
    model: Model
    toolbox: Toolbox
    settings: CurrentSettings

    async def run(self, run: AgentRun) -> Completion:
        """Returns the final answer. Raises ModelError, or Parked while a call waits for a person."""
        agent = self.settings().agent
        times = 1 if run.turn.messages else TASK_FACTOR
        try:
            async with asyncio.timeout(agent.deadline * times):
                return await self._rounds(run, agent.max_rounds * times)
        except TimeoutError:
            raise ModelRefused(f"There was no answer within {agent.deadline * times:g} seconds.") from None

    async def _rounds(self, run: AgentRun, most: int) -> Completion:
        asked = False
        for number in range(most + 1):
            journalled = run.journal.completion(str(number))
            completion, grounds = journalled or (await self._ask(run, first=not asked), Provenance())
            asked |= not journalled
            run.gathered |= grounds
            if number >= run.journal.rounds_traced:
                run.usage, run.model_calls = run.usage + completion.usage, run.model_calls + 1
            if not completion.tool_calls:
                return completion
            if number < most:
                if not journalled:
                    await run.journal.note_completion(str(number), completion, run.profile, run.grounds, run.turn.text)
                results = await self._call_all(run, number, completion.tool_calls)
                results[-1]["content"] += await self._new_messages(run) + LAST_ROUND * (number == most - 1)
                run.rounds.append([completion.message, *results])
        raise ModelRefused(f"The model was still calling tools after {most} rounds.")

    async def _ask(self, run: AgentRun, *, first: bool) -> Completion:
        turn, profile = run.turn, run.profile
        additions = [self.settings().agent.prompt, profile.prompt, DOCUMENTS_ONLY * profile.documents_only]
        prompt = Prompt(system_message(*additions, *run.instructions), run.past, run.question)
        request = ModelRequest(
            (),
            [tool.definition for tool in self.toolbox.catalogue.offered(turn, profile)],
            chat=turn.chat.id,
            person=turn.asker.identity,
            purpose="answer" if turn.messages else "task",
            prefer=profile.model,
            shorten=partial(_fitted, prompt, run),
            waited=time_waited(run.journal.job, turn, self.settings().chat.model_wait) if first else 0.0,
        )
        # An answer with no source is withheld, and that is known only at its end.
        on_text = None if profile.documents_only else run.on_text
        budget = room_for_messages(self.settings().context_tokens(profile.model), request.tools)
        for _ in range(OVERFLOW_RETRIES):
            messages = _fitted(prompt, run, budget)
            try:
                return await self.model.complete(replace(request, messages=messages), on_text)
            except ContextOverflow:
                budget = min(budget, tokens_in(messages)) // 2
        return await self.model.complete(replace(request, messages=_fitted(prompt, run, 0)), on_text)

    async def _call_all(self, run: AgentRun, number: int, calls: tuple[ToolCall, ...]) -> list[Json]:
        """Reads run together. A write makes the whole round run in the order given."""
        named = [(f"{number}.{place}", call) for place, call in enumerate(calls[:MOST_CALLS])]
        if len(named) == 1 or any([await self.toolbox.runs_alone(run.call(name), call) for name, call in named]):
            results = [await self._call(run, name, call) for name, call in named]
        else:
            ended = await asyncio.gather(*(self._call(run, name, call) for name, call in named), return_exceptions=True)
            for error in ended:
                if isinstance(error, BaseException):
                    raise error
            results = [result for result in ended if isinstance(result, Result)]
        results += [TOO_MANY] * (len(calls) - len(named))
        return [self._show(run, call, result) for call, result in zip(calls, results, strict=True)]

    async def _call(self, run: AgentRun, name: str, wanted: ToolCall) -> Result:
        if (journalled := run.journal.result(name)) is not None:
            return journalled
        try:
            overtaken = run.journal.is_superseded(name, run.turn.text)
            result = OVERTAKEN if overtaken else first_part(await self.toolbox.run(run.call(name), wanted))
        except AwaitingApproval:
            run.steps.append(TraceStep("tool", f"{unwrapped(wanted).name} waits for approval", run.turn.asker.audience))
            raise
        await run.journal.note_result(name, result)
        return result

    def _show(self, run: AgentRun, call: ToolCall, result: Result) -> Json:
        audience = run.turn.asker.audience if result.audience is None else result.audience
        if not run.turn.asker_readers.may_see(audience):
            result = Result("Error: this person may not see the result.", failed=True)
        elif audience != EVERYONE:
            run.gathered |= Provenance(audiences=frozenset({audience}))
        run.files.extend(result.files)
        run.profile = result.pass_to or run.profile
        made = unwrapped(call)
        arguments = self.toolbox.secrets.scrub(made.arguments)[:200]
        run.steps.append(TraceStep("tool", f"{made.name} {arguments}{' (failed)' * result.failed}"))
        entries = [entry for entry in result.entries if run.turn.asker_readers.may_see(entry.audience)]
        content = "\n".join(filter(None, [result.text, run.shelf.show(entries, name_held=True)]))
        return {"role": "tool", "tool_call_id": call.id, "content": content or "Done."}

    async def _new_messages(self, run: AgentRun) -> str:
        if not run.turn.messages:
            return ""
        fresh = [
            each for each in await self.toolbox.store.read(messages_during_turn, run.turn) if each.id not in run.heard
        ]
        run.heard.update(each.id for each in fresh)
        run.gathered |= Provenance.of(each.grounds for each in fresh)
        return "".join(f"\n\nMeanwhile this was posted to the chat: {as_data(each.text)}" for each in fresh)


def _fitted(prompt: Prompt, run: AgentRun, budget: int) -> list[Json]:
    """Notes it, for the model and for the asker, if even the asker's own text had to be cut."""
    messages = prompt.fit(run.rounds, budget)
    place = max(place for place, message in enumerate(messages) if message["role"] == "user")
    question = messages[place]
    if run.turn.text not in question["content"]:
        messages[place] = {**question, "content": question["content"] + SHORTENED_NOTE}
        run.steps += [SHORTENED] * (SHORTENED not in run.steps)
    return messages
