"""A pool of models whose config a test can change."""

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
