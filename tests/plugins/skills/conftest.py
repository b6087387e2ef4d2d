import pytest

from tests.support.tools import OWNER


@pytest.fixture
async def world(start_world):
    started = await start_world(model=True, config=OWNER)
    started.model.default = "All right."
    return started
