"""The examples of docs/plugins.md work as they are written. The channel's is run by `channels/test_registry.py`."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.browser import browser_at, chromium
from tests.support.graphs import PEOPLE, end, graph, install, node
from yizhan import plugin

GUIDE = (Path(__file__).parents[2] / "docs" / "plugins.md").read_text(encoding="utf-8")


def python(*args, cwd):
    done = subprocess.run([sys.executable, "-m", *map(str, args)], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def example(heading):
    module = sys.modules["guide_example"] = ModuleType("guide_example")
    exec(re.search(rf"### {heading}\n.*?```python\n(.*?)```", GUIDE, re.DOTALL)[1], vars(module))
    return module.PLUGIN


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    """The guide's package, with its wheel installed in `site`."""
    top = tmp_path_factory.mktemp("guide")
    python("yizhan", "plugin", "new", "books", cwd=top)
    package = top / "yizhan-books"
    for name, text in re.findall(r"```\w+\n(?:#|//) (\S+)\n(.*?)```", GUIDE, re.DOTALL):
        (package / name).parent.mkdir(exist_ok=True)
        (package / name).write_text(text, encoding="utf-8")
    python("hatchling", "build", "-t", "wheel", cwd=package)
    (wheel,) = package.glob("dist/*.whl")
    options = ("--no-index", "--no-cache", "--python", sys.executable, "--target", "site")
    python("uv", "pip", "install", *options, wheel, cwd=package)
    return package


@pytest.fixture
def with_books(product, books):
    product.env["PYTHONPATH"] = os.pathsep.join([str(books / "site"), *filter(None, [os.environ.get("PYTHONPATH")])])
    return product


@pytest.mark.slow
def test_a_new_plugin_passes_its_own_test(tmp_path):
    python("yizhan", "plugin", "new", "team-lunch2", cwd=tmp_path)
    assert "1 passed" in python("pytest", cwd=tmp_path / "yizhan-team-lunch2")


@pytest.mark.slow
def test_the_guides_plugin_passes_its_own_test(books):
    assert "1 passed" in python("pytest", cwd=books)


@pytest.mark.slow
async def test_the_wheel_is_found_and_answers(with_books, books):
    listed = (await with_books.call("plugin", "list", "--json")).lines[0]["plugins"][-1]
    assert (listed["name"], listed["state"], listed["folder"]) == ("books", "ok", str(books / "site" / "yizhan_books"))
    assert "Added Dune." in (await with_books.call("chat", "to read: Dune")).out
    assert "Dune" in (await with_books.call("chat", "/books")).out


@pytest.mark.slow
async def test_the_wheel_brings_its_page(with_books, tmp_path):
    server = await with_books.serve()
    link, address = (await server.logs(r"once:\n((http://[^/]+)\S+)\n")).groups()
    async with aiohttp.ClientSession(address) as http, http.get("/api/books") as response:
        assert response.status == 401
    with chromium(tmp_path) as debugger:
        async with browser_at(debugger) as browser:
            page = await browser.open(link)
            await page.get_by_role("link", name="Chat", exact=True).click()
            await page.locator("main textarea").fill("to read: Dune")
            await page.keyboard.press("Enter")
            await page.get_by_text("Added Dune.").first.wait_for()
            await page.get_by_role("link", name="Personal").click()
            await page.get_by_role("link", name="Books").click()
            await page.get_by_role("heading", name="Books").wait_for()
            await page.locator("main li").wait_for()
            assert await page.locator("main li").all_inner_texts() == ["Dune"]


async def test_the_node_runs_in_a_workflow(start_world):
    world = await start_world(config=PEOPLE, plugins=[example("A workflow node")])
    both = [node("first", "shout", text="tea"), node("second", "shout", ending="?"), end("said")]
    install(world.home.path, "loud", graph(both, ["first -> second.text", "second.loud -> end.said"]))
    await world.ada.asks("/flow loud")
    await world.settle()
    assert "TEA!?" in world.ada.received[-1]


async def test_the_sources_document_answers(start_world):
    sources = {"board": {"type": "notices", "office": "Leeds", "audience": "everyone"}}
    world = await start_world(config={"sources": sources}, plugins=[example("A document source")])
    await world.settle()
    assert "level 3" in await world.ada.asks("where do visitors park?")


async def test_the_model_api_makes_a_tool_round_trip(start_world):
    async def generate(request):
        last = (await request.json())["turns"][-1]
        call = {"id": "c1", "name": "list_reminders", "json": "{}"}
        answer = {"text": f"Result of {last['tool_call_id']}."} if last["role"] == "tool" else {"calls": [call]}
        return web.json_response(answer | {"used": {"in": 9, "out": 2}})

    app = web.Application()
    app.router.add_post("/generate", generate)
    async with TestServer(app) as server:
        model = {"api": "acme", "base_url": str(server.make_url("")), "model": "one"}
        world = await start_world(config={"models": [model]}, plugins=[example("A model API")])
        assert await world.ada.asks("Where does the heron stand?") == "Result of c1."


def test_the_promised_names_exist_and_are_all_that_the_facade_has():
    rows = re.findall(r"\| `(yizhan[\w.]+)` \| (.*) \|$", GUIDE, re.MULTILINE)
    promised = [(module, name) for module, names in rows for name in re.findall(r"`(\w+)`", names)]
    assert [(module, name) for module, name in promised if not hasattr(import_module(module), name)] == []
    assert {name for module, name in promised if module == "yizhan.plugin"} == set(plugin.__all__)
