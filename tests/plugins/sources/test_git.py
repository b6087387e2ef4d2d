"""Against real repositories, on disk and through git's own HTTP server."""

import asyncio
import json
import os
from base64 import b64encode

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from playwright.async_api import expect

from tests.support.sources import PEOPLE, Repository, change, problem, readers, sync, texts, world_with
from yizhan.plugins.sources.types.git import GitSettings

pytestmark = pytest.mark.slow

TOKEN = "to ken$'77"
FILES = {"docs/wifi.md": "The guest network is called Lantern.", "docs/停 车.txt": "Cars park on level three."}


@pytest.fixture
def repository(tmp_path):
    made = Repository(tmp_path / "served" / "handbook")
    made.commit(FILES | {"docs/tool.py": "print(1)", "docs/data.json": "{}", "notes.md": "Outside the folder."})
    return made


@pytest.fixture
async def address(repository):
    async def answer(request):
        if request.headers.get("Authorization") != f"Basic {b64encode(f'git:{TOKEN}'.encode()).decode()}":
            return web.Response(status=401, headers={"WWW-Authenticate": "Basic"})
        given = {"PATH_INFO": request.path, "QUERY_STRING": request.query_string, "REQUEST_METHOD": request.method}
        given |= {"CONTENT_TYPE": request.content_type, "GIT_PROJECT_ROOT": str(repository.path.parent)}
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        environment = os.environ | given | {"GIT_HTTP_EXPORT_ALL": "1"}
        backend = await asyncio.create_subprocess_exec("git", "http-backend", env=environment, **pipes)
        head, _, body = (await backend.communicate(await request.read()))[0].partition(b"\r\n\r\n")
        return web.Response(body=body, headers=dict(line.split(": ") for line in head.decode().splitlines()))

    app = web.Application()
    app.router.add_route("*", "/{path:.*}", answer)
    async with TestServer(app) as server:
        yield str(server.make_url("/handbook"))


async def test_a_branch_is_followed(start_world, repository, address):
    (repository.path / "docs/link.md").symlink_to("../notes.md")
    repository.commit({})
    world = await world_with(start_world, type="git", url=address, folder="docs", secret=TOKEN)
    assert (await problem(world), sorted(await readers(world))) == ("", ["wifi.md", "停 车.txt"])
    assert f"{address}/blob/HEAD/docs/wifi.md" in await world.ada.asks("what is the guest network called?")

    repository.commit({"docs/wifi.md": "The guest network is called Kite.", "docs/停 车.txt": None})
    await sync(world)
    assert await texts(world) == "The guest network is called Kite."

    for keys, cause in (({"folder": "doc"}, "no folder"), ({"secret": "wrong-token"}, "Authentication failed")):
        await change(world, **keys)
        assert cause in await problem(world) and list(await readers(world)) == ["wifi.md"]


@pytest.mark.parametrize(
    "url", ["git@example.com:a/b.git", "ssh://git@example.com:2222/a/b", "https://example.com/a/b/"]
)
def test_a_citation_links_to_the_hosts_own_page(url):
    settings = GitSettings(type="git", audience="hr", url=url, branch="main")
    assert settings.web_page == "https://example.com/a/b/blob/main"


async def test_an_owner_sets_it_up_in_the_console(start_site, browser, address):
    async def submit(label):
        """No watcher of the config runs here."""
        await page.get_by_role("dialog").get_by_role("button", name=label).click()
        await expect(page.get_by_role("dialog")).to_have_count(0, timeout=30_000)
        await site.world.server.apply_config()

    site = await start_site(config=PEOPLE)
    page = await site.open(browser, "owner", "sources")
    await page.get_by_role("button", name="Add a source").click()
    await page.get_by_role("button", name="Git repository").click()
    for label, value in {"Name": "handbook", "Address": address, "Password or token": "wrong-token"}.items():
        await page.get_by_label(label, exact=True).fill(value)
    await page.get_by_label("hr", exact=True).check()
    await page.get_by_role("button", name="Test").click()
    await expect(page.get_by_text("Authentication failed")).to_be_visible(timeout=30_000)
    await page.get_by_label("Password or token").fill(TOKEN)
    await page.get_by_role("button", name="Test").click()
    await expect(page.get_by_text("documents: 3")).to_be_visible(timeout=30_000)
    await submit("Save")
    await expect(page.get_by_text("In sync")).to_be_visible(timeout=60_000)
    assert set((await readers(site.world)).values()) == {"group:hr"}

    await page.get_by_role("button", name="Edit").click()
    await page.get_by_label("Folder").fill("docs")
    await submit("Save")
    await expect(page.get_by_text("Documents: 2.")).to_be_visible(timeout=60_000)

    saved = await site.get("owner", "/api/sources")
    assert "ken$" not in json.dumps(saved)
    moved = {"keys": saved["sources"][0]["keys"] | {"url": f"{address}2"}}
    status, refusal = await site.call("owner", "POST", "/api/sources/handbook/test", json=moved)
    assert (status, "Type it again" in refusal["error"]["message"]) == (400, True)

    await page.get_by_role("button", name="Remove").click()
    await submit("Remove")
    await site.world.until(lambda: not (site.world.space.folder / "sources" / "handbook").exists())
    assert await readers(site.world) == {}
