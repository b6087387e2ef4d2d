"""The path of one turn, top to bottom. `arrival` stored its messages and scheduled it; `delivery` sends its reply."""

import logging
from dataclasses import dataclass

from yizhan.agent.answering import Agent
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.model import ModelError
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.job import Job
from yizhan.pipeline import truncation
from yizhan.pipeline.attachments import Attachments
from yizhan.pipeline.build_turn import build_turn
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.commands.dispatch import run_command
from yizhan.pipeline.commit import record
from yizhan.pipeline.fallback import retry_during_outage, without_model
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.intents import registry
from yizhan.pipeline.presence import TypingIndicator
from yizhan.pipeline.split_burst import keep_addressed, split_burst
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import Outcome, Turn
from yizhan.plugins.knowledge.answers import KnowledgeAnswers

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TurnPipeline:
    store: Store
    settings: CurrentSettings
    clock: Clock
    links: ChannelRegistry
    features: Feature
    attachments: Attachments
    agent: Agent
    answers: KnowledgeAnswers

    async def take_turn(self, job: Job[TakeTurn]) -> None:
        if job.row.replayed:
            await job.commit(messages.requeue_failed, job.work.chat)
        turn, silence = await self.store.read_inline(self._build_and_filter, job.work.chat)
        if turn is None:
            return
        if silence:
            outcome = Outcome(silence)
        else:
            turn = await self.features.prepared(turn)
            if len(turn.messages) > 1:
                turn = await self._split_burst(turn, job)
            with TypingIndicator(self.links.get(turn.chat.channel), turn, self.features) as presence:
                turn, nothing_to_answer = await self.attachments.to_text(turn)
                outcome = nothing_to_answer or await self._respond(turn) or await self._answer(turn, job, presence)
            outcome = truncation.with_notice(turn, await self.features.reviewed(turn, outcome))
        await job.finish(record, turn, outcome, self.features, self.clock.now())

    def _build_and_filter(self, db: Db, chat: str) -> tuple[Turn | None, Verdict | None]:
        turn = build_turn(db, self.settings(), chat, self.clock.now())
        if turn is None:
            return None, None
        return turn, next(filter(None, (screen(db, turn) for screen in self.features.screens)), None)

    async def _split_burst(self, burst: Turn, job: Job[TakeTurn]) -> Turn:
        turn = await split_burst(burst, self._respond, registry(self.settings().screening.intents))
        if turn.chat.is_group and (rest := burst.messages[len(turn.messages) :]):
            await job.commit(keep_addressed, rest)
        return turn

    async def _respond(self, turn: Turn) -> Outcome | None:
        """Whatever needs neither a model nor the documents: commands, rules, reminders, the ledger."""
        if turn.command:
            refusal = truncation.refuse_cut_command(turn)
            return refusal or await run_command(turn, *turn.command, self.features.commands)
        for responder in self.features.responders:
            if outcome := await responder(turn):
                return outcome
        return None

    async def _answer(self, turn: Turn, job: Job[TakeTurn], presence: TypingIndicator) -> Outcome:
        if not self.agent.loop.model.configured:
            return await self._quote(turn)
        try:
            return await self.agent.answer(truncation.for_model(turn), job, presence.on_text)
        except ModelError as error:
            retry_during_outage(error, job, self.clock.now(), longest=self.settings().chat.model_wait)
            log.warning("Answering in %s without a model: %s", turn.chat.id, error)
            return await self.store.read(without_model, turn, await self._quote(turn), error)

    async def _quote(self, turn: Turn) -> Outcome:
        return await self.answers.quote(turn.text, turn.asker_readers, turn.language, previous=turn.previous)
