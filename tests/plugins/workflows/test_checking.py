import json

import pytest

from tests.plugins.workflows.graphs import checked, end, graph, node, run
from yizhan.core.errors import Problem
from yizhan.plugins.workflows.nodes import node_types
from yizhan.plugins.workflows.validation import graph_from, read_graph
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.plugins.workflows.views import mermaid

A, B = node("a", "wait"), node("b", "wait")
AS_AN_EDITOR_SAVES_IT = {
    "version": "2.0",
    "name": "Greeting",
    "global_schema": {"who": {"type": "string", "required": True, "description": "A name"}},
    "nodes": [
        {
            "id": "in",
            "type": "task_input",
            "name": "Start",
            "position": [0, 0],
            "config": {"global_vars": [{"name": "who", "required": True, "description": ""}], "color": "#fff"},
        },
        {
            "id": "if",
            "type": "if_else_router",
            "position": {"x": 1, "y": 2},
            "config": {"operator": "not_empty", "var_b": "", "inputs": [], "outputs": [], "configSchema": []},
        },
        {"id": "card", "type": "message_card_builder", "config": {"content": "", "role": "user", "name": "Card"}},
        {"id": "draw", "type": "image_generator", "config": {"quality": "auto", "output_format": "png", "n": "1"}},
        {"id": "out", "type": "task_output", "config": {"target_vars": [{"name": "said"}]}},
    ],
    "edges": [
        {"source": "in", "sourceHandle": "who", "target": "if", "targetHandle": "var_a", "sourceX": 1},
        {"source": "if", "sourceHandle": "True", "target": "card", "targetHandle": "content"},
        {"source": "if", "sourceHandle": "False", "target": "draw", "targetHandle": "prompt"},
        {"source": "card", "sourceHandle": "message_list", "target": "out", "targetHandle": "said"},
        {"source": "draw", "sourceHandle": None, "target": "out"},
    ],
}


async def test_a_purrcat_graph_runs(world):
    ended = await run(world, AS_AN_EDITOR_SAVES_IT, {"who": "Ada"})
    assert ended == {"state": "completed", "outputs": {"said": [{"role": "user", "content": "Ada"}]}}
    assert len(node_types()) == 19


@pytest.mark.parametrize(
    ("written", "told"),
    [
        (graph([A, B], ["a.value -> b.value", "b -> a"]), "cycle: b.default -> a.trigger, a.value -> b.value"),
        (graph([A], ["a.value -> c.value"]), "edge a.value -> c.value: there is no node 'c'"),
        (graph([A, B], ["a.valeu -> b.value"]), "node a has no output 'valeu'. The nearest is `value`"),
        (graph([A, B], ["a.value -> b.x"]), "node b has no input 'x'. Use one of: seconds"),
        (graph([node("a", "wiat")]), "node a: there is no type 'wiat'. The nearest is `wait`"),
        (graph([node("w", "file_writer", content="x")]), "node w, input file_path: nothing gives it"),
        (graph([end("total")]), "node end, input total: nothing gives it"),
        (graph([node("t", "template_renderer", template="{{ a }}{{ b | default(1) }}")]), "node t, input a: nothing"),
        (graph([node("t", "template_renderer", template="x\n{% if %}")]), "node t: template, line 2"),
        (graph([node("t", "template_renderer", template="{{ 1 | shout }}")]), "no filter or test 'shout'"),
        (graph([node("i", "if_else_router", var_a=1, var_b="(", operator="regex_match")]), "not a pattern"),
        (graph([node("i", "if_else_router", var_a=1, var_b=1, operator="=")]), "node i: operator: Input should be"),
        (graph([node("t", "tool_call")]), "node t: its config has no `tool`"),
        (graph([node("a", "wait", second=5)]), "The nearest is `seconds`"),
        (graph([A | {"retrys": 2}]), "nodes, number 1: there is no key 'retrys'"),
        (graph([A, A]), "node a: two nodes have this id"),
        (graph([A], ["a"]), "edges, number 1: write an edge as"),
        ([1], "should be a valid dictionary"),
    ],
)
def test_a_mistake_is_named_with_its_place(written, told):
    with pytest.raises(Problem) as raised:
        checked(written)
    assert told in str(raised.value)
    assert len(str(raised.value).splitlines()) == 1


@pytest.mark.parametrize(
    ("file", "text", "told"),
    [
        ("a.json", '{"nodes": [],\n}', "a.json, line"),
        ("a.json", '{"nodes": [], "nodes": []}', "given twice"),
        ("a.json", "[" * 100_000, "too deeply"),
        ("a.yaml", "nodes: &a [*a]", "too large or too deep|nodes, number 1"),
        ("a.yaml", "nodes:\n\t- x", "a.yaml, line 2"),
    ],
    ids=range(5),
)
def test_a_broken_file_is_explained(file, text, told):
    with pytest.raises(Problem, match=told):
        graph_from(text, file)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gb18030"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    written = graph([node("说", "send_message", text="你好")])
    text = json.dumps(written, ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "test.json").write_bytes(text.encode(encoding))
    assert read_graph(tmp_path / "test.json") == checked(written)


def test_inputs_take_their_declared_types():
    schema = {"n": {"type": "number", "required": True}, "on": {"type": "boolean", "default": False}, "note": "Any"}
    declared = checked(graph([A], global_schema=schema))
    assert checked_inputs(declared, {"n": "0"}) == {"n": 0, "on": False, "note": None}
    for given, told in [({}, "needs the input n"), ({"n": "1,5"}, "no separators"), ({"m": 1}, "no input 'm'")]:
        with pytest.raises(Problem, match=told):
            checked_inputs(declared, given)


def test_a_drawing_keeps_names_as_text():
    drawn = mermaid(checked(graph([A | {"name": '"]<b>'}, B], ["a.value -> b.seconds"])).nodes, {"a": "error"})
    assert drawn.splitlines()[:4] == [
        "flowchart TD",
        '  n0["#34;#93;#60;b#62;<br>wait<br>error"]:::error',
        '  n1["b<br>wait"]',
        '  n0 -->|"value → seconds"| n1',
    ]
