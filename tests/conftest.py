import pytest
from hypothesis import settings

from yizhan.core.clock import ManualClock
from yizhan.store.store import Store

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

MONDAY_AT_TEN = 1772416800.0  # 2026-03-02 10:00 in Shanghai


@pytest.fixture
def clock():
    return ManualClock(MONDAY_AT_TEN)


@pytest.fixture
async def store(tmp_path):
    opened = await Store.open(tmp_path / "space")
    yield opened
    await opened.close()
