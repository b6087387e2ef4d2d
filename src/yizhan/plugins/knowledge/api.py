"""What other plugins may use of the knowledge base."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from yizhan.plugin import Context
from yizhan.plugins.knowledge.answers import KnowledgeAnswers

if TYPE_CHECKING:
    from yizhan.plugins.knowledge.service import Library

__all__ = ["KnowledgeAnswers", "open_library"]


@asynccontextmanager
async def open_library(context: Context) -> AsyncIterator["Library"]:
    from yizhan.documents.reader import DocumentReader
    from yizhan.plugins.knowledge.service import Library

    async with DocumentReader() as reader:
        yield Library(context.store, context.index, reader, context.settings, context.clock)
