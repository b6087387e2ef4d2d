"""Ollama's own API. Only here can a request set the context window, which is otherwise as small as 4,096 tokens."""

from yizhan.core.bodies import object_in
from yizhan.core.json import Json
from yizhan.models.api import (
    AnswerCall,
    ApiRequest,
    ListedModel,
    ModelApi,
    Tokens,
    arguments_text,
    count,
    parts_of,
    text_of,
)
from yizhan.models.failures import check_ending, joined, reported_failure


class OllamaApi(ModelApi):
    path = "/api/chat"
    models_path = "/api/tags"

    @classmethod
    def root(cls, base_path: str) -> str:
        return super().root(base_path).removesuffix("/v1")

    @classmethod
    def listed(cls, body: Json) -> list[ListedModel]:
        return [ListedModel(model["name"]) for model in body["models"]]

    def body(self, request: ApiRequest) -> Json:
        settings = request.settings
        body: Json = {"model": settings.model, "messages": _messages(request.messages), **settings.extra_body}
        body["stream"] = request.stream
        options = body["options"] = {"num_ctx": settings.context_tokens, **body.get("options", {})}
        # At the top of the body, where other APIs take them, Ollama would ignore these without a word.
        options |= {name: body.pop(name) for name in ("temperature", "top_p", "seed", "stop") if name in body}
        own_limit = body.pop("max_tokens", None)
        if limit := request.max_tokens or own_limit:
            options["num_predict"] = limit
        if request.tools:
            body["tools"] = list(request.tools)
        if request.json_object:
            body["format"] = "json"
        return body

    def read(self, event: Json) -> bool:
        if event.get("error"):
            raise reported_failure(event["error"])
        answer, message = self.answer, event["message"]
        answer.text = joined(answer.text, message.get("content") or "")
        if thinking := message.get("thinking"):
            answer.fields["thinking"] = joined(answer.fields.get("thinking", ""), thinking)
        for call in message.get("tool_calls") or ():
            function = call["function"]
            answer.calls.append(AnswerCall(call.get("id", ""), function["name"], arguments_text(function["arguments"])))
        if event.get("done"):
            answer.ended, answer.cut_short = True, check_ending(event.get("done_reason", ""))
            answer.tokens = Tokens(count(event.get("prompt_eval_count")), count(event.get("eval_count")))
        return True


def _messages(messages: list[Json]) -> list[Json]:
    sent, names = [], {}
    for message in messages:
        turn: Json = {"role": message["role"], "content": text_of(message["content"])}
        if pictures := [part["image_url"]["url"] for part in parts_of(message["content"] or []) if "image_url" in part]:
            turn["images"] = [url.partition(";base64,")[2] for url in pictures]
        if "thinking" in message:
            turn["thinking"] = message["thinking"]
        for call in message.get("tool_calls", ()):
            names[call["id"]] = call["function"]["name"]
            function = {"name": names[call["id"]], "arguments": object_in(call["function"]["arguments"]) or {}}
            turn.setdefault("tool_calls", []).append({"id": call["id"], "function": function})
        if call_id := message.get("tool_call_id"):
            turn |= {"tool_call_id": call_id, "tool_name": names[call_id]}
        sent.append(turn)
    return sent
