"""A channel from another package, written exactly as the manual shows it."""

import asyncio
import re
import sys
from pathlib import Path

import pytest
from aiohttp import web

from tests.support.channels.contract import Platform
from yizhan.channels.registry import channel_type
from yizhan.core.errors import Problem

MANUAL = Path(__file__).parents[2] / "docs/plugins.md"


@pytest.fixture
def installed(tmp_path, monkeypatch):
    manual, site = MANUAL.read_text(encoding="utf-8").partition("### A channel\n")[2], tmp_path / "site"
    record = site / "yizhan_relay-1.dist-info"
    record.mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: yizhan-relay\nVersion: 1\n")
    group, name, target = re.search(r'\[project.entry-points."(.+)"\]\n(\w+) = "(.+)"', manual).groups()
    (record / "entry_points.txt").write_text(f"[{group}]\n{name} = {target}\n")
    (site / "yizhan_relay.py").write_text(re.search(r"```python\n(.*?)```", manual, re.DOTALL)[1], encoding="utf-8")
    monkeypatch.syspath_prepend(site)
    yield
    sys.modules.pop("yizhan_relay", None)


@pytest.fixture
async def relay():
    async def inbox(request):
        if request.query["after"] == "1":
            await asyncio.Event().wait()
        return web.json_response({"posts": [{"id": "1", "author": "li", "body": "greet me"}]})

    async def post(request):
        server.sent.append(await request.json())
        return web.json_response({"id": "2"})

    app, server = web.Application(), Platform(None)
    app.add_routes([web.get("/inbox", inbox), web.post("/posts", post)])
    server.url = await server.serve(app)
    yield server
    await server.stop()


async def test_another_package_adds_a_channel_by_entry_point(installed, relay, start_world):
    channel = {"id": "r", "type": "relay", "url": relay.url, "allow": ["li"]}
    world = await start_world(model=True, config={"chat": {"merge_window": 0}, "channels": [channel]})
    world.model.will_say("**Hi**, Li")
    await world.until(lambda: relay.sent)
    assert relay.sent == [{"to": "li", "body": "Hi, Li"}]


def test_an_unknown_type_is_told_the_known_ones(installed):
    with pytest.raises(Problem, match=r"no channel type 'telegraph'.*telegram.*relay"):
        channel_type("telegraph")
