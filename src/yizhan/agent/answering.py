"""Answers a turn with a model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from yizhan.agent import citations, limits, scheduled_checks
from yizhan.agent.awaiting_approval import ResumeTurn, awaiting_approval
from yizhan.agent.chat_updates import messages_during_turn
from yizhan.agent.compaction import CompactHistory, history_budget
from yizhan.agent.history import History, load_history
from yizhan.agent.journal import Journal
from yizhan.agent.loop import AgentLoop
from yizhan.agent.progress import progress_of
from yizhan.agent.prompt import question_message, tokens_in
from yizhan.agent.run import AgentRun
from yizhan.agent.running import subtasks_briefing
from yizhan.agent.transcript import Transcript
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.model import (
    BudgetSpent,
    Completion,
    ModelError,
    ModelRefused,
    ModelsDown,
    NoRoomToAnswer,
    OnText,
    Usage,
)
from yizhan.core.profile import Profile
from yizhan.core.readers import Audience
from yizhan.core.sources import Entry, Provenance
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.locks import within_chat
from yizhan.db.store import Store
from yizhan.jobs import work as jobs
from yizhan.jobs.job import Job, RetryAt
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.tables import exchanges
from yizhan.pipeline.tables.exchanges import Exchange
from yizhan.pipeline.turn import CUT_SHORT, Outcome, TraceStep, Turn, answered
from yizhan.search.tables import entries
from yizhan.tools.tables import tool_calls
from yizhan.tools.toolbox import AwaitingApproval

UNSOURCED_CONFIDENCE = 0.5
OUTAGE_RETRY = 5.0
UNFINISHED = Phrase("I stopped before the end, as {reason}.")
MAY_BE_UNFINISHED = Phrase("(I stopped here, as {reason}.)")
GO_ON = Phrase("Ask me to go on if you want the rest.")
CUT_OFF = Phrase("(The answer was cut off here by the model's length limit. Ask me to go on for the rest.)")

MODEL_HAD_NO_ANSWER = Verdict("unknown", "model_had_no_answer", Phrase("the model found no answer"))
MODEL_ANSWERED = answered("model_answered", Phrase("the model answered"))


def is_unfinished(outcome: Outcome) -> bool:
    return outcome.verdict.code in limits.LIMIT_CODES


@frozen
class Agent:
    loop: AgentLoop
    store: Store
    hooks: PipelineHooks

    @property
    def has_model(self) -> bool:
        return self.loop.model.configured

    def tools_that_wrote(self, db: Db, turn: Turn) -> list[str]:
        return [each.tool for each in tool_calls.writes_of(db, turn.asker.identity, turn.key)]

    async def answer(
        self, turn: Turn, job: Job[Any], on_text: OnText | None = None, *, journal_key: str | None = None
    ) -> Outcome:
        """Raises ModelError. `journal_key` is that of a held turn, which this one goes on with."""
        key = journal_key or turn.key
        briefing = scheduled_checks.briefing if turn.scheduled else subtasks_briefing
        history, journal, (about, briefed) = await self.store.read_inline(
            lambda db: db.together(
                lambda: load_history(db, turn),
                lambda: Journal.load(db, key, job, turn.asker_readers),
                lambda: briefing(db, turn),
            )
        )
        citable = citations.CitationLabels(
            {entry: label for past in history.exchanges for entry, label in past.shown.items()}
        )
        recalled = [citable.show(await retrieve(turn)) for retrieve in self.hooks.retrievers]
        run = AgentRun(
            turn,
            journal.profile or await self._profile(turn),
            await self._instructions(turn),
            history.exchanges,
            Transcript(question_message(turn, history.unseen, recalled, about), turn.text),
            citable,
            journal,
            history.provenance,
            partial(ResumeTurn, turn.chat.id, key),
            on_text and (lambda text: on_text(citations.preview_of(text))),
            gathered=briefed,
        )
        if journal_key:
            # What was posted while it waited, such as the request for approval, is not news.
            run.heard.update(message.id for message in await self.store.read(messages_during_turn, turn))
        try:
            completion = await self._last_word(run, self.loop.settings().chat.model_wait)
        except AwaitingApproval as parked:
            return awaiting_approval(run, parked.approval)
        outcome = await self._outcome(run, completion)
        if run.transcript.steers:
            outcome = replace(outcome, steered=run.turn)
        if turn.scheduled:
            outcome = scheduled_checks.concluded(turn, outcome, completion.text, may_be_silent=not run.limit)
        if run.profile.documents_only and not outcome.sources:
            return outcome  # The model's own words were withheld, so it must not be shown them as said.
        return replace(outcome, once_said=(partial(self._save_exchange, run, history, completion),))

    async def work(
        self,
        turn: Turn,
        job: Job[Any],
        *,
        profile: Profile | None = None,
        provenance: Provenance | None = None,
        resume: Callable[[int], jobs.JobSpec] | None = None,
        outage_wait: float | None = None,
    ) -> Outcome:
        """Does the task in `turn.text` (see `tasks.task_turn`), with no history, and says nothing to anyone.

        `provenance` is what that text rests on. The caller runs the outcome's `effects` as it stores the result, and
        shows the result only to readers who meet its `needs`. Raises ModelError, or Parked: then end the job, and
        call this again with the same key from the job that `resume` makes. With `outage_wait`, a long run
        waits that many seconds for a model that is down, and then ends with what it has. See `is_unfinished`.
        """
        journal = await self.store.read(Journal.load, turn.key, job, turn.asker_readers)
        profile, instructions = journal.profile or profile or Profile(), await self._instructions(turn)
        question, citable = Transcript(question_message(turn, (), ()), turn.text), citations.CitationLabels({})
        run = AgentRun(turn, profile, instructions, (), question, citable, journal, provenance or Provenance(), resume)
        return await self._outcome(run, await self._last_word(run, outage_wait))

    async def _last_word(self, run: AgentRun, outage_wait: float | None) -> Completion:
        """At a limit, the run's records speak for a model that gives no account of it."""
        try:
            completion = await self.loop.run(run)
        except ModelError as error:
            if outage_wait is None or not run.is_long:
                raise
            # Counted from the last step, as the job itself may be older than any wait.
            now, give_up = self.loop.toolbox.clock.now(), run.journal.last_step_at + outage_wait
            if isinstance(error, ModelsDown) and now < give_up:
                raise RetryAt(min(give_up, now + (error.retry_after or OUTAGE_RETRY)), str(error)) from None
            run.limit = limits.BUDGET if isinstance(error, BudgetSpent) else run.limit or limits.MODEL_FAILED
            run.steps.append(TraceStep("model", str(error), Audience()))
            completion = Completion("", (), {}, Usage(), "none")
        if run.limit is None:
            return completion
        language = run.turn.language
        reason, go_on = run.limit.reason.say(language), [GO_ON.say(language)] * bool(run.turn.messages)
        if completion.text.strip() and not completion.tool_calls:
            notice = MAY_BE_UNFINISHED.say(language, reason=reason)
            return replace(completion, text=f"{completion.text.replace(scheduled_checks.SILENT_MARK, '')}\n\n{notice}")
        progress = await self.store.read(progress_of, run.journal.run, run.turn.asker.identity)
        lines = "\n".join(f"- {line}" for line in progress.lines(language))
        text = "\n\n".join(filter(None, [UNFINISHED.say(language, reason=reason), lines, *go_on]))
        return Completion(text, (), {"role": "assistant", "content": text}, completion.usage, completion.model)

    async def _profile(self, turn: Turn) -> Profile:
        for pick in self.hooks.profiles:
            if profile := await pick(turn):
                return profile
        return Profile()

    async def _instructions(self, turn: Turn) -> list[str]:
        return [await instruct(turn) for instruct in self.hooks.instructions]

    async def _outcome(self, run: AgentRun, completion: Completion) -> Outcome:
        unknown, text = citations.UNKNOWN_MARK in completion.text, citations.strip_citations(completion.text)
        if not text and not unknown and not run.files:
            if completion.cut_short:
                raise NoRoomToAnswer("The model used up its output on reasoning.", next_step="Raise its `max_tokens`.")
            if not run.turn.scheduled:
                raise ModelRefused("The model's answer was empty.")
        cited = [] if unknown else await self._cited(run.citable, completion.text)
        if run.profile.documents_only and not cited:
            unknown, text = True, ""
        if cut_short := completion.cut_short and bool(text):
            open_code_block = text.count("```") % 2
            text += "\n```" * open_code_block + "\n\n" + CUT_OFF.say(run.turn.language)
        provenance, verdict = run.provenance, MODEL_HAD_NO_ANSWER if unknown else MODEL_ANSWERED
        if run.limit:
            verdict = Verdict(verdict.kind, run.limit.code, run.limit.reason, counts_as=None if unknown else "failed")
        return Outcome(
            verdict,
            citations.with_sources(
                text or citations.NOT_KNOWN.say(run.turn.language) * unknown, cited, run.turn.language
            ),
            files=tuple(run.files),
            sources=tuple(cited),
            audiences=tuple(provenance.audiences),
            rests_on=provenance.entries,
            effects=(run.journal.close,),
            confidence=0.0 if unknown or run.limit else 1.0 if cited else UNSOURCED_CONFIDENCE,
            steps=(
                *(TraceStep("shown", citations.source_location(entry), entry.audience) for entry in run.citable.added),
                *run.steps,
                TraceStep("model", completion.model + CUT_SHORT * cut_short),
            ),
            usage=run.usage,
            model_calls=run.model_calls,
        )

    async def _cited(self, citable: citations.CitationLabels, text: str) -> list[Entry]:
        ids = citable.cited_in(text)
        if not ids:
            return citations.infer_sources(text, citable.added)
        found = await self.store.read(entries.get_many, ids)
        return [found[entry] for entry in ids if entry in found and found[entry].collection in citations.CITABLE]

    @within_chat
    def _save_exchange(self, run: AgentRun, history: History, completion: Completion, db: Db, reply: int) -> None:
        chat, transcript, in_view = run.turn.chat, run.transcript, run.citable.in_view
        # The labels of entries that are out of view will be given out again.
        notes = list(map(citations.strip_citations, transcript.notes))
        opening = replace(transcript, notes=notes).opening(for_later=True)
        said = [opening, *(message for round_ in transcript.shown_rounds() for message in round_), completion.message]
        shown = {entry.id: run.citable.labels[entry.id] for entry in run.citable.added if entry.id in in_view}
        provenance = (
            Provenance(frozenset(entry.id for entry in run.citable.added)) | run.gathered | history.unseen_provenance
        )
        # A turn that was held ends after turns that began later.
        upto = max([run.turn.messages[-1].id, *(past.upto for past in history.exchanges[-1:])])
        exchange = Exchange(upto, reply, said, tokens_in(said), shown, provenance)
        if history.withdrawn_from is not None:
            exchanges.drop_from(db, chat.id, chat.conversation, history.withdrawn_from)
        exchanges.add(db, chat.id, chat.conversation, exchange)
        if sum(past.tokens for past in history.exchanges) + exchange.tokens > history_budget(self.loop):
            jobs.add(db, CompactHistory(chat.id, chat.conversation), run.turn.now)
