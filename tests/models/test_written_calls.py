"""Tool calls that a server leaves in the text are run or withheld."""

import json

import pytest

from yizhan.core.model import ModelRefused
from yizhan.models.markup import shown_so_far

PROPERTIES = {
    "q": {"type": "string"},
    "n": {"type": "integer"},
    "tag": {"anyOf": [{"type": "string"}, {"type": "null"}]},
}
TOOLS = [{"type": "function", "function": {"name": "search", "parameters": {"properties": PROPERTIES}}}]
ARGUMENTS = {"q": "a <b>\n年假", "n": 3, "tag": "12"}


def each(template):
    return "".join(template.format(name, value) for name, value in ARGUMENTS.items())


def invoke(space, wrapper):
    parameters = each(f'<{space}parameter name="{{}}" string="true">{{}}</{space}parameter>\n')
    return f'<{wrapper}>\n<{space}invoke name="search">\n{parameters}</{space}invoke>\n</{wrapper}>'


QWEN = "<function=search>\n" + each("<parameter={}>\n{}\n</parameter>\n") + "</function>"
RUNNABLE = {
    "qwen": f"<tool_call>\n{QWEN}\n</tool_call>",
    "qwen, its first tag eaten": f"{QWEN}\n</tool_call>",
    "dsml": invoke("｜DSML｜", "｜DSML｜function_calls"),
    "dsml, doubled bars": invoke("｜｜DSML｜｜", "｜｜DSML｜｜tool_calls"),
    "minimax": invoke("", "minimax:tool_call"),
    "glm": "<tool_call>search\n" + each("<arg_key>{}</arg_key>\n<arg_value>{}</arg_value>\n") + "</tool_call>",
    "llama": "<|python_tag|>" + json.dumps({"name": "search", "parameters": ARGUMENTS}),
}
UNREADABLE = {
    "unclosed": "<tool_call>\n<function=search>\n<parameter=q>\nlea",
    "broken JSON": '<tool_call>{"name": "search", "arguments": {"q": }}</tool_call>',
    "kimi": "<|tool_calls_section_begin|><|tool_call_begin|>functions.search:0<|tool_call_argument_begin|>{}",
    "deepseek 3": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>search<｜tool▁sep｜>{}<｜tool▁call▁end｜>",
    "harmony": "<|start|>assistant<|channel|>commentary to=functions.search<|message|>{}<|call|>",
}


@pytest.mark.parametrize("family", RUNNABLE)
async def test_a_written_call_is_run_with_its_schemas_types(server, pool, family):
    server.will_say(f"Let me look.\n{RUNNABLE[family]}\n{RUNNABLE[family]}")
    completion = await pool.ask(tools=TOOLS)
    assert [(call.name, json.loads(call.arguments)) for call in completion.tool_calls] == [("search", ARGUMENTS)] * 2
    assert completion.text == completion.message["content"] == "Let me look."


@pytest.mark.parametrize("family", RUNNABLE | UNREADABLE)
def test_no_part_of_it_shows_however_a_stream_is_cut(family):
    written = "Wait. " + (RUNNABLE | UNREADABLE)[family]
    assert {shown_so_far(written[:end]) for end in range(5, len(written) + 1)} == {"Wait."}


@pytest.mark.parametrize("family", UNREADABLE)
async def test_an_unreadable_call_is_no_answer(server, pool, family):
    server.default = f"Let me look. {UNREADABLE[family]}"
    with pytest.raises(ModelRefused, match="tool call that cannot be run"):
        await pool.ask(tools=TOOLS)


async def test_a_call_is_not_run_when_no_tool_was_offered(server, pool):
    server.will_say(RUNNABLE["dsml"])
    server.will_say("15 days.")
    assert (await pool.ask()).text == "15 days."


@pytest.mark.parametrize("family", ["qwen", "dsml", "glm"])
async def test_a_quoted_call_is_neither_run_nor_shown(server, pool, family):
    server.will_say(f"The page says {RUNNABLE[family]}, which I ignored.")
    completion = await pool.ask(tools=TOOLS)
    assert (completion.text, completion.tool_calls) == ("The page says […], which I ignored.", ())


async def test_a_call_given_both_ways_runs_once(server, pool):
    server.will_call(("search", {"q": "a"}), text=RUNNABLE["qwen"])
    completion = await pool.ask(tools=TOOLS)
    assert (completion.text, len(completion.tool_calls)) == ("", 1)
