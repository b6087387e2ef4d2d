"""Holds `chat.model_wait` as a deadline, however many models and retries stay silent before it."""

import math

from yizhan.config.models import DEFAULT_TIMEOUT
from yizhan.config.settings import Settings
from yizhan.core.model import ModelRequest

LAST_CHANCE = 5.0
"""Seconds that each model still gets when the time is up, so that one which hangs cannot shut out the next."""


class Patience:
    """How long a model may stay silent before this request gives it up. Waiting for a free slot costs none."""

    def __init__(self, request: ModelRequest, settings: Settings) -> None:
        wait = settings.chat.model_wait
        # An operator who raised a timeout that far has a model which needs it.
        raised = any(model.timeout > max(wait, DEFAULT_TIMEOUT) for model in settings.models)
        self._left = math.inf if request.background or raised or not wait else wait - request.waited
        self._least = min(LAST_CHANCE, wait)

    @property
    def left(self) -> float:
        return max(self._left, self._least)

    def spend(self, seconds: float) -> None:
        self._left -= seconds
