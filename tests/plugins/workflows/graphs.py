"""Writing graphs, and running them in a World."""

import json
import uuid
from pathlib import Path

from yizhan.core.readers import OPERATOR
from yizhan.plugins.workflows import service as runs
from yizhan.plugins.workflows import tables as flows
from yizhan.plugins.workflows import views
from yizhan.plugins.workflows.validation import graph_from

EXAMPLES = Path(__file__).parents[3] / "examples" / "flows"
PEOPLE = {"people": {"owners": ["sim:ada"], "groups": {"finance": ["sim:hana"]}}}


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
