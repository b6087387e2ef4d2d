"""The configured models, in failover order, as one `Model`."""

import aiohttp

from yizhan.config.models import ModelSettings
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.model import Completion, ContextOverflow, ModelError, ModelRefused, ModelRequest, ModelsDown, OnText
from yizhan.models.failures import Cause, Failure
from yizhan.models.provider import ModelHealth, Provider

_PROBE = ModelRequest([{"role": "user", "content": "Reply with OK."}], purpose="check", max_tokens=16)


class ModelPool:
    def __init__(self, settings: CurrentSettings, http: aiohttp.ClientSession, clock: Clock) -> None:
        """`http` should have no connection limit of its own, and `trust_env` off: proxies are chosen here."""
        self._settings = settings
        self._http = http
        self._clock = clock
        self._built_from: tuple[ModelSettings, ...] = ()
        self._built: dict[str, Provider] = {}

    @property
    def configured(self) -> bool:
        return bool(self._settings().models)

    @property
    def sees_images(self) -> bool:
        return any(model.vision for model in self._settings().models)

    @property
    def context_tokens(self) -> int:
        return min((model.context_tokens for model in self._settings().models), default=0)

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        failures: list[tuple[Provider, Failure]] = []
        for provider in self._in_order(request):
            try:
                return await provider.complete(request, on_text)
            except Failure as failure:
                failures.append((provider, failure.copy()))
                # These are about the prompt, which the caller has to change.
                if failure.cause in (Cause.OVERFLOW, Cause.MODERATED):
                    kind = ContextOverflow if failure.cause is Cause.OVERFLOW else ModelRefused
                    raise kind(provider.describe(failure), next_step=failure.cause.value[1]) from None
        raise _error_for(failures)

    async def check(self, name: str) -> str:
        """Make one tiny request with each of a model's keys. Returns what works, or raises Problem."""
        providers = self._providers()
        if name not in providers:
            raise Problem(f"There is no model named {name!r}.", next_step="Add it under `models` in config.yaml.")
        if name in self._settings().unpriced_models:
            raise _unpriced([name])
        provider = providers[name]
        keys = provider.ring.keys
        for number, key in enumerate(keys, 1):
            try:
                await provider.attempt(_PROBE, key)
            except Failure as failure:
                which = f" That was key {number} of {len(keys)}." if len(keys) > 1 else ""
                raise Problem(provider.describe(failure) + which, next_step=failure.cause.value[1]) from None
        return f"{provider.settings.model} answers" + (f" with all {len(keys)} keys" if len(keys) > 1 else "")

    def health(self) -> list[ModelHealth]:
        """What this process has seen of each model. Makes no request."""
        return [provider.health() for provider in self._providers().values()]

    def _in_order(self, request: ModelRequest) -> list[Provider]:
        able = [provider for provider in self._providers().values() if provider.settings.vision or not request.vision]
        if not able and request.vision:
            raise ModelRefused("No model can see images.", next_step="Set `vision: true` on one that can.")
        if not able:
            raise ModelRefused("No model is configured.", next_step="Add one under `models` in config.yaml.")
        unpriced = self._settings().unpriced_models
        allowed = [provider for provider in able if provider.settings.name not in unpriced]
        if not allowed:
            raise _unpriced(unpriced)
        # A model that hangs should keep one request waiting, not all of them.
        return sorted(allowed, key=lambda provider: (provider.is_probing, provider.settings.name != request.prefer))

    def _providers(self) -> dict[str, Provider]:
        models = self._settings().models
        if models is not self._built_from:
            self._built = {model.name: self._provider_for(model) for model in models}
            self._built_from = models
        return self._built

    def _provider_for(self, model: ModelSettings) -> Provider:
        earlier = self._built.get(model.name)
        return earlier if earlier and earlier.settings == model else Provider(model, self._http, self._clock, earlier)


def _unpriced(names: list[str]) -> ModelRefused:
    return ModelRefused(
        f"`budget` caps cost, so a model with no `price` is not called: {', '.join(names)}.",
        next_step="Give it a `price` ({input: 0, output: 0} if it is free), or cap tokens instead.",
    )


def _error_for(failures: list[tuple[Provider, Failure]]) -> ModelError:
    what = " ".join(provider.describe(failure) for provider, failure in failures)
    if waits := [failure.retry_after or 0.0 for _, failure in failures if failure.cause.passes]:
        return ModelsDown(what, retry_after=min(waits))
    return ModelRefused(what, next_step=failures[0][1].cause.value[1])
