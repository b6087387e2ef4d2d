import resource
import sys
from pathlib import Path

import pytest

from tests.support.channels.contract import Surroundings
from tests.support.channels.platforms.telegram import TelegramPolling


@pytest.fixture
async def telegram(clock, tmp_path):
    platform = TelegramPolling(Surroundings(clock, tmp_path, None))
    platform.config = {"id": "tg", "allow": ["*"], "sends_per_second": 0, **await platform.start()}
    yield platform
    await platform.stop()
    assert platform.violations == []


@pytest.fixture
def frequent_polls(monkeypatch, request):
    """For a world in real time, whose clock the test moves."""
    monkeypatch.setattr("yizhan.jobs.dispatcher.LONGEST_SLEEP", 0.2)
    if request.config.getoption("--postgres"):
        monkeypatch.setattr("yizhan.cluster.engine.BEAT_EVERY", 0.2)


@pytest.fixture
def capped():
    """On Linux, this process and its children may grow by 1.5 GiB, so a missing limit fails only its test."""
    before = resource.getrlimit(resource.RLIMIT_AS)
    if sys.platform == "linux" and before[1] == resource.RLIM_INFINITY:
        mapped = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (1536 << 20), before[1]))
    yield
    resource.setrlimit(resource.RLIMIT_AS, before)
