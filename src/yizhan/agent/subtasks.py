"""Runs a subtask through the one loop, and reports to its chat as any turn does: reviewed, and with a trace."""

from dataclasses import replace
from functools import partial

from yizhan.agent.answering import Agent, is_unfinished
from yizhan.agent.scheduled_access import access_denied
from yizhan.agent.tasks import task_turn
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.core.model import ModelsDown
from yizhan.core.sources import Provenance
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.identity.tables import chats
from yizhan.jobs.job import Job
from yizhan.pipeline import outbox
from yizhan.pipeline.commit import record_outcome
from yizhan.pipeline.fallback import retry_during_outage
from yizhan.pipeline.hooks import PipelineHooks
from yizhan.pipeline.turn import Outcome, Turn
from yizhan.tools.outgoing import last_written
from yizhan.tools.records import profile_from
from yizhan.tools.subtasks import RunSubtask, forget_progress, stop
from yizhan.tools.tables import subtasks
from yizhan.tools.tables.subtasks import Subtask
from yizhan.tools.toolbox import AwaitingApproval

MODEL_RETRY = 30.0
MODEL_WAIT = 3600.0
ENDED = Phrase("subtask {n} ended: {reason:phrase}")
DONE = Phrase("Subtask {n} is done.\n\n{result}")
UNFINISHED = Phrase("Subtask {n} ended unfinished.\n\n{result}")
FAILED = Phrase("Subtask {n} could not be finished. Please ask again later, or in smaller steps.")


@frozen
class Subtasks:
    agent: Agent
    store: Store
    settings: CurrentSettings
    clock: Clock
    hooks: PipelineHooks

    async def run(self, job: Job[RunSubtask]) -> None:
        opened = await self.store.read(self._open, job.work)
        if opened is None:
            return
        subtask, turn = opened
        # The task is a model's wording, so blocked words do not count.
        if await self.store.read(
            partial(access_denied, self.settings, self.hooks), subtask.person, subtask.chat, turn.now
        ):
            await job.finish(stop, subtask, turn.now)
            return
        profile, provenance = profile_from(subtask.profile), Provenance.from_json(subtask.grounds)
        try:
            outcome = await self.agent.work(
                turn, job, profile=profile, provenance=provenance, resume=lambda _: job.work, outage_wait=MODEL_WAIT
            )
        except AwaitingApproval as parked:
            await job.finish(subtasks.wait_for, subtask.id, parked.approval.id)
        except ModelsDown as error:
            retry_during_outage(error, job, self.clock.now(), longest=MODEL_WAIT, retry=MODEL_RETRY)
            raise
        else:
            verdict, unfinished = outcome.verdict.amended(ENDED, n=subtask.id), is_unfinished(outcome)
            text = (UNFINISHED if unfinished else DONE).say(turn.language, n=subtask.id, result=outcome.text)
            outcome = await self.hooks.reviewed(turn, replace(outcome, verdict=verdict, text=text))
            await job.finish(self._report, job.work, turn, outcome, "failed" if unfinished else "done")

    def give_up(self, db: Db, work: RunSubtask, _: str) -> None:
        if (subtask := subtasks.get(db, work.subtask)) and subtasks.end(db, work.subtask, "failed"):
            forget_progress(db, subtask.person, work)
            text = FAILED.say(chats.get(db, work.chat).language or self.settings().language, n=work.subtask)
            outbox.post(db, work.chat, text, self.clock.now(), cause=work.key)

    def _open(self, db: Db, work: RunSubtask) -> tuple[Subtask, Turn] | None:
        subtask = subtasks.get(db, work.subtask)
        if subtask is None or subtask.state != "running":
            return None
        turn = task_turn(db, self.settings(), work.key, subtask.person, subtask.chat, subtask.task, self.clock.now())
        asked = last_written(db, subtask.chat, subtask.person, subtask.created)
        return subtask, replace(turn, own_words=asked, from_chat=True)

    def _report(self, db: Db, work: RunSubtask, turn: Turn, outcome: Outcome, state: subtasks.State) -> None:
        forget_progress(db, turn.asker.identity, work)
        if subtasks.end(db, work.subtask, state):
            record_outcome(db, turn, outcome, self.clock.now())
