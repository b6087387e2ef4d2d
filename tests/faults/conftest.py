import pytest

from tests.channels.contract import Surroundings
from tests.channels.platforms.telegram import TelegramPolling


@pytest.fixture
async def telegram(clock, tmp_path):
    platform = TelegramPolling(Surroundings(clock, tmp_path, None))
    platform.config = {"id": "tg", "allow": ["*"], "sends_per_second": 0, **await platform.start()}
    yield platform
    await platform.stop()
    assert platform.violations == []
