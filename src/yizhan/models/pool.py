"""The configured models, in failover order, as one `Model`."""

from collections.abc import Mapping
from dataclasses import replace

import aiohttp

from yizhan.config.models import ModelSettings
from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.language import Phrase
from yizhan.core.model import (
    Completion,
    ContextOverflow,
    ModelError,
    ModelRefused,
    ModelRequest,
    ModelsDown,
    OnText,
    estimate_tokens,
    room_for_messages,
)
from yizhan.models.api import ListedModel, ModelApi, text_of
from yizhan.models.apis import BUILT_IN
from yizhan.models.failures import Cause, Failure
from yizhan.models.patience import Patience
from yizhan.models.probe import ProbeResult, probe
from yizhan.models.provider import ModelHealth, Provider
from yizhan.models.slots import SharedLimit

UNUSABLE_PAUSE = 20.0
"""Seconds between retries while one model is down and another gives unusable answers, which are paid for."""

Failures = dict[Provider, Failure]


class ModelPool:
    def __init__(
        self,
        settings: CurrentSettings,
        http: aiohttp.ClientSession,
        clock: Clock,
        apis: Mapping[str, type[ModelApi]] | None = None,
    ) -> None:
        """`http` should have no connection limit of its own. `apis` are by name, besides the built-in ones."""
        self.shared_limit: SharedLimit | None = None
        self._settings = settings
        self._http = http
        self._clock = clock
        self._apis = apis or {}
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
        return self._settings().context_tokens()

    async def complete(self, request: ModelRequest, on_text: OnText | None = None) -> Completion:
        patience, failures = Patience(request, self._settings()), Failures()
        completion = await self._first_answer(self._in_order(request), request, on_text, patience, failures)
        if not completion and not any(failure.cause.passes for failure in failures.values()):
            # Each unusable answer is paid for, so it gets one more try, and is not waited out like an outage.
            again = [provider for provider, failure in failures.items() if failure.cause is Cause.UNUSABLE]
            completion = await self._first_answer(again, request, on_text, patience, failures)
        if not completion:
            raise _error_for(failures)
        return completion

    async def check(self, name: str) -> ProbeResult:
        """Make a real tool call, and try each of the model's keys. Raises Problem."""
        provider = self._named(name)
        if name in self._settings().unpriced_models:
            raise _unpriced([name])
        return await probe(provider)

    async def listed(self, name: str) -> list[ListedModel]:
        """The models that this one's provider offers, by name. Raises Problem."""
        provider = self._named(name)
        try:
            return sorted(await provider.listed(), key=lambda model: model.name)
        except Failure as failure:
            what = Phrase("The provider's list of models could not be read ({detail:phrase}).", detail=failure.detail)
            raise Problem(
                what, next_step=Phrase("{advice:phrase} Or type the model's name.", advice=failure.cause.value[1])
            ) from None

    def health(self) -> list[ModelHealth]:
        """What this process has seen of each model. Makes no request."""
        providers = self._providers()
        return [
            providers[model.name].health()
            if model.name in providers
            else ModelHealth(model.name, model.model, str(self._unknown_api(model)), busy=0, waiting=0, quirks=())
            for model in self._built_from
        ]

    async def _first_answer(
        self,
        providers: list[Provider],
        request: ModelRequest,
        on_text: OnText | None,
        patience: Patience,
        failures: Failures,
    ) -> Completion | None:
        for provider in providers:
            if (fitted := self._fitted(request, provider.settings)) is None:
                failures[provider] = Failure(Cause.OVERFLOW, Phrase("by its context_tokens").en)
                continue
            try:
                return await provider.complete(fitted, on_text, patience, self.shared_limit)
            except Failure as failure:
                failures[provider] = failure.copy()
                # These are about the prompt, which the caller has to change.
                if failure.cause in (Cause.OVERFLOW, Cause.MODERATED):
                    kind = ContextOverflow if failure.cause is Cause.OVERFLOW else ModelRefused
                    raise kind(provider.describe(failure), next_step=failure.cause.value[1]) from None
        return None

    def _fitted(self, request: ModelRequest, model: ModelSettings) -> ModelRequest | None:
        """The caller wrote it for its first choice. Ollama would drop what a smaller window cannot hold, unasked."""
        if model.context_tokens >= self._settings().context_tokens(request.prefer):
            return request
        room = room_for_messages(model.context_tokens, request.tools)
        if _tokens_in(request) <= room:
            return request
        return replace(request, messages=request.shorten(room)) if request.shorten else None

    def _in_order(self, request: ModelRequest) -> list[Provider]:
        providers = self._providers()
        if self._built_from and not providers:
            raise self._unknown_api(self._built_from[0])
        able = [provider for provider in providers.values() if provider.settings.vision or not request.vision]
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

    def _named(self, name: str) -> Provider:
        if provider := self._providers().get(name):
            return provider
        for model in self._built_from:
            if model.name == name:
                raise self._unknown_api(model)
        raise Problem("There is no model named {name!r}.", next_step="Add it under `models` in config.yaml.", name=name)

    def _providers(self) -> dict[str, Provider]:
        """Leaves out a model whose API is unknown."""
        models = self._settings().models
        if models is not self._built_from:
            apis = [(model, BUILT_IN.get(model.api) or self._apis.get(model.api)) for model in models]
            self._built = {model.name: self._provider_for(model, api) for model, api in apis if api}
            self._built_from = models
        return self._built

    def _provider_for(self, model: ModelSettings, api: type[ModelApi]) -> Provider:
        earlier = self._built.get(model.name)
        if earlier and earlier.settings == model:
            return earlier
        return Provider(model, api, self._http, self._clock, earlier)

    def _unknown_api(self, model: ModelSettings) -> ModelRefused:
        return ModelRefused(
            "The model {name!r} has `api: {api}`, which is not known.",
            next_step="Use one of {advice:phrase}, or install the plugin that adds it.",
            name=model.name,
            api=model.api,
            advice=", ".join([*BUILT_IN, *self._apis]),
        )


def _tokens_in(request: ModelRequest) -> int:
    said = (text_of(message.get("content")) + str(message.get("tool_calls") or "") for message in request.messages)
    return sum(map(estimate_tokens, said))


def _unpriced(names: list[str]) -> ModelRefused:
    return ModelRefused(
        "`budget` caps cost, so a model with no `price` is not called: {names}.",
        next_step="Give it a `price` ({{input: 0, output: 0}} if it is free), or cap tokens instead.",
        names=", ".join(names),
    )


def _error_for(failures: Failures) -> ModelError:
    what = " ".join(provider.describe(failure) for provider, failure in failures.items())
    causes = [failure.cause for failure in failures.values()]
    if waits := [failure.retry_after or 0.0 for failure in failures.values() if failure.cause.passes]:
        return ModelsDown(what, retry_after=max(min(waits), UNUSABLE_PAUSE if Cause.UNUSABLE in causes else 0.0))
    return ModelRefused(what, next_step=causes[0].value[1])
