import pytest

from tests.support.tools import OWNER


@pytest.fixture
async def world(start_world):
    return await start_world(model=True, config=OWNER)
