import json

import pytest

from tests.support.graphs import AS_AN_EDITOR_SAVES_IT, checked, end, graph, node, run
from yizhan.core.errors import Problem
from yizhan.plugins.workflows.nodes import node_types
from yizhan.plugins.workflows.parsing import text_of
from yizhan.plugins.workflows.validation import graph_from
from yizhan.plugins.workflows.values import checked_inputs
from yizhan.plugins.workflows.views import mermaid

A, B = node("a", "wait"), node("b", "wait")


async def test_a_purrcat_graph_runs(world):
    ended = await run(world, AS_AN_EDITOR_SAVES_IT, {"who": "Ada"})
    assert ended == {"state": "completed", "outputs": {"said": [{"role": "user", "content": "Ada"}]}}
    assert len(node_types()) == 21


async def test_a_pair_with_no_edge_and_no_value_is_an_empty_text(world):
    pairs = [{"name": "a", "type": "string"}, {"name": "b", "value": 0}]
    ended = await run(world, graph([node("j", "json_builder", kv_pairs=pairs), end("json")], ["j -> end.json"]))
    assert json.loads(ended["outputs"]["json"]) == {"a": "", "b": 0}


@pytest.mark.parametrize(
    ("written", "told"),
    [
        (graph([A, B], ["a.value -> b.value", "b -> a"]), "edge b.default -> a.default: It closes a cycle: b → a → b"),
        (graph([A], ["a.value -> c.value"]), "edge a.value -> c.value: There is no node 'c'"),
        (graph([A, B], ["a.valeu -> b.value"]), "node a has no output 'valeu'. The nearest is `value`"),
        (graph([A, B], ["a.value -> b.x"]), "node b has no input 'x'. Use one of: seconds"),
        (graph([node("a", "wiat")]), "node a: There is no type 'wiat'. The nearest is `wait`"),
        (graph([node("w", "file_writer", content="x")]), "node w, input file_path: Nothing gives it"),
        (graph([end("total")]), "node end, input total: Nothing gives it"),
        (graph([node("t", "template_renderer", template="{{ a }}{{ b | default(1) }}")]), "node t, input a: Nothing"),
        (graph([node("t", "template_renderer", template="x\n{% if %}")]), "node t, template: Line 2"),
        (graph([node("t", "template_renderer", template="{{ 1 | shout }}")]), "no filter or test 'shout'"),
        (graph([node("i", "if_else_router", var_a=1, var_b="(", operator="regex_match")]), "not a pattern"),
        (graph([node("i", "if_else_router", var_a=1, var_b=1, operator="=")]), "node i, operator: choose one of: =="),
        (graph([node("t", "tool_call")]), "node t, tool: This needs a value"),
        (graph([node("a", "wait", second=5)]), "The nearest is `seconds`"),
        (graph([A | {"retrys": 2}]), "nodes, number 1: There is no key 'retrys'"),
        (graph([A | {"retries": 50}]), "nodes, number 1, retries: this must be at most 20."),
        (graph([A, A]), "node a, id: Two nodes have this id"),
        (graph([A], ["a"]), "edges, number 1: Write an edge as"),
        ([1], "must hold one object"),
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
    assert graph_from(text_of(tmp_path / "test.json"), "test.json") == checked(written)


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
