"""Writing graphs, and running them in a World."""

import json
import uuid
from pathlib import Path

from yizhan.core.readers import OPERATOR
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows import views
from yizhan.plugins.workflows.validation import graph_from

EXAMPLES = Path(__file__).parents[2] / "examples" / "flows"
PEOPLE = {"people": {"owners": ["sim:ada"], "groups": {"finance": ["sim:hana"]}}}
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


def node(name, kind, *, retries=0, timeout=None, **config):
    return {"id": name, "type": kind, "retries": retries, "timeout": timeout, "config": config}


def end(*names):
    return node("end", "task_output", target_vars=names)


def graph(nodes, edges=(), **top):
    return {"nodes": nodes, "edges": list(edges), **top}


def checked(written):
    return graph_from(json.dumps(written), "test.json")


def install(home, name, written=None):
    """With nothing written, the example of that name."""
    path = home / "flows" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(written) if written else (EXAMPLES / path.name).read_text())
    return path


async def start(world, written, inputs=None, *, by="sim:ada", chat=None):
    origin = runs.Origin(uuid.uuid4().hex, by, chat or by, "nothing")
    return (await world.store.write(runs.start, checked(written), inputs or {}, origin, world.clock.now())).id


async def summary(world, number):
    return await world.store.read(lambda db: views.summary_of(db, runs.find(db, number), OPERATOR)[0])


async def run(world, written, inputs=None, **origin):
    number = await start(world, written, inputs, **origin)
    await world.settle()
    return await summary(world, number)


async def states(world, number):
    return {row.node: row.state for row in await world.store.read(flows.nodes_of, number)}


async def steer(world, action, number, **options):
    settings, now = world.space.settings(), world.clock.now()
    await world.store.write(lambda db: action(db, settings, runs.find(db, number), now, **options))
    await world.settle()
    return await summary(world, number)
