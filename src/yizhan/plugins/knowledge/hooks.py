"""The knowledge base's upkeep. Answering from it is part of a message's own path."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from yizhan.app.space import Space
from yizhan.jobs.job import Job, JobHandler
from yizhan.pipeline.hooks import Feature, PersonalData
from yizhan.plugins.knowledge.evaluation import Evaluate, evaluate
from yizhan.plugins.knowledge.jobs import WatchFolder
from yizhan.plugins.knowledge.tables import evaluations

if TYPE_CHECKING:
    from yizhan.plugins.knowledge.service import Library


@asynccontextmanager
async def open_library(space: Space) -> AsyncIterator["Library"]:
    from yizhan.documents.reader import DocumentReader
    from yizhan.plugins.knowledge.service import Library

    async with DocumentReader() as reader:
        yield Library(space.store, space.index, reader, space.settings, space.clock)


def build(space: Space) -> Feature:
    async def rescan(job: Job[WatchFolder]) -> None:
        async with open_library(space) as library:
            await library.rescan(job)

    async def score(job: Job[Evaluate]) -> None:
        await evaluate(space.store, space.answers, space.settings(), space.clock.now())
        await job.finish(lambda db: db.signal(evaluations.TOPIC))

    return Feature(
        jobs=[JobHandler(WatchFolder, rescan), JobHandler(Evaluate, score)],
        personal_data=[PersonalData("test_questions", evaluations.export, evaluations.erase)],
    )
