import asyncio
import sys
from pathlib import Path
from shlex import join

import aiohttp
import httpx2
import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from tests.support.programs import need_program
from tests.support.tools import OWNER
from yizhan.app.web import serve_web
from yizhan.web import access

pytestmark = pytest.mark.slow

SERVER_SCENARIOS = "server-initialize ping tools-list tools-call-error dns-rebinding-protection"
"""The others need tools and resources with fixed test names, or features that Yizhan does not offer."""
CLIENT_SCENARIOS = """
    initialize tools_call sse-retry auth/metadata-default auth/metadata-var1 auth/metadata-var2 auth/metadata-var3
    auth/scope-from-www-authenticate auth/scope-from-scopes-supported auth/scope-omitted-when-undefined
    auth/scope-step-up auth/scope-retry-limit auth/token-endpoint-auth-basic auth/token-endpoint-auth-post
    auth/token-endpoint-auth-none auth/pre-registration auth/client-credentials-basic
    auth/2025-03-26-oauth-endpoint-fallback auth/resource-mismatch
    auth/offline-access-scope auth/offline-access-not-supported
"""
PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


@pytest.fixture
async def served(start_world):
    world = await start_world(config=OWNER | {"web": {"port": 0}})
    async with serve_web(world.runtime) as host:
        await world.store.write(access.add, "mia", "member", world.clock.now())
        token = await world.store.write(access.issue, "mia", "token", world.clock.now())
        yield world, f"{host.address}/mcp", {"Authorization": f"Bearer {token}"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_official_client_acts_as_the_tokens_account(served, mode):
    world, url, signed = served
    await world.add_document("leave.md", "# Leave\nStaff get 12 days of leave.")
    await world.add_document("pay.md", "# Leave pay\nDirectors get PLUM days of leave.", "board")
    async with (
        httpx2.AsyncClient(headers=signed, trust_env=False) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        names = {tool.name for tool in (await client.list_tools()).tools}
        found = (await client.call_tool("search_knowledge", {"query": "days of leave"})).content[0].text
        await client.call_tool("set_reminder", {"text": "water the fern", "when": "every day at 9am"})
        assert "water the fern" in (await client.call_tool("list_reminders", {})).content[0].text
    assert "search_knowledge" in names and "shell" not in names
    assert "12 days" in found and "PLUM" not in found
    assert "fern" not in await world.ada.calls("list_reminders")


async def test_it_needs_a_token_of_an_account_that_is_not_blocked(served):
    world, url, signed = served

    async def status(headers):
        async with aiohttp.ClientSession() as http, http.post(url, json=PING, headers=headers) as response:
            return response.status

    assert [await status(signed), await status({}), await status({"Authorization": "Bearer yz_no"})] == [200, 401, 401]
    await world.ada.asks("/block person web:mia")
    assert await status(signed) == 403


async def conformance(folder, *words):
    process = await asyncio.create_subprocess_exec(
        need_program("conformance"),
        *words,
        cwd=folder,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    report = (await process.communicate())[0].decode()
    assert process.returncode == 0 and " 0 failed, 0 warnings" in report, report[-6000:]


@pytest.mark.parametrize("scenario", SERVER_SCENARIOS.split())
async def test_the_server_conforms(served, scenario, tmp_path):
    _, url, signed = served

    async def add_token(request):
        """The suite cannot send one."""
        headers, body = {**request.headers, **signed}, await request.read()
        async with (
            aiohttp.ClientSession() as http,
            http.request(request.method, url, headers=headers, data=body) as got,
        ):
            return web.Response(status=got.status, body=await got.read(), content_type=got.content_type)

    app = web.Application()
    app.router.add_route("*", "/mcp", add_token)
    async with TestServer(app) as proxy:
        await conformance(tmp_path, "server", "--url", str(proxy.make_url("/mcp")), "--scenario", scenario)


@pytest.mark.parametrize("scenario", CLIENT_SCENARIOS.split())
async def test_the_client_conforms(scenario, tmp_path):
    command = join([sys.executable, str(Path(__file__).with_name("conformance_client.py"))])
    await conformance(tmp_path, "client", "--command", command, "--scenario", scenario, "--timeout", "150000")
