import pytest

from yizhan.core.readers import OPERATOR
from yizhan.plugins.knowledge.answers import KnowledgeAnswers
from yizhan.plugins.knowledge.api import open_library

PEOPLE = {"groups": {"hr": ["sim:hana"], "it": ["sim:bo"]}}


class Drive:
    """A folder of files, and the knowledge base of a running product."""

    def __init__(self, world, library, path):
        self.world, self.library, self.path = world, library, path
        path.mkdir()

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    async def add(self, name="", audience=None, **options):
        return await self.library.add(str(self.path / name), audience, **options)

    async def find(self, query, readers=OPERATOR, k=5):
        return [hit.entry.text for hit in await self.world.space.require(KnowledgeAnswers).search(query, readers, k)]


@pytest.fixture
async def drive(start_world, tmp_path):
    world = await start_world(config={"people": PEOPLE})
    async with open_library(world.space) as library:
        yield Drive(world, library, tmp_path / "drive")
