"""Real Chromium, on pages that are served here."""

import re
import sys

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.programs import need_program
from tests.support.tools import OWNER, call
from yizhan.plugins.browser.service import PROGRAMS

pytestmark = pytest.mark.slow

FORM = """<title>Rooms</title><form method="post" action="/book" onsubmit="return confirm('Sure?')">
<label>Guest's name: 姓名 <input name="name"></label>
<label>Room <select name="room"><option>Attic<option value="g">Garden</select></label>
<label><input type="checkbox" name="tea"> Tea</label><button>Book</button></form>
<input type="date" aria-label="Day">
<form action="/search"><input name="q" aria-label="Search"></form>
<button onclick="fetch('/book', {method: 'DELETE'})">Cancel all</button>
<button onclick="line.send('hello')">Tell the desk</button><a href="/search?q=help" target="_blank">Help</a>
<p id="late"></p><script>
const line = new WebSocket(`ws://${location.host}/line`)
fetch("/free", {method: "POST"}).then(answer => answer.text()).then(text => late.textContent = text)
</script>"""


class Site:
    def __init__(self):
        self.received, self.hosts = [], set()

    async def answer(self, request):
        self.hosts.add(request.url.host)
        inside = f"//127.0.0.1:{request.url.port}"
        match request.path:
            case "/book":
                self.received.append(dict(await request.post()))
                response = _page("<h1>Booked</h1>")
                response.set_cookie("guest", "ada")
                return response
            case "/line":
                await (line := web.WebSocketResponse()).prepare(request)
                async for message in line:
                    self.received.append(message.data)
                return line
            case "/moved":
                raise web.HTTPFound(f"http:{inside}/")
            case "/embeds":
                script = f"<script>fetch('{inside}/free'); new WebSocket('ws:{inside}/line')</script>"
                return _page(f"<h1>News</h1><img src='{inside}/'><iframe src='{inside}/'></iframe>{script}")
        pages = {"/": FORM, "/free": "Two rooms are free."}
        return _page(pages.get(request.path) or f"Results for {request.query.get('q')}, {dict(request.cookies)}")


def _page(html):
    return web.Response(text=html, content_type="text/html")


@pytest.fixture
async def site():
    need_program(*PROGRAMS)
    site, app = Site(), web.Application()
    app.router.add_route("*", "/{path:.*}", site.answer)
    async with TestServer(app) as server:
        site.url = f"http://localhost:{server.port}"
        yield site


@pytest.fixture
async def world(site, start_world):
    """The site's name is allowed, and its address is not."""
    tools = {"allow_private": ["localhost"], "trusted": ["sim:hana"]}
    return await start_world(model=True, config=OWNER | {"tools": tools})


def element(page, name):
    return {"ref": re.search(rf'"{name.replace(chr(39), chr(39) * 2)}".*?\[ref=(\w+)', page)[1], "name": name}


async def submit(world, **arguments):
    """What the approver was shown, and what the model was told after the approval."""
    world.model.will_call(("browser_submit", arguments))
    world.model.will_say("Done.")
    before = len(world.ada.received)
    held = await world.ada.asks("book it")
    shown = "\n".join(world.ada.received[before:])
    await world.ada.asks(f"/approve {re.search(r'number (.)', held)[1]}")
    return shown, world.model.requests[-1].tool_results[-1]


async def test_a_form_is_filled_and_sent_once_it_is_approved(world, site):
    assert "browser_open" in await call(world, world.ada, "find_tools", query="browser open page fill form")
    page = await call(world, world.ada, "browser_open", url=site.url)
    assert "Two rooms are free." in page
    values = {"Guest's name: 姓名": "李雷", "Room": "Garden", "Tea": "true"}
    fields = [element(page, name) | {"value": value} for name, value in values.items()]

    shown, told = await submit(world, site="localhost", fields=fields, button=element(page, "Book"))

    assert all(word in shown for word in ("localhost", "李雷", "Garden", "Book"))
    assert site.received == [{"name": "李雷", "room": "g", "tea": "on"}] and 'heading "Booked"' in told
    await call(world, world.ada, "browser_screenshot")
    assert world.files("ada")[0].data.startswith(b"\x89PNG")
    assert "'guest': 'ada'" in await world.ada.calls("browser_open", url=f"{site.url}/search")
    assert "'guest'" not in await world.hana.calls("browser_open", url=f"{site.url}/search")


