"""The one loop: ask the model, run the tools it calls, and ask again until it answers or a limit is reached."""

import asyncio
from dataclasses import replace
from functools import partial

from yizhan.agent import limits, notes
from yizhan.agent.chat_updates import messages_during_turn, others_wait_since
from yizhan.agent.citations import as_data
from yizhan.agent.limits import Allowance, Attempt, Limit, LoopGuard
from yizhan.agent.progress import call_in_brief
from yizhan.agent.progress_updates import send_update_if_due
from yizhan.agent.prompt import Prompt, job_prompt, system_message, tokens_in
from yizhan.agent.run import AgentRun
from yizhan.agent.steering import Steering
from yizhan.agent.transcript import Round
from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.core.language import Phrase
from yizhan.core.model import (
    Completion,
    ContextOverflow,
    Model,
    ModelRefused,
    ModelRequest,
    ToolCall,
    room_for_messages,
)
from yizhan.core.readers import EVERYONE
from yizhan.core.sources import Provenance
from yizhan.pipeline.fallback import time_waited
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.truncation import SHORTENED
from yizhan.pipeline.turn import TraceStep
from yizhan.tools.catalogue import unwrapped
from yizhan.tools.output import first_part
from yizhan.tools.tool import Result
from yizhan.tools.toolbox import AwaitingApproval, Toolbox

OVERFLOW_RETRIES = 3
MOST_CALLS = 16
"""In one round."""
GRACE = 120.0
"""Seconds that a model gets for an answer, however close to the deadline a run that has done something is."""
LAST_ROUND = (
    "\n\nThat was the last tool call allowed in this turn, as {reason}. Answer now with what you have. "
    "If the request is not finished, say what is done and what is left."
)
GOING_NOWHERE = "\n\nYour last calls have brought nothing new. Try another way, or stop and say what is in the way."
DOCUMENTS_ONLY = "Answer only from the sources, never from what you know yourself."
OVERTAKEN = Result(
    "Error: not run, as the request has changed since. Call it again if it is still wanted.",
    audience=EVERYONE,
    failed=True,
)
TOO_MANY = Result(f"Error: not run, as one round takes at most {MOST_CALLS} calls.", audience=EVERYONE, failed=True)
SHORTENED_NOTE = "\n[The rest of this message did not fit. Do not guess at it.]"


