"""A rehearsal, from the estimate to the report. The present set-up and the candidate replay each turn side by side."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from yizhan.app.rehearsal import rewind, spending
from yizhan.app.rehearsal.candidate import add_documents, candidate_config, check_documents
from yizhan.app.rehearsal.comparing import Comparer
from yizhan.app.rehearsal.recording import ReplayBatch, replay_batches
from yizhan.app.rehearsal.shared_replies import ReplayModel, Replies
from yizhan.app.rehearsal.spending import SpendingCap
from yizhan.app.rehearsal.stage import Stage
from yizhan.app.simulation import simulate
from yizhan.config.live import LiveConfig
from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.rehearsal import Comparison, Estimate, Progress, RehearsalPlan, RehearsalReport
from yizhan.models.pool import ModelPool
from yizhan.pipeline.budget.metering import MeteredModel
from yizhan.plugin_system.context import Context


@frozen
class Setup:
    settings: LiveConfig
    model: ReplayModel


@frozen
class Rehearsals:
    """A `core.rehearsal.Rehearser`."""

    real: Context

    async def estimate(self, plan: RehearsalPlan) -> Estimate:
        return (await self._prepare(plan, self.real.settings))[2]

    async def run(self, plan: RehearsalPlan, progress: Progress | None = None) -> RehearsalReport:
        in_force = self.real.settings.snapshot()
        proposed, batches, estimate = await self._prepare(plan, in_force)
        if estimate.spend.tokens > plan.max_tokens:
            raise Problem(
                "This would take about {tokens:,} tokens, and the cap is {max_tokens:,}.",
                next_step="Replay less, or raise the cap (`--max-tokens`).",
                tokens=estimate.spend.tokens,
                max_tokens=plan.max_tokens,
            )
        cap, replies = SpendingCap(plan.max_tokens), Replies()
        present = self._setup(in_force, cap, replies)
        candidate = self._setup(proposed, cap, replies) if plan.has_candidate else None
        done: list[Comparison] = []
        warnings: list[str] = []
        for batch in batches:
            if cap.stopped or not any(turn.replayable for turn in batch.turns):
                continue
            comparer = Comparer(batch.pin.id if batch.pin else None)
            async with self._stages(batch, present, candidate) as stages:
                if plan.documents:
                    warnings = await add_documents(stages[-1].space, plan.documents)
                for turn in batch.turns:
                    replayed = [await stage.replay(turn) for stage in stages]
                    if cap.stopped:
                        break
                    if turn.replayable:
                        done.append(comparer.compare(turn, replayed[0], replayed[-1]))
                        if progress:
                            progress(len(done), estimate.turns)
        left_out = sum(turn.had_a_turn and not turn.replayable for batch in batches for turn in batch.turns)
        broken = tuple(batch.pin.id for batch in batches if batch.pin and _is_broken(batch, done))
        stopped = self.real.secrets.scrub(cap.stopped)
        return RehearsalReport(estimate, tuple(done), left_out, cap.spent, stopped, broken, tuple(warnings))

    async def _prepare(
        self, plan: RehearsalPlan, present: LiveConfig
    ) -> tuple[LiveConfig, list[ReplayBatch], Estimate]:
        proposed = await asyncio.to_thread(candidate_config, present, plan.config)
        await asyncio.to_thread(check_documents, plan.documents)
        batches = await self.real.store.read(replay_batches, plan.since)
        turns = [turn for batch in batches for turn in batch.turns if turn.replayable]
        return proposed, batches, spending.estimate(turns, present(), proposed() if plan.has_candidate else None)

    def _setup(self, config: LiveConfig, cap: SpendingCap, replies: Replies) -> Setup:
        """Its models run on the real clock, are counted in the real database and are held to the real budget."""
        real = self.real
        settings = real.settings().model_copy(update={"models": config().models})
        pool = ModelPool(lambda: settings, real.http, real.clock, real.model_apis)
        paid = MeteredModel(pool, real.store, lambda: settings, real.clock)
        return Setup(config, ReplayModel(paid, settings, cap, replies))

    @asynccontextmanager
    async def _stages(self, batch: ReplayBatch, present: Setup, candidate: Setup | None) -> AsyncIterator[list[Stage]]:
        async with simulate(self.real, batch.start, settings=present.settings, model=present.model) as first:
            await first.space.store.write(rewind.to, batch.start, first.space.hooks.data_hooks)
            if candidate is None:
                yield [Stage(first, present.model, batch)]
                return
            # A copy of the copy, as the real space may have changed meanwhile.
            async with simulate(first.space, batch.start, settings=candidate.settings, model=candidate.model) as second:
                yield [Stage(first, present.model, batch), Stage(second, candidate.model, batch)]


def _is_broken(batch: ReplayBatch, done: list[Comparison]) -> bool:
    """A pin that has lost its turns must not pass for one that holds."""
    own = [each for each in done if batch.pin and each.pin == batch.pin.id]
    lost = batch.pin is not None and len(batch.turns) < len(batch.pin.traces)
    erased = any(not turn.question for turn in batch.turns)
    unfinished = not own or len(own) < sum(turn.replayable for turn in batch.turns)
    return lost or erased or unfinished or any(each.breaks_pin for each in own)
