"""The path of one turn, top to bottom. `ingest` stored its messages and scheduled it; `delivery` sends its reply."""

import logging
from typing import Any, Protocol

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.model import ModelError, OnText
from yizhan.core.verdict import Verdict
from yizhan.db.connection import Db
from yizhan.db.store import Store
from yizhan.jobs.job import Job
from yizhan.pipeline import truncation
from yizhan.pipeline.attachments import Attachments
from yizhan.pipeline.build_turn import build_turn
from yizhan.pipeline.channel_registry import ChannelRegistry
from yizhan.pipeline.commands.dispatch import run_command
from yizhan.pipeline.commit import locks_for, record, schedule_next_turn
from yizhan.pipeline.fallback import list_abilities, retry_during_outage, without_model
from yizhan.pipeline.hooks import LookFirst, PipelineHooks
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.presence import TypingIndicator
from yizhan.pipeline.split_burst import keep_addressed, split_burst
from yizhan.pipeline.tables import messages
from yizhan.pipeline.turn import Outcome, Turn

log = logging.getLogger(__name__)


class ModelAgent(Protocol):
    @property
    def has_model(self) -> bool: ...

    async def answer(self, turn: Turn, job: Job[Any], on_text: OnText | None = None) -> Outcome: ...

    def tools_that_wrote(self, db: Db, turn: Turn) -> list[str]: ...


@frozen
class TurnPipeline:
    store: Store
    settings: CurrentSettings
    clock: Clock
    channels: ChannelRegistry
    hooks: PipelineHooks
    attachments: Attachments
    agent: ModelAgent

    async def take_turn(self, job: Job[TakeTurn]) -> None:
        if job.row.replayed:
            await job.commit(messages.requeue_failed, job.work.chat)
        try:
            turn, silence = await self.store.read_inline(self._build_and_filter, job.work)
        except LookFirst as needed:
            await needed.look()
            turn, silence = await self.store.read_inline(self._build_and_filter, job.work)
        if turn is None:
            await job.finish_in([job.work.chat], lambda _: None)
            return
        if silence:
            outcome = Outcome(silence)
        else:
            turn = await self.hooks.prepared(turn)
            if len(turn.messages) > 1:
                turn = await self._split_burst(turn, job)
            turn, outcome = await self._decide(turn, job)
            if not outcome.transaction:
                outcome = truncation.with_notice(turn, await self.hooks.reviewed(turn, outcome))
        await job.finish_in(locks_for(turn, outcome), self._commit, turn, outcome)

    def _build_and_filter(self, db: Db, work: TakeTurn) -> tuple[Turn | None, Verdict | None]:
        turn = build_turn(db, self.settings(), work, self.clock.now())
        if turn is None:
            return None, None
        # Staff must be able to resume a paused chat, and a rate limit must not delay an approval.
        check = self.hooks.shuts_out if turn.messages[0].immediate else self.hooks.filtered
        return turn, check(db, turn)

    async def _split_burst(self, burst: Turn, job: Job[TakeTurn]) -> Turn:
        turn = await split_burst(burst, self.hooks)
        if turn.chat.is_group and (rest := burst.messages[len(turn.messages) :]):
            await job.commit(keep_addressed, rest)
        return turn

    async def _decide(self, turn: Turn, job: Job[TakeTurn]) -> tuple[Turn, Outcome]:
        if turn.messages[0].immediate:
            return turn, await run_command(turn, self.hooks)
        with TypingIndicator(self.channels.get(turn.chat.channel), turn, self.hooks) as presence:
            turn, outcome = await self.attachments.to_text(turn)
            outcome = outcome or await self._filter_attachments(turn) or await self._respond(turn)
            outcome = outcome or await self._answer(turn, job, presence.on_text)
            return outcome.steered or turn, outcome

    async def _filter_attachments(self, turn: Turn) -> Outcome | None:
        """The words of a recording or a picture were not known when the filters ran."""
        has_files = any(message.attachments for message in turn.messages)
        verdict = await self.store.read(self.hooks.blocked, turn) if has_files else None
        return Outcome(verdict) if verdict else None

    async def _respond(self, turn: Turn) -> Outcome | None:
        if turn.command:
            return await run_command(turn, self.hooks)
        for responder in self.hooks.responders:
            if (match := await responder.match(turn)) and (outcome := await responder.respond(turn, match)):
                return outcome
        return None

    async def _answer(self, turn: Turn, job: Job[TakeTurn], on_text: OnText | None) -> Outcome:
        for check in self.hooks.before_answer:
            if verdict := await check(turn):
                return Outcome(verdict)
        if not self.agent.has_model:
            return await self._look_up(turn)
        try:
            return await self.agent.answer(truncation.for_model(turn), job, on_text)
        except ModelError as error:
            retry_during_outage(error, job, self.clock.now(), longest=self.settings().chat.model_wait)
            log.warning("Answering in %s without a model: %s", turn.chat.id, error)
            ran = await self.store.read(self.agent.tools_that_wrote, turn)
            return without_model(turn, await self._look_up(turn), error, ran)

    async def _look_up(self, turn: Turn) -> Outcome:
        for look_up in self.hooks.lookups:
            if outcome := await look_up(turn):
                return outcome
        return list_abilities(turn, () if turn.asker.guest else self.hooks.abilities)

    def _commit(self, db: Db, turn: Turn, outcome: Outcome) -> None:
        # An immediate command can be reached by its own job and by the chat's, and only the first may act.
        taken = turn.messages[0].immediate and not messages.is_waiting(db, turn.messages[0].id)
        if not taken:
            record(db, turn, outcome.transaction(db) if outcome.transaction else outcome, self.hooks, self.clock.now())
        else:
            schedule_next_turn(db, turn.chat.id, self.clock.now())
