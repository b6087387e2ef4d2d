import pytest

from tests.support.graphs import PEOPLE


@pytest.fixture
async def office(start_world):
    """Ada is an owner, Hana is in finance, and Bo is neither."""
    return await start_world(model=True, config=PEOPLE)
