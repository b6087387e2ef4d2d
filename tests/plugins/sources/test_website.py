"""Against a folder that aiohttp serves as a site."""

import gzip

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.sources import change, left_out, problem, readers, sync, texts, world_with, write_files

pytestmark = pytest.mark.slow

ALLOWED = {"knowledge": {"allow_private": ["127.0.0.1"]}}


def page(title, text, *links, head=""):
    anchors = "".join(f'<a href="{link}">more</a>' for link in links)
    return f"<html><head><title>{title}</title>{head}</head><body><p>{text}</p><nav>{anchors}</nav></body></html>"


class Website:
    def __init__(self, folder):
        self.folder, self.log, self.refusals = folder, [], {}
        links = ("hub.html", "secret.html", "hidden.html", "../shop.html", "old", "gone.html", "mailto:a@example.com")
        files = {
            "robots.txt": "User-agent: *\nDisallow: /*secret",
            "help/index.html": page("Help", "Welcome to the help centre.", *links),
            "help/hub.html": page("Office", "All about the office.", "停车.html#top", "./", "logo.png"),
            "help/停车.html": page("Parking", "Cars park on level three."),
            "help/secret.html": page("Secret", "Not for robots."),
            "help/hidden.html": page("Hidden", "Not for search.", head='<meta name="robots" content="noindex">'),
            "shop.html": page("Shop", "Buy mugs."),
        }
        write_files(folder, files)

    async def answer(self, request):
        self.log.append((request.path, "If-None-Match" in request.headers))
        if waiting := self.refusals.get(request.path):
            return web.Response(status=waiting.pop(0), headers={"Retry-After": "0"})
        if target := {"/help": "/help/", "/help/old": "/help/secret.html"}.get(request.path):
            raise web.HTTPFound(target)
        return web.FileResponse(self.folder / (request.path[1:] + "index.html" * request.path.endswith("/")))


@pytest.fixture
async def website(tmp_path):
    made, app = Website(tmp_path / "site"), web.Application()
    app.router.add_get("/{path:.*}", made.answer)
    async with TestServer(app) as server:
        made.url = str(server.make_url("")).rstrip("/")
        yield made


async def test_a_site_is_crawled_within_its_folder_and_its_robots_rules(start_world, website):
    website.refusals["/help/hub.html"] = [429]
    world = await world_with(start_world, ALLOWED, type="website", url=f"{website.url}/help")
    assert (await problem(world), sorted(await readers(world))) == ("", ["Help", "Office", "Parking"])
    assert not {"/help/secret.html", "/shop.html", "/help/logo.png"} & dict(website.log).keys()
    assert f"{website.url}/help/%E5%81%9C%E8%BD%A6.html" in await world.ada.asks("where do cars park?")

    website.log.clear()
    website.refusals["/help/hub.html"] = [500]
    await sync(world)
    assert len(await readers(world)) == 3 and list(await left_out(world)) == ["Office"]
    assert [each for each in website.log if "停车" in each[0]] == [("/help/停车.html", True)]

    write_files(website.folder, {"help/停车.html": None, "help/hub.html": page("Office", "We moved.", "停车.html")})
    for broken in ("/robots.txt", "/help/"):
        website.refusals[broken] = [500]
        await sync(world)
        assert "500" in await problem(world) and len(await readers(world)) == 3
    await change(world, max_pages=1)
    assert "Raise max_pages" in await problem(world) and len(await readers(world)) == 3
    await change(world, max_pages=2)
    assert sorted(await readers(world)) == ["Help", "Office"] and "We moved." in await texts(world)


async def test_a_sitemap_names_the_pages_and_says_which_changed(start_world, website):
    def entries(kind, tag, paths):
        rows = (f"<{tag}><loc>{website.url}/{path}</loc><lastmod>{at}</lastmod></{tag}>" for path, at in paths.items())
        return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{"".join(rows)}</{kind}>'

    def publish(**paths):
        listed = {f"{name.replace('_', '/')}.html": f"2026-01-0{day}T00:00Z" for name, day in paths.items()}
        (website.folder / "pages.xml.gz").write_bytes(gzip.compress(entries("urlset", "url", listed).encode()))

    write_files(website.folder, {"sitemap.xml": entries("sitemapindex", "sitemap", {"pages.xml.gz": ""})})
    publish(shop=1, help_hub=1, help_secret=1)
    world = await world_with(start_world, ALLOWED, type="website", url=f"{website.url}/sitemap.xml")
    assert sorted(await readers(world)) == ["Office", "Shop"]

    website.log.clear()
    write_files(website.folder, {"shop.html": page("Shop", "Buy teapots.")})
    publish(shop=2, help_hub=1)
    await sync(world)
    assert "teapots" in await texts(world) and "/help/hub.html" not in dict(website.log)

    website.refusals["/pages.xml.gz"] = [404]
    await sync(world)
    assert "404" in await problem(world) and len(await readers(world)) == 2


async def test_a_private_address_must_be_allowed(start_world, website):
    world = await world_with(start_world, type="website", url=website.url)
    assert "knowledge.allow_private" in await problem(world) and website.log == []
