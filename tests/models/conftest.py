import pytest

from tests.support.model_server import ModelServer
from yizhan.app.http import new_session
from yizhan.config.settings import Settings
from yizhan.core.model import ModelRequest
from yizhan.models.pool import ModelPool


class ConfigurablePool(ModelPool):
    def __init__(self, http, clock):
        super().__init__(lambda: self.settings, http, clock)

    def configure(self, *models, **others):
        self.settings = Settings.model_validate({"models": models, **others})

    async def ask(self, text="hello", *, on_text=None, **options):
        messages = [{"role": "user", "content": text}] if isinstance(text, str) else text
        return await self.complete(ModelRequest(messages, **options), on_text)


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
