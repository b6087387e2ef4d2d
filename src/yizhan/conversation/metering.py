"""Every model call of a space passes through here, and is counted."""

from dataclasses import dataclass

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.model import Completion, Model, ModelRequest, OnText
from yizhan.store import spending
from yizhan.store.store import Store


@dataclass(frozen=True)
class MeteredModel:
    model: Model
    store: Store
    settings: CurrentSettings
    clock: Clock

    @property
    def configured(self) -> bool:
        return self.model.configured

    @property
    def sees_images(self) -> bool:
        return self.model.sees_images

    @property
    def context_tokens(self) -> int:
        return self.model.context_tokens

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        completion = await self.model.complete(request, on_text)
        self.store.write_behind(spending.add, request, completion, self.clock.now())
        return completion
