"""How one server wants to be asked: its API and its quirks, as configured and as learned from its complaints."""

import logging

from yizhan.config.models import ModelSettings, Quirk
from yizhan.core.json import Json
from yizhan.core.model import Completion, ModelRequest, OnText
from yizhan.models.api import ApiRequest, ListedModel, ModelApi, text_of
from yizhan.models.apis.chat import ChatApi
from yizhan.models.apis.responses import ResponsesApi
from yizhan.models.completion import completion_of
from yizhan.models.endpoint import Endpoint
from yizhan.models.failures import Cause, Failure
from yizhan.models.history import Origin, fingerprint, history_for
from yizhan.models.keys import Key
from yizhan.models.quirks import Quirks, is_about_this_history, needs_responses_api, suggested_by

log = logging.getLogger(__name__)

_JSON_ONLY = {"role": "user", "content": "Reply with one JSON object."}


class Dialect:
    def __init__(self, settings: ModelSettings, api: type[ModelApi], endpoint: Endpoint) -> None:
        self.api = api
        self.quirks: Quirks = frozenset(settings.quirks)
        self._settings = settings
        self._endpoint = endpoint

    async def ask(self, request: ModelRequest, key: Key, on_text: OnText | None, patience: float) -> Completion:
        """Raises Failure, whose detail may still hold the key."""
        api = self.api
        try:
            return await self._ask_rewording(api, request, key, on_text, patience)
        except Failure as failure:
            if not _sends_to_responses(api, failure):
                raise
            complaint = failure.copy()
        try:
            completion = await self._ask_rewording(ResponsesApi, request, key, on_text, patience)
        except Failure as failure:
            # A gateway may pass the advice on without having that API.
            raise (complaint if failure.cause is Cause.NOT_FOUND else failure).copy() from None
        if self.api is api:
            self.api = ResponsesApi
            log.warning("The model %r needs `api: responses`, now in use.", self._settings.name)
        return completion

    async def listed(self, key: Key) -> list[ListedModel]:
        return await self._endpoint.models(self.api, key.secret)

    async def _ask_rewording(
        self, api: type[ModelApi], request: ModelRequest, key: Key, on_text: OnText | None, patience: float
    ) -> Completion:
        """Ask again in another form while the server's complaint suggests one. Each quirk is tried once at most."""
        origin, quirks, one_off = self._origin(api, key), self.quirks, set[Quirk]()
        while True:
            exchange, asked = api(), self._request(request, origin, quirks)
            body = exchange.body(asked)
            try:
                await self._endpoint.ask(exchange, body, key.secret, on_text, patience=patience)
                break
            except Failure as failure:
                complains = _is_complaint(failure) and not _sends_to_responses(api, failure)
                for quirk in suggested_by(failure.detail) if complains else ():
                    if api().body(self._request(request, origin, quirks | {quirk})) != body:
                        quirks |= {quirk}
                        one_off |= {quirk} if is_about_this_history(quirk, failure.detail) else set()
                        break
                else:
                    raise
        if learned := quirks - self.quirks - one_off:
            self.quirks |= learned
            log.warning("The model %r needs the quirks %s, now in use.", self._settings.name, sorted(learned))
        return completion_of(exchange.answer, asked, origin)

    def _origin(self, api: type[ModelApi], key: Key) -> Origin:
        """What one API returned means nothing to another, even of the same model."""
        model = f"{self._settings.base_url} {self._settings.model}"
        return Origin(fingerprint(model if api is ChatApi else f"{model} {api.path}"), key.fingerprint)

    def _request(self, request: ModelRequest, origin: Origin, quirks: Quirks) -> ApiRequest:
        messages = history_for(request.messages, origin, quirks)
        # OpenAI and Qwen refuse JSON mode unless the prompt has the word in it, and some APIs have no such mode.
        if request.json_object and not any(map(_mentions_json, messages)):
            messages.append(_JSON_ONLY)
        return ApiRequest(
            self._settings,
            messages,
            tools=() if "no_tools" in quirks else request.tools,
            max_tokens=request.max_tokens,
            json_object=request.json_object and "no_json_mode" not in quirks,
            # Even when nobody watches: only a stream tells a long answer from a server that hangs.
            stream="no_stream" not in quirks or "stream_only" in quirks,
            cache_key=request.chat and fingerprint(request.chat),
            quirks=quirks,
        )


def _mentions_json(message: Json) -> bool:
    return "json" in text_of(message.get("content")).lower()


def _is_complaint(failure: Failure) -> bool:
    """llama.cpp complains with a 500, and some gateways with a 404."""
    return failure.cause in (Cause.REJECTED, Cause.NOT_FOUND) or "--jinja" in failure.detail


def _sends_to_responses(api: type[ModelApi], failure: Failure) -> bool:
    return api is ChatApi and _is_complaint(failure) and needs_responses_api(failure.detail)
