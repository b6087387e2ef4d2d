"""What another package can add through a built-in plugin's `api.py`."""

import re

from tests.support.graphs import PEOPLE, end, graph, install
from tests.support.graphs import node as written
from yizhan.plugin import Hooks, Plugin
from yizhan.plugin_system.discovery import installed_plugins
from yizhan.plugins.workflows.api import NodeContext, Text, node


async def test_another_package_adds_a_type_of_workflow_node(start_world):
    @node(outputs=("loud",))
    async def shout(step: NodeContext, text: Text) -> dict:
        return {"loud": text.upper()}

    plugin = Plugin("shouting", setup=lambda _: Hooks(provides=[shout]), requires=["workflows"])
    world = await start_world(config=PEOPLE, plugins=[plugin])
    nodes = [written("say", "shout", text="good morning"), end("loud")]
    install(world.home.path, "greet", graph(nodes, ["say.loud -> end.loud"]))

    await world.ada.asks("/flow greet")
    await world.settle()

    assert "GOOD MORNING" in "\n".join(world.ada.received)


def test_a_plugin_requires_those_that_it_imports():
    for name, plugin in installed_plugins().items():
        source = "\n".join(path.read_text(encoding="utf-8") for path in plugin.folder.rglob("*.py"))
        assert set(re.findall(r"from yizhan\.plugins\.(\w+)", source)) <= {name, *plugin.manifest.requires}, name
