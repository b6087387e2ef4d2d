"""The path of a message itself, and the commands that are about it."""

from functools import cache, partial

from yizhan.agent.compaction import CompactHistory, compact
from yizhan.agent.resuming import withdraw_if_unsent
from yizhan.app.space import Space
from yizhan.core.sources import Entry
from yizhan.jobs.job import JobHandler
from yizhan.pipeline.access import filter_access
from yizhan.pipeline.attachments import Attachments
from yizhan.pipeline.commands.dispatch import help_command, stop_command
from yizhan.pipeline.delivery import Delivery
from yizhan.pipeline.failure import fail_turn
from yizhan.pipeline.hooks import Feature
from yizhan.pipeline.inbox import TakeTurn
from yizhan.pipeline.outbox import SendMessageJob
from yizhan.pipeline.turn import Turn
from yizhan.pipeline.turn_pipeline import TurnPipeline
from yizhan.pipeline.why import why_command
from yizhan.plugins.knowledge.tools import knowledge_tool


def build(space: Space) -> Feature:
    # These two need every feature, this one included, so they are built when their first job runs.
    @cache
    def path() -> TurnPipeline:
        attachments = Attachments(lambda: space.media, space.links, space.features)
        return TurnPipeline(
            space.store,
            space.settings,
            space.clock,
            space.links,
            space.features,
            attachments,
            space.agent,
            space.answers,
        )

    @cache
    def delivery() -> Delivery:
        return Delivery(space.store, space.settings, space.clock, space.links, space.features)

    async def recall_passages(turn: Turn) -> list[Entry]:
        return [hit.entry for hit in await space.answers.recall(turn.text, turn.asker_readers, previous=turn.previous)]

    async def follow_embedding_model() -> None:
        space.index.wake()

    return Feature(
        on_arrival=[withdraw_if_unsent],
        screens=[partial(filter_access, space.settings)],
        commands=[help_command(lambda: space.features.commands), why_command(space.store), stop_command()],
        recallers=[recall_passages],
        tools=[knowledge_tool(space.answers)],
        jobs=[
            JobHandler(
                TakeTurn, lambda job: path().take_turn(job), on_dead=partial(fail_turn, space.settings, space.clock)
            ),
            JobHandler(
                SendMessageJob, lambda job: delivery().send(job), on_dead=lambda *failed: delivery().give_up(*failed)
            ),
            JobHandler(CompactHistory, partial(compact, space.loop, space.store)),
        ],
        on_config=[follow_embedding_model],
        services=[space.index.run_forever],
    )
