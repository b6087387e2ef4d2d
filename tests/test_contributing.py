"""CONTRIBUTING.md's examples work as they are written. The channel's is run by `channels/test_registry.py`."""

import re
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import pytest

from tests.plugins.workflows.graphs import end, graph, node, run
from tests.support.tools import OWNER, call
from yizhan.app import wiring
from yizhan.plugins.workflows import nodes

PAGE = (Path(__file__).parents[1] / "CONTRIBUTING.md").read_text(encoding="utf-8")


def example(heading, name):
    module = ModuleType(name)
    exec(re.search(rf"### {heading}\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1], vars(module))
    return module


async def test_the_tool_is_found_and_called(start_world, monkeypatch):
    name = f"{wiring.__name__}.countdown"
    monkeypatch.setitem(sys.modules, name, example("A tool", name))
    monkeypatch.setattr(wiring, "ORDER", wiring.ORDER | {"countdown": name})
    world = await start_world(model=True, config=OWNER)

    assert "days_until" in await call(world, world.ada, "find_tools", query="how many days until a date")
    assert "days_until" not in world.model.requests[-1].tool_names
    result = await call(world, world.ada, "use_tool", name="days_until", arguments={"day": "2026-12-25"})
    assert re.findall(r"\d+", result) == ["298"]


@pytest.fixture
def shout(monkeypatch):
    monkeypatch.setattr(nodes.text, "shout", example("A workflow node", "shouting").shout, raising=False)
    nodes.node_types.cache_clear()
    yield
    nodes.node_types.cache_clear()


async def test_the_node_runs_in_a_workflow(shout, world):
    both = [node("first", "shout", text="tea"), node("second", "shout", ending="?"), end("said")]
    ended = await run(world, graph(both, ["first -> second.text", "second.loud -> end.said"]))
    assert ended["outputs"] == {"said": "TEA!?"}


def test_the_public_names_exist():
    rows = re.findall(r"^\| `(yizhan[\w.]+)` \| (.*) \|$", PAGE, re.MULTILINE)
    public = [(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)]
    assert ("yizhan.core.events", "Event") in public
    assert [(module, name) for module, name in public if not hasattr(import_module(module), name)] == []
