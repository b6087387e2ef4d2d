"""The knowledge base's upkeep. Answering from it is part of a message's own path."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from yizhan.app.space import Space
from yizhan.jobs.job import Handler, Job
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.knowledge.evaluation import Evaluate, evaluate
from yizhan.plugins.knowledge.jobs import Watch
from yizhan.plugins.knowledge.tables import evaluations

if TYPE_CHECKING:
    from yizhan.plugins.knowledge.service import Library


@asynccontextmanager
async def open_library(space: Space) -> AsyncIterator["Library"]:
    from yizhan.documents.reader import Reader
    from yizhan.plugins.knowledge.service import Library

    async with Reader() as reader:
        yield Library(space.store, space.index, reader, space.settings, space.clock)


def build(space: Space) -> Feature:
    async def look_again(job: Job[Watch]) -> None:
        async with open_library(space) as library:
            await library.look_again(job)

    async def score(job: Job[Evaluate]) -> None:
        await evaluate(space.store, space.answers, space.settings(), space.clock.now())
        await job.finish(lambda db: db.signal(evaluations.TOPIC))

    return Feature(
        jobs=[Handler(Watch, look_again), Handler(Evaluate, score)],
        personal_data=[PersonalData("test_questions", evaluations.export, evaluations.erase)],
    )
