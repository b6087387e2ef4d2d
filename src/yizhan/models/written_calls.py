"""Tool calls that a server left in an answer's text. They are run or withheld, and never shown."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import field

from yizhan.core.frozen import frozen
from yizhan.core.json import Json
from yizhan.models.api import AnswerCall, arguments_text

# DeepSeek and MiniMax put a namespace before the same tags that others write bare.
_NAMESPACE = r"(?:[|｜]{1,2} ?DSML ?[|｜]{1,2} ?|[a-z]{1,12}:)?"
_WRAPPER = rf"{_NAMESPACE}(?:tool_calls?|function_calls?|calls)>"
_SPECIAL_TOKEN = r"<[|｜](?:tool[_▁]call[\w▁]{0,30}|python_tag)[|｜]>"
_BEGINS = re.compile(
    # A wrapper counts only if a call follows it, so that a sentence may mention the tag.
    rf"(?:<{_WRAPPER}|\[TOOL_CALLS\])(?=\s*(?:[<{{\[]|[\w.-]*(?:\Z|\n|[<{{\[(])))"
    rf"|<{_NAMESPACE}invoke name=|<function=|<[|｜]{{1,2}} ?DSML|{_SPECIAL_TOKEN}"
    r"|(?:<\|start\|>assistant)?<\|channel\|>\w+ to="
)
_ENDS = re.compile(rf"</{_WRAPPER}|</{_NAMESPACE}(?:invoke|function)>|<[|｜](?:tool[\w▁]{{0,30}}end|call)[|｜]>")
_BETWEEN_CALLS = re.compile(rf"(?:\s|</?{_WRAPPER}|\[TOOL_CALLS\]|<\|python_tag\|>)*")
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]+`", re.DOTALL)
WITHHELD = "[…]"


@frozen
class _Syntax:
    opens: re.Pattern[str]
    argument: re.Pattern[str]
    closes: re.Pattern[str]


def _syntax(*patterns: str) -> _Syntax:
    return _Syntax(*(re.compile(rf"\s*{pattern}", re.DOTALL) for pattern in patterns))


_TAGGED = (
    # Qwen.
    _syntax(r"<function=([\w.-]+)>", r"<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>", "</function>"),
    # DeepSeek's DSML, and MiniMax.
    _syntax(
        rf'<{_NAMESPACE}invoke name="([\w.-]+)">',
        rf'<{_NAMESPACE}parameter name="([^"\n]+)"[^>\n]*>(.*?)</{_NAMESPACE}parameter>',
        rf"</{_NAMESPACE}invoke>",
    ),
    # GLM.
    _syntax(r"([\w.-]+)", r"<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>", "</tool_call>"),
)


@frozen
class Written:
    text: str
    calls: list[AnswerCall] = field(default_factory=list)
    ends_unread: bool = False
    """It ended with markup that is not a call which could be run."""


def split_calls(text: str, tools: Sequence[Json]) -> Written:
    """Calls must end the message. With more words after them they may be a quotation, and are only left out."""
    schemas = {tool["function"]["name"]: tool["function"].get("parameters") or {} for tool in tools}
    start = markup_start(text)
    if start is None:
        # With no markup, only the name of an offered tool tells a call from an answer in JSON.
        calls = _calls(text, 0, schemas) if schemas and text.startswith(("{", "[")) else []
        return Written("", calls) if calls and all(call.name in schemas for call in calls) else Written(text)
    before = text[:start].rstrip()
    if schemas and (calls := _calls(text, start, schemas)):
        return Written(before, calls)
    end = max((found.end() for found in _ENDS.finditer(text, start)), default=len(text))
    after = text[end:]
    if not after.strip() or markup_start(after) is not None:
        return Written(before, ends_unread=True)
    return Written(f"{text[:start]}{WITHHELD}{after}")


def markup_start(text: str) -> int | None:
    """Where tool-call markup begins, if it does outside code."""
    if not _BEGINS.search(text):
        return None
    found = _BEGINS.search(_CODE.sub(lambda code: "`" * len(code[0]), text))
    return found.start() if found else None


def _calls(text: str, position: int, schemas: dict[str, Json]) -> list[AnswerCall]:
    """Empty unless all the rest of the text is calls."""
    calls: list[AnswerCall] = []
    while (position := _skip(text, position)) < len(text):
        read = _json_calls(text, position) or next(_tagged_calls(text, position, schemas.get), None)
        if read is None:
            return []
        calls += read[0]
        position = read[1]
    return calls


def _skip(text: str, position: int) -> int:
    between = _BETWEEN_CALLS.match(text, position)
    return between.end() if between else position


def _json_calls(text: str, position: int) -> tuple[list[AnswerCall], int] | None:
    try:
        written, end = json.JSONDecoder().raw_decode(text, position)
    except (ValueError, RecursionError):
        return None
    calls = []
    for call in written if isinstance(written, list) else [written]:
        arguments = call.get("arguments", call.get("parameters")) if isinstance(call, dict) else None
        if arguments is None or not isinstance(call.get("name"), str):
            return None
        calls.append(AnswerCall(name=call["name"], arguments=arguments_text(arguments)))
    return calls, end


def _tagged_calls(
    text: str, position: int, schema_of: Callable[[str], Json | None]
) -> Iterator[tuple[list[AnswerCall], int]]:
    for syntax in _TAGGED:
        if opened := syntax.opens.match(text, position):
            properties, arguments, end = (schema_of(opened[1]) or {}).get("properties", {}), {}, opened.end()
            while argument := syntax.argument.match(text, end):
                arguments[argument[1]], end = _typed(argument[2], properties.get(argument[1])), argument.end()
            if closed := syntax.closes.match(text, end):
                yield [AnswerCall(name=opened[1], arguments=arguments_text(arguments))], closed.end()


def _typed(value: str, schema: object) -> object:
    """Tags carry no types, so the tool's schema decides whether 007 is text."""
    options = [schema, *schema.get("anyOf", ())] if isinstance(schema, dict) else []
    if any(isinstance(option, dict) and "string" in option.get("type", ()) for option in options):
        return value
    try:
        return json.loads(value.lower() if value in ("True", "False") else value)
    except (ValueError, RecursionError):
        return value
