"""OpenAI's Chat Completions, which most providers copy, each with differences of its own."""

from typing import Any

from yizhan.core.json import Json
from yizhan.models.api import AnswerCall, ApiRequest, ModelApi, Tokens, arguments_text, count, text_of
from yizhan.models.failures import check_ending, joined, reported_failure


class ChatApi(ModelApi):
    path = "/chat/completions"

    def __init__(self) -> None:
        super().__init__()
        self._by_index: dict[int | None, AnswerCall] = {}

    def body(self, request: ApiRequest) -> Json:
        """Holds no sampling parameter that the operator did not set: some models refuse all but their own."""
        settings, quirks = request.settings, request.quirks
        body: Json = {"model": settings.model, "messages": request.messages, **settings.extra_body}
        if request.tools:
            body["tools"] = list(request.tools)
        if request.max_tokens is not None:
            renamed = "max_completion_tokens" in quirks or "max_completion_tokens" in body
            body["max_completion_tokens" if renamed else "max_tokens"] = request.max_tokens
        if request.json_object:
            body["response_format"] = {"type": "json_object"}
        if request.stream:
            body["stream"] = True
            if "no_stream_usage" not in quirks:
                body["stream_options"] = {"include_usage": True}
        return body

    def read(self, event: Json) -> bool:
        if event.get("error") or ("choices" not in event and event.get("code")):
            raise reported_failure(event.get("error") or event)
        answer, choice = self.answer, (event.get("choices") or [{}])[0]
        if usage := event.get("usage") or choice.get("usage"):
            answer.tokens = _tokens(usage)
        whole = choice.get("message")
        if ending := choice.get("finish_reason"):
            answer.cut_short = check_ending(ending)
        answer.ended |= bool(ending or (whole and "delta" not in choice))
        said = choice.get("delta") or whole or {}
        for name, value in said.items():
            if name in ("content", "refusal"):
                answer.text = joined(answer.text, text_of(value))
            elif name == "tool_calls":
                for fragment in value or ():
                    self._add_to_call(fragment, whole=bool(whole))
            elif (value and name not in ("role", "index")) or (name, value) == ("reasoning_content", ""):
                self._add_field(name, value)
        return any(value for name, value in said.items() if name not in ("role", "index"))

    def _add_field(self, name: str, value: Any) -> None:
        fields = self.answer.fields
        if name == "reasoning_details":
            for detail in value:
                _add_detail(fields.setdefault(name, []), detail)
        elif name.startswith("reasoning") and name in fields:
            fields[name] = joined(fields[name], value)
        else:
            fields[name] = value

    def _add_to_call(self, fragment: Json, *, whole: bool) -> None:
        function = fragment.get("function") or {}
        index, call_id, name = fragment.get("index"), str(fragment.get("id") or ""), str(function.get("name") or "")
        call = None if whole else self._by_index.get(index)
        # With no index, or the same one for every call, a second name or a new id is what starts the next call.
        if call is None or (name and call.name and (index is None or call_id not in ("", call.id))):
            call = self._by_index[index] = self._by_index[None] = AnswerCall()
            self.answer.calls.append(call)
        call.id, call.name = call.id or call_id, call.name or name
        call.arguments = joined(call.arguments, arguments_text(function.get("arguments")))
        call.fields |= {k: v for k, v in fragment.items() if v and k not in ("index", "id", "type", "function")}


def _add_detail(details: list[Json], more: Json) -> None:
    """OpenRouter streams a block of reasoning in pieces, and its signature is valid only for the whole."""
    last = details[-1] if details else {}
    same = all(last.get(name) == more.get(name) for name in ("type", "index"))
    if same and more.get("type") == "reasoning.text" and not last.get("signature"):
        text = joined(last.get("text") or "", more.get("text") or "")
        last |= {name: value for name, value in more.items() if value} | {"text": text}
    else:
        details.append(more)


def _tokens(usage: Json) -> Tokens:
    details = usage.get("prompt_tokens_details")
    details = details if isinstance(details, dict) else {}
    prompt = count(usage.get("prompt_tokens"))
    cached = details.get("cached_tokens") or usage.get("prompt_cache_hit_tokens") or usage.get("cached_tokens")
    # Some servers count reasoning, which is paid for as output, in the total alone.
    output = max(count(usage.get("completion_tokens")), count(usage.get("total_tokens")) - prompt)
    return Tokens(prompt, output, count(cached), count(details.get("cache_write_tokens")))
