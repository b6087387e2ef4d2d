"""The web server on a real port, and a real browser, as fixtures."""

import asyncio
from contextlib import AsyncExitStack

import aiohttp
import pytest

from tests.support.browser import browser_at, chromium
from yizhan.app.web import serve_web
from yizhan.identity.tables import accounts
from yizhan.jobs.supervision import cancel_all
from yizhan.web import access
from yizhan.web.guard import COOKIE


class Site:
    """A world with its web server on a real port. Jobs that are due run by themselves."""

    def __init__(self, world, host, http):
        self.world, self.host, self.http, self.url = world, host, http, host.address

    async def secret(self, name, kind="token", role=None):
        """Makes the account if need be: an owner or staff if that is its name, else a member."""
        store, now = self.world.store, self.world.clock.now()
        if not await store.read(accounts.get, name):
            await store.write(access.add, name, role or ("staff" if name == "staff" else "member"), now)
        return await store.write(access.issue, name, kind, now, "test")

    async def bearer(self, name):
        return {"Authorization": f"Bearer {await self.secret(name)}"} if name else {}

    async def call(self, name, method, path, *, headers=None, **options):
        """The status and the body, as `name` or, given None, as nobody."""
        token = await self.bearer(name)
        async with self.http.request(method, self.url + path, headers=token | (headers or {}), **options) as response:
            return response.status, await (response.json() if "json" in response.content_type else response.read())

    async def get(self, name, path):
        status, body = await self.call(name, "GET", path)
        assert status == 200, body
        return body

    async def open(self, browser, name, path="", **options):
        """A console page, already signed in."""
        cookie = {"name": COOKIE, "value": await self.secret(name, "session"), "url": self.url}
        return await browser.open(f"{self.url}/#/{path}", cookies=[cookie], reduced_motion="reduce", **options)


@pytest.fixture
async def start_site(start_world, monkeypatch):
    # No watcher runs here, so an edit of the config would wait for one in vain.
    monkeypatch.setattr("yizhan.app.web.LOOK_EVERY", 0)
    async with AsyncExitStack() as stack:

        async def start(*, model=False, config=None, plugins=()):
            config = {"web": {"port": 0}, "chat": {"merge_window": 0}} | (config or {})
            world = await start_world(model=model, config=config, plugins=plugins)
            host = await stack.enter_async_context(serve_web(world.runtime))
            running = [asyncio.create_task(dispatcher.run_forever()) for dispatcher in world.server.dispatchers]
            stack.push_async_callback(cancel_all, running)
            http = await stack.enter_async_context(aiohttp.ClientSession(cookie_jar=aiohttp.DummyCookieJar()))
            return Site(world, host, http)

        yield start


@pytest.fixture
async def site(start_site):
    return await start_site()


@pytest.fixture(scope="session")
def chromium_address(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("chromium")) as address:
        yield address


@pytest.fixture
async def browser(chromium_address):
    async with browser_at(chromium_address) as opened:
        yield opened