@frozen
class AgentLoop:
    model: Model
    toolbox: Toolbox
    settings: CurrentSettings
    hooks: PipelineHooks

    @property
    def _steering(self) -> Steering:
        return Steering(self.toolbox.store, self.hooks)

    async def run(self, run: AgentRun) -> Completion:
        """Returns the model's last word, which may still call tools if `run.limit` is set.

        Raises ModelError, or AwaitingApproval while a call waits for a person.
        """
        allowance, guard, asked = limits.allowance_for(run.turn, self.settings()), LoopGuard(), False
        while True:
            name = str(len(run.transcript.rounds))
            notes.restore_notes(run)
            if journalled := run.journal.completion(name):
                completion, provenance = journalled
                run.gathered |= provenance
            else:
                await self._between_rounds(run, allowance, guard)
                completion, asked = await self._ask_in_time(run, allowance, first=not asked), True
            run.count(completion)
            if run.limit:
                return completion
            if completion.tool_calls:
                if not journalled:
                    now = self.toolbox.clock.now()
                    await run.journal.note_completion(name, completion, run.profile, run.provenance, run.turn.text, now)
                guard.note(await self._take_round(run, completion, is_new=not journalled))
            # A message that comes too late for a turn gets the next one, but a subtask has no next.
            elif run.turn.messages or not await self._steering.is_pending(run):
                return completion

    async def _between_rounds(self, run: AgentRun, allowance: Allowance, guard: LoopGuard) -> None:
        posted = await self._new_messages(run)
        if await self._steering.take(run):
            guard.start_afresh()
        if not run.transcript.rounds:
            return
        now = self.toolbox.clock.now()
        run.limit = await self._limit_reached(run, allowance, guard, now)
        advice = LAST_ROUND.format(reason=run.limit.reason.en) if run.limit else GOING_NOWHERE * guard.should_warn
        run.transcript.rounds[-1].results[-1]["content"] += posted + advice
        if not run.limit:
            await send_update_if_due(run, self.hooks, now)

    async def _limit_reached(self, run: AgentRun, allowance: Allowance, guard: LoopGuard, now: float) -> Limit | None:
        turn = run.turn
        if guard.is_stuck:
            return limits.STUCK
        if len(run.transcript.rounds) >= allowance.rounds:
            return limits.ROUNDS
        # Who is asking is looked up only now, as few runs get this far.
        is_long = len(run.transcript.rounds) >= allowance.stranger_rounds
        if is_long and await self.toolbox.store.read(limits.is_stranger, turn, self.settings(), self.hooks):
            return limits.ROUNDS
        if now - turn.now >= allowance.seconds:
            return limits.TIME
        if turn.messages and turn.chat.is_group and now - turn.now >= limits.GROUP_PATIENCE:
            since = await self.toolbox.store.read(others_wait_since, turn)
            return limits.OTHERS_WAIT if since is not None and now - since >= limits.GROUP_PATIENCE else None
        return None

    async def _ask_in_time(self, run: AgentRun, allowance: Allowance, *, first: bool) -> Completion:
        left = allowance.seconds - (self.toolbox.clock.now() - run.turn.now)
        try:
            async with asyncio.timeout(max(left, GRACE) if run.transcript.rounds else left):
                return await self._ask(run, first=first)
        except TimeoutError:
            run.limit = limits.TIME
            raise ModelRefused("There was no answer within {seconds:g} seconds.", seconds=allowance.seconds) from None

    async def _ask(self, run: AgentRun, *, first: bool) -> Completion:
        turn, profile, catalogue = run.turn, run.profile, self.toolbox.catalogue
        additions = [self.settings().agent.prompt, profile.prompt, DOCUMENTS_ONLY * profile.documents_only]
        job = job_prompt(turn, profile, [part.text for part in catalogue.personal_parts(turn, profile)])
        system = system_message(*additions, *run.instructions, job=job)
        tools = catalogue.offered(turn, profile)
        request = ModelRequest(
            (),
            [tool.definition for tool in tools],
            chat=turn.chat.id,
            person=turn.asker.identity,
            purpose="answer" if turn.messages else "task",
            prefer=profile.model,
            shorten=partial(_fitted, system, run),
            waited=time_waited(run.journal.job, turn, self.settings().chat.model_wait) if first else 0.0,
        )
        # An answer with no source is withheld, and that is known only at its end.
        on_text = None if profile.documents_only else run.on_text
        window = room_for_messages(self.settings().context_tokens(profile.model))
        budget = max(0, window - sum(tool.tokens for tool in tools))
        for _ in range(OVERFLOW_RETRIES):
            budget = min(budget, run.fitting_tokens or budget)
            room = budget - tokens_in([system, run.transcript.question])
            await notes.make_room(self.model, run, max(room - sum(past.tokens for past in run.past), room // 2))
            messages = _fitted(system, run, budget)
            try:
                return await self.model.complete(replace(request, messages=messages), on_text)
            except ContextOverflow:
                run.fitting_tokens = min(budget, tokens_in(messages)) // 2
        return await self.model.complete(replace(request, messages=_fitted(system, run, 0)), on_text)

    async def _take_round(self, run: AgentRun, completion: Completion, *, is_new: bool) -> list[Attempt]:
        """Reads run together. A write makes the whole round run in the order given."""
        number, calls = len(run.transcript.rounds), completion.tool_calls
        named = [(f"{number}.{place}", call) for place, call in enumerate(calls[:MOST_CALLS])]
        alone = [await self.toolbox.runs_alone(run.call(name), call) for name, call in named]
        if len(named) == 1 or any(alone):
            # Before a restart a call may have begun, and then the model must be told what came of it.
            results = [
                await self._call(run, name, call, may_be_overtaken=is_new and writes)
                for (name, call), writes in zip(named, alone, strict=True)
            ]
        else:
            ended = await asyncio.gather(*(self._call(run, name, call) for name, call in named), return_exceptions=True)
            for error in ended:
                if isinstance(error, BaseException):
                    raise error
            results = [result for result in ended if isinstance(result, Result)]
        results += [TOO_MANY] * (len(calls) - len(named))
        in_view = run.citable.in_view
        shown = [self._show(run, call, result) for call, result in zip(calls, results, strict=True)]
        briefs = [call_in_brief(call) for _, call in named]
        run.transcript.rounds.append(Round(completion.message, shown, briefs, sorted(run.citable.in_view - in_view)))
        return list(map(_attempt, calls, results, alone))

    async def _call(self, run: AgentRun, name: str, wanted: ToolCall, *, may_be_overtaken: bool = False) -> Result:
        if (journalled := run.journal.result(name)) is not None:
            return journalled
        overtaken = run.journal.is_superseded(name, run.turn.text)
        overtaken = overtaken or (may_be_overtaken and await self._steering.is_pending(run))
        try:
            result = OVERTAKEN if overtaken else first_part(await self.toolbox.run(run.call(name), wanted))
        except AwaitingApproval:
            run.steps.append(
                TraceStep(
                    "tool", Phrase("{name} waits for approval", name=unwrapped(wanted).name).en, run.turn.asker.audience
                )
            )
            raise
        await run.journal.note_result(name, result, self.toolbox.clock.now())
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
        asked = f"{made.name} {arguments}"
        run.steps.append(TraceStep("tool", Phrase("{call} (failed)", call=asked).en if result.failed else asked))
        entries = [entry for entry in result.entries if run.turn.asker_readers.may_see(entry.audience)]
        content = "\n".join(filter(None, [result.text, run.citable.show(entries, name_held=True)]))
        return {"role": "tool", "tool_call_id": call.id, "content": content or "Done."}

    async def _new_messages(self, run: AgentRun) -> str:
        if not (run.turn.messages and run.transcript.rounds):
            return ""
        fresh = [
            each for each in await self.toolbox.store.read(messages_during_turn, run.turn) if each.id not in run.heard
        ]
        run.heard.update(each.id for each in fresh)
        run.gathered |= Provenance.of(each.provenance for each in fresh)
        return "".join(f"\n\nMeanwhile this was posted to the chat: {as_data(each.text)}" for each in fresh)


def _attempt(call: ToolCall, result: Result, writes: bool) -> Attempt:
    made = unwrapped(call)
    # The line that ends a long result holds a number which is new each time.
    text = result.text if result.stored is None else result.text.rpartition("\n")[0]
    found = hash((text, *(entry.id for entry in result.entries)))
    return Attempt(hash((made.name, made.arguments)), found, result.failed, writes)


def _fitted(system: Json, run: AgentRun, budget: int) -> list[Json]:
    """Notes it, for the model and for the asker, if even the asker's own text had to be cut."""
    transcript = run.transcript
    past, question, rest = Prompt(system, run.past, transcript.opening()).fit_parts(transcript.shown_rounds(), budget)
    if transcript.asked not in question["content"]:
        question = {**question, "content": question["content"] + SHORTENED_NOTE}
        run.steps += [SHORTENED] * (SHORTENED not in run.steps)
    return [*past, question, *rest]
