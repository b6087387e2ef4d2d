import pytest

from tests.support.model_pool import ConfigurablePool
from tests.support.model_server import ModelServer
from yizhan.app.http import new_session


@pytest.fixture
async def server():
    async with ModelServer() as started:
        yield started
        assert started.rejections == []


@pytest.fixture
async def backup():
    async with ModelServer(default="from the backup") as started:
        yield started
        assert started.rejections == []


@pytest.fixture
async def pool(server, clock):
    async with new_session() as http:
        configurable = ConfigurablePool(http, clock)
        configurable.configure(server.settings())
        yield configurable
