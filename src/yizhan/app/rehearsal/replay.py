"""A rehearsal, from the estimate to the report."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from yizhan.app.rehearsal import rewind, spending
from yizhan.app.rehearsal.candidate import add_documents, candidate_config, check_documents
from yizhan.app.rehearsal.comparing import change_between
from yizhan.app.rehearsal.recording import RecordedTurn, ReplayBatch, recorded, replay_batches
from yizhan.app.rehearsal.spending import CappedModel
from yizhan.app.simulation import Simulation, simulate
from yizhan.config.live import LiveConfig
from yizhan.core.errors import Problem
from yizhan.core.rehearsal import Answer, Comparison, Estimate, Progress, RehearsalPlan, RehearsalReport, Spend
from yizhan.identity.tables import chats
from yizhan.models.pool import ModelPool
from yizhan.pipeline.budget.metering import MeteredModel
from yizhan.pipeline.turn import parse_command
from yizhan.plugin_system.context import Context

FAILED = Answer("ignored", "the turn failed", "", private=False, documents=(), spend=Spend())


@dataclass(frozen=True)
class Rehearsals:
    """A `core.rehearsal.Rehearser`."""

    real: Context

    async def estimate(self, plan: RehearsalPlan) -> Estimate:
        return (await self._prepare(plan))[2]

    async def run(self, plan: RehearsalPlan, progress: Progress | None = None) -> RehearsalReport:
        settings, every, estimate = await self._prepare(plan)
        if estimate.spend.tokens > plan.max_tokens:
            raise Problem(
                f"This would take about {estimate.spend.tokens:,} tokens, and the cap is {plan.max_tokens:,}.",
                next_step="Replay less, or raise the cap (`--max-tokens`).",
            )
        model = CappedModel(self._paid_model(settings), plan.max_tokens)
        done: list[Comparison] = []
        warnings: list[str] = []
        for scene in every:
            if model.stopped or not any(turn.replayable for turn in scene.turns):
                continue
            async with self._stage(scene, settings, model) as simulation:
                if plan.documents:
                    warnings = await add_documents(simulation.space, plan.documents)
                for turn in scene.turns:
                    after = await _replay(simulation, turn)
                    if model.stopped:
                        break
                    if turn.replayable:
                        done.append(_compare(scene, turn, after))
                        if progress:
                            progress(len(done), estimate.turns)
        left_out = sum(turn.had_a_turn and not turn.replayable for scene in every for turn in scene.turns)
        broken = tuple(scene.pin.id for scene in every if scene.pin and _is_broken(scene, done))
        stopped = self.real.secrets.scrub(model.stopped)
        return RehearsalReport(estimate, tuple(done), left_out, model.spent, stopped, broken, tuple(warnings))

    async def _prepare(self, plan: RehearsalPlan) -> tuple[LiveConfig, list[ReplayBatch], Estimate]:
        settings = await asyncio.to_thread(candidate_config, self.real, plan.config)
        await asyncio.to_thread(check_documents, plan.documents)
        every = await self.real.store.read(replay_batches, plan.since)
        turns = [turn for scene in every for turn in scene.turns if turn.replayable]
        return settings, every, spending.estimate(turns, settings())

    def _paid_model(self, candidate: LiveConfig) -> MeteredModel:
        """The candidate's models, on the real clock, counted in the real database and held to the real budget."""
        real = self.real
        settings = real.settings().model_copy(update={"models": candidate().models})
        pool = ModelPool(lambda: settings, real.http, real.clock, real.model_apis)
        return MeteredModel(pool, real.store, lambda: settings, real.clock)

    @asynccontextmanager
    async def _stage(self, scene: ReplayBatch, settings: LiveConfig, model: CappedModel) -> AsyncIterator[Simulation]:
        async with simulate(self.real, scene.start, settings=settings, model=model) as simulation:
            await simulation.space.store.write(rewind.to, scene.start, simulation.space.hooks.data_hooks)
            yield simulation


async def _replay(simulation: Simulation, turn: RecordedTurn) -> Answer:
    store, last = simulation.space.store, turn.said[-1]
    await simulation.move_to(last.at)
    # The console switches conversations without a message. A command's own is the one that it led to.
    if last.conversation and not parse_command(last.text):
        await store.write(chats.set_conversation, last.chat, last.conversation)
    trace = await simulation.play_burst(turn.events(), last.chat.partition(":")[0])
    replayed = await store.read(recorded, trace.id) if trace else None
    return replayed.answer if replayed else FAILED


def _compare(scene: ReplayBatch, turn: RecordedTurn, after: Answer) -> Comparison:
    trace, before, pin = turn.trace, turn.answer, scene.pin.id if scene.pin else None
    change = change_between(before, after)
    return Comparison(trace.id, trace.chat, trace.asker, turn.said[-1].at, turn.question, before, after, change, pin)


def _is_broken(scene: ReplayBatch, done: list[Comparison]) -> bool:
    """A pin that has lost its turns must not pass for one that holds."""
    own = [each for each in done if scene.pin and each.pin == scene.pin.id]
    lost = scene.pin is not None and len(scene.turns) < len(scene.pin.traces)
    erased = any(not turn.question for turn in scene.turns)
    unfinished = not own or len(own) < sum(turn.replayable for turn in scene.turns)
    return lost or erased or unfinished or any(each.differs for each in own)
