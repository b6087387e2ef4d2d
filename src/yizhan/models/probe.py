"""Tries a model as a turn would use it: it is offered a tool, and is given the result of its call."""

import difflib
from dataclasses import replace

from yizhan.core.errors import Problem
from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase, sentences
from yizhan.core.model import ModelRequest
from yizhan.models.apis.responses import ResponsesApi
from yizhan.models.failures import Cause, Failure
from yizhan.models.keys import Key
from yizhan.models.provider import Provider

NAMES_OFFERED = 8
_PARAMETERS = {"type": "object", "properties": {"room": {"type": "string"}}, "required": ["room"]}
_TOOL = {"name": "room_temperature", "description": "Read a room's thermometer.", "parameters": _PARAMETERS}
_WITHOUT_TOOLS = Phrase(
    "{answers:phrase}, but {how:phrase}. It can answer from documents, but may not search again, remind or act."
)
_ASK = ModelRequest(
    [{"role": "user", "content": "Call room_temperature for the kitchen, then tell me the reading in a few words."}],
    [{"type": "function", "function": _TOOL}],
    purpose="check",
    max_tokens=1024,
)
_ASK_LITTLE = ModelRequest([{"role": "user", "content": "Reply with OK."}], purpose="check", max_tokens=16)


@frozen
class ProbeResult:
    text: str
    calls_tools: bool


async def probe(provider: Provider) -> ProbeResult:
    """The first key makes the tool call, and each other key one tiny request. Raises Problem."""
    settings, keys = provider.settings, provider.ring.keys
    for number, key in enumerate(keys, 1):
        try:
            if number == 1:
                called = await _calls_the_tool(provider, key)
            else:
                await provider.attempt(_ASK_LITTLE, key)
        except Failure as failure:
            which = Phrase("That was key {number} of {count}.", number=number, count=len(keys))
            what = Phrase(provider.describe(failure))
            next_step = await _names_offered(provider, failure) or failure.cause.value[1]
            raise Problem(sentences(what, which) if len(keys) > 1 else what, next_step=next_step) from None
    if len(keys) > 1:
        answers = Phrase("{model} answers with all {count} keys", model=settings.model, count=len(keys))
    else:
        answers = Phrase("{model} answers", model=settings.model)
    if called:
        said = [Phrase("{answers:phrase}, and calls tools.", answers=answers)]
    else:
        refused = "no_tools" in provider.dialect.quirks
        how = Phrase("its server takes no tools" if refused else "it did not call a tool when asked")
        said = [_WITHOUT_TOOLS.filled(answers=answers, how=how)]
    if provider.dialect.api is ResponsesApi and settings.api == "chat":
        said.append(Phrase("It needs the Responses API: `api: responses` saves a refused request at each start."))
    return ProbeResult(sentences(*said).en, called)


async def _calls_the_tool(provider: Provider, key: Key) -> bool:
    first = await provider.attempt(_ASK, key)
    if not any(call.name == _TOOL["name"] for call in first.tool_calls):
        return False
    results = [{"role": "tool", "tool_call_id": call.id, "content": "21 °C"} for call in first.tool_calls]
    await provider.attempt(replace(_ASK, messages=[*_ASK.messages, first.message, *results]), key)
    return True


async def _names_offered(provider: Provider, failure: Failure) -> str:
    """Empty unless the provider's own list shows that the model's name is the trouble."""
    if failure.cause not in (Cause.NOT_FOUND, Cause.REJECTED):
        return ""
    try:
        names = [model.name for model in await provider.listed()]
    except Failure:
        return ""
    if not names or provider.settings.model in names:
        return ""
    nearest = difflib.get_close_matches(provider.settings.model, names, NAMES_OFFERED, cutoff=0)
    return Phrase(
        "The provider does not list {model!r}. Set `model` to one such as: {nearest}.",
        model=provider.settings.model,
        nearest=", ".join(nearest),
    ).en