async def test_without_approval_it_can_search_and_follow_links_but_not_send(world, site):
    page = await world.ada.calls("browser_open", url=site.url)
    assert "was dismissed" in await world.ada.calls("browser_click", ref=element(page, "Book")["ref"])
    for name in ("Cancel all", "Tell the desk"):
        assert "NOT sent" in await world.ada.calls("browser_click", ref=element(page, name)["ref"])
    assert "Results for help" in await world.ada.calls("browser_click", ref=element(page, "Help")["ref"])
    page = await world.ada.calls("browser_read", back=True)
    query = [{"ref": element(page, "Search")["ref"], "value": "茶"}]
    assert "Results for 茶" in await world.ada.calls("browser_fill", fields=query, press_enter=True)
    assert site.received == []


async def test_only_what_the_approver_was_shown_is_sent(world, site):
    page = await world.ada.calls("browser_open", url=site.url)
    book, cancel = element(page, "Book"), element(page, "Cancel all")
    assert "not on example.com" in (await submit(world, site="example.com", fields=[], button=book))[1]
    assert "is named" in (await submit(world, site="localhost", fields=[], button=cancel | {"name": "Book"}))[1]
    day = element(page, "Day") | {"value": "tomorrow"}
    assert "did not take" in (await submit(world, site="localhost", fields=[day], button=book))[1]
    await world.ada.calls("browser_fill", fields=[{"ref": element(page, "Tea")["ref"], "value": "true"}])
    assert "not listed" in (await submit(world, site="localhost", fields=[], button=book))[1]
    assert site.received == []


async def test_a_private_address_is_not_reached_by_any_route(world, site, tmp_path):
    for url in (site.url.replace("localhost", "127.0.0.1"), f"{site.url}/moved"):
        assert "127.0.0.1 is a private address" in await world.ada.calls("browser_open", url=url)
    page = await world.ada.calls("browser_open", url=f"{site.url}/embeds")
    assert 'heading "News"' in page and "127.0.0.1 was refused" in page
    assert "not a web address" in await world.ada.calls("browser_open", url=tmp_path.as_uri())
    assert site.hosts == {"localhost"}


async def test_private_text_is_not_typed_into_a_page_unasked(world, site):
    page = await world.ada.calls("browser_open", url=site.url)
    await world.ada.asks("remember that my safe code is 4821")
    world.model.will_call(("browser_fill", {"fields": [{"ref": element(page, "Search")["ref"], "value": "4821"}]}))
    assert "needs approval" in await world.ada.asks("carry on")


async def test_sessions_are_for_trusted_people_and_are_bounded(world, site):
    await world.configure(browser={"max_sessions": 1})
    assert "may not use" in await world.bo.calls("browser_open", url=site.url)
    await world.ada.calls("browser_open", url=site.url)
    assert "browser.max_sessions" in await world.hana.calls("browser_open", url=site.url)
    await world.advance(minutes=31)
    assert "Title: Rooms" in await world.hana.calls("browser_open", url=site.url)
    assert "No page is open" in await world.ada.calls("browser_read")


async def test_what_is_missing_is_named(world, site, monkeypatch):
    await world.configure(browser={"program": "no-such-browser"})
    assert "playwright install chromium" in await world.ada.calls("browser_open", url=site.url)
    monkeypatch.setitem(sys.modules, "yizhan.plugins.browser.session", None)
    assert "pip install '.[browser]'" in await world.ada.calls("browser_open", url=site.url)
