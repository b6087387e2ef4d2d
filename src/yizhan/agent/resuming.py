"""Takes up a held turn once its approval is decided, and ends it as any turn ends."""

from yizhan.agent.answering import Agent
from yizhan.agent.awaiting_approval import ResumeTurn, cancel_held, held_turns, suspended_turn
from yizhan.agent.journal import PARKED
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.model import ModelError
from yizhan.core.readers import Audience
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.job import Job
from yizhan.pipeline.commit import record
from yizhan.pipeline.fallback import retry_during_outage
from yizhan.pipeline.hooks import Arrival, PipelineHooks
from yizhan.pipeline.tables import messages, steps
from yizhan.pipeline.turn import Outcome, TraceStep, Turn

NO_MODEL = Phrase(
    "The approval was decided, and the step was attempted only if it was approved. "
    "The model is unavailable, so I cannot say how it went or carry on."
)

NO_MODEL_AFTER_APPROVAL = Verdict(
    "unknown", "no_model_after_approval", Phrase("no model could be used after the approval")
)


@frozen
class TurnResumer:
    store: Store
    settings: CurrentSettings
    clock: Clock
    hooks: PipelineHooks
    agent: Agent

    async def resume(self, job: Job[ResumeTurn]) -> None:
        turn = await self.store.read(self._open, job.work)
        if turn is None:
            await job.finish(steps.clear, job.work.run)
            return
        outcome = await self._answer(turn, job)
        turn = outcome.steered or turn
        outcome = await self.hooks.reviewed(turn, outcome)
        await job.finish(record, turn, outcome, self.hooks, self.clock.now())

    def _open(self, db: Db, work: ResumeTurn) -> Turn | None:
        """Someone who has been shut out since gets no more. Cooldowns and manners do not apply a second time."""
        turn = suspended_turn(db, self.settings(), work, self.clock.now())
        return None if turn is None or self.hooks.shuts_out(db, turn) else turn

    async def _answer(self, turn: Turn, job: Job[ResumeTurn]) -> Outcome:
        try:
            return await self.agent.answer(turn, job, journal_key=job.work.run)
        except ModelError as error:
            retry_during_outage(error, job, self.clock.now(), longest=self.settings().chat.model_wait)
            return Outcome(
                NO_MODEL_AFTER_APPROVAL,
                NO_MODEL.say(turn.language),
                steps=(TraceStep("model", str(error), Audience()),),
                effects=(lambda db: steps.clear(db, job.work.run),),
            )


def withdraw_if_unsent(db: Db, arrival: Arrival) -> None:
    if arrival.event.kind == "recall" and (recalled := messages.get(db, arrival.message)):
        for approval, run in held_turns(db, arrival.chat, recalled.sender):
            if recalled.id in steps.of(db, run)[PARKED]["messages"]:
                cancel_held(db, approval, run, arrival.now)
