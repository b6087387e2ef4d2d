import json
import random
from copy import deepcopy
from difflib import ndiff

import pytest
from pydantic import TypeAdapter

from tests.support.graphs import AS_AN_EDITOR_SAVES_IT, EXAMPLES
from yizhan.core.errors import Problem
from yizhan.plugins.workflows.edits import Edit, edited
from yizhan.plugins.workflows.parsing import document_of
from yizhan.plugins.workflows.splicing import same, spliced

BY_HAND = """\
# What it is for.
description:   'Say hello'    # shown in chat
global_schema:
    who:  a name
nodes:
# The way in.
- {id: start,  type: task_input}
- id: greet     # the words
  type: template_renderer
  config:
      template: Hello, {{ who }}.  # keep it short
      # after the template

-   id: end
    type: task_output
    config: {target_vars: [greeting]}
edges:
- start.who  ->  greet.who   # the name
# The way out.
- greet -> end.greeting
# The end.
"""


def edit(text, *edits, file="a.yaml"):
    return edited(text, file, TypeAdapter(list[Edit]).validate_python(edits))


def changed_lines(before, after):
    return [line for line in ndiff(before.splitlines(), after.splitlines()) if line[0] in "+-"]


def put(node, *path, value):
    return {"op": "set", "node": node, "path": path, "value": value}


@pytest.mark.parametrize(
    ("change", "lines"),
    [
        (
            put(None, "description", value="说你好"),
            ["- description:   'Say hello'    # shown in chat", "+ description: 说你好    # shown in chat"],
        ),
        (put(None, "allow", value=["*", "hr"]), ['+ allow: ["*", hr]']),
        (
            put("greet", "config", "template", value="Hi,\n# {{ who }}"),
            [
                "-       template: Hello, {{ who }}.  # keep it short",
                "+       template: |-  # keep it short",
                "+         Hi,",
                "+         # {{ who }}",
            ],
        ),
        (
            {"op": "move", "node": "start", "position": [10, -20]},
            ["- - {id: start,  type: task_input}", "+ - {id: start,  type: task_input, position: [10, -20]}"],
        ),
        (put("end", "retries", value=2), ["+     retries: 2"]),
        (
            {"op": "add", "node": "nap", "type": "wait", "config": {"seconds": 5}},
            ["+ - id: nap", "+   type: wait", "+   config:", "+     seconds: 5"],
        ),
        (
            {"op": "remove", "node": "start"},
            ["- - {id: start,  type: task_input}", "- - start.who  ->  greet.who   # the name"],
        ),
        ({"op": "connect", "ends": ["start", "default", "end", "when"]}, ["+ - start -> end.when"]),
        (
            {"op": "rename", "node": "end", "to": "v1.0"},
            [
                *("- -   id: end", "+ -   id: v1.0", "- - greet -> end.greeting", "+ - source: greet"),
                *("+   sourceHandle: default", "+   target: v1.0", "+   targetHandle: greeting"),
            ],
        ),
        (
            {"op": "rename_input", "name": "who", "to": "guest"},
            [
                *("-     who:  a name", "+     guest:  a name"),
                *("- - start.who  ->  greet.who   # the name", "+ - start.guest -> greet.who   # the name"),
            ],
        ),
        (
            {"op": "set_input", "name": "who", "facts": {"required": True}},
            ["-     who:  a name", "+     who:", "+       description: a name", "+       required: true"],
        ),
    ],
    ids=lambda each: each["op"] if isinstance(each, dict) else "",
)
def test_an_edit_changes_only_its_own_lines(change, lines):
    assert sorted(changed_lines(BY_HAND, edit(BY_HAND, change))) == sorted(lines)


@pytest.mark.parametrize("indent", [2, "\t", None])
def test_a_json_file_stays_as_its_editor_would_write_it(indent):
    wanted = deepcopy(AS_AN_EDITOR_SAVES_IT)
    wanted["nodes"][0]["position"] = [5, 6]
    wanted["nodes"][1]["position"] = {"x": 7, "y": 8}
    wanted["nodes"][2]["config"]["content"] = "你好\n"
    del wanted["nodes"][3], wanted["edges"][4], wanted["edges"][2]
    wanted["edges"].append({"source": "if", "sourceHandle": "False", "target": "out", "targetHandle": "said"})
    written = edit(
        json.dumps(AS_AN_EDITOR_SAVES_IT, indent=indent),
        {"op": "move", "node": "in", "position": [5, 6]},
        {"op": "move", "node": "if", "position": [7, 8]},
        put("card", "config", "content", value="你好\n"),
        {"op": "remove", "node": "draw"},
        {"op": "connect", "ends": ["if", "False", "out", "said"]},
        file="a.json",
    )
    assert written == json.dumps(wanted, indent=indent, ensure_ascii=False)


def test_an_anchor_is_never_changed_for_those_who_share_it():
    text = "nodes:\n  - {id: a, type: wait, config: &usual {seconds: 5}}\n  - {id: b, type: wait, config: *usual}\n"
    assert edit(text, put("b", "config", "seconds", value=9)) == text.replace("*usual", "{seconds: 9}")
    with pytest.raises(Problem, match="anchor"):
        edit(text, put("a", "config", "seconds", value=9))


ODD = [
    *("", " x", "no", "007", "1e3", "a: b", "a #b", "- x", "it's", '"', "a, b", "{{ x }}", "*", "2026-01-01", "\\n"),
    *("一\n二", "a\n\n# b\n", "a\n\n", " a\nb", "a\r\nb", "\u2028\x7f😀", "\u3000甲\n\u3000乙", "x" * 200),
    *(0, -1.5, 1e30, True, None, [], {}, [1, "a b"], [[1], {"k": "v\nw"}], {"a": {"b": [1]}, "3": "x"}),
]


def change_somewhere(chance, value):
    inner = [each for each in (value.values() if isinstance(value, dict) else value) if isinstance(each, dict | list)]
    if inner and chance.random() < 0.75:
        change_somewhere(chance, chance.choice(inner))
        return
    new, places = deepcopy(chance.choice(ODD)), list(value) if isinstance(value, dict) else range(len(value))
    match chance.choice(["add", "set", "remove"]) if places else "add":
        case "add" if isinstance(value, list):
            value.insert(chance.randint(0, len(value)), new)
        case "add":
            value[chance.choice(["new", "a key", "on", "键"])] = new
        case "set":
            value[chance.choice(places)] = new
        case "remove":
            del value[chance.choice(places)]


def test_any_change_reads_back_and_keeps_the_comments_at_the_margin():
    chance = random.Random(3)
    files = [(BY_HAND, "a.yaml"), (json.dumps(AS_AN_EDITOR_SAVES_IT, indent=1), "a.json")]
    for text, file in [*files, *((path.read_text(), path.name) for path in sorted(EXAMPLES.iterdir()))]:
        heading = text.splitlines()[0]
        for _ in range(25):
            new = deepcopy(old := document_of(text, file))
            for _ in range(chance.randint(1, 4)):
                change_somewhere(chance, new)
            if new:
                before, text = text, spliced(text, old, new, is_json=file == "a.json")
                assert same(document_of(text, file), new), (before, text)
                assert text.startswith(heading)
