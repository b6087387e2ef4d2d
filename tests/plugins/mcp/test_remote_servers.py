"""Resources, the older transport and OAuth, against the SDK's own servers."""

import asyncio
import re
import secrets
import sys
import time

import aiohttp
import pytest
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken, construct_redirect_uri
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken

from tests.support.asgi import serving
from tests.support.tools import OWNER, call
from yizhan.plugin import Problem
from yizhan.plugins.mcp.login import login, sign_in_for

pytestmark = pytest.mark.slow


class Authority:
    """Agrees to every sign-in, and takes each code and refresh token once."""

    def __init__(self):
        self.clients, self.codes, self.access, self.refresh = {}, {}, {}, {}
        self.agrees = True

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        code = secrets.token_hex(16)
        asked = params.model_dump(exclude={"state", "scopes"})
        self.codes[code] = AuthorizationCode(
            code=code, scopes=[], client_id=client.client_id, expires_at=time.time() + 60, **asked
        )
        answer = {"code": code} if self.agrees else {"error": "access_denied"}
        return construct_redirect_uri(str(params.redirect_uri), state=params.state, **answer)

    async def load_authorization_code(self, client, code):
        return self.codes.pop(code, None)

    async def load_refresh_token(self, client, token):
        return self.refresh.pop(token, None)

    async def load_access_token(self, token):
        return self.access.get(token)

    async def exchange_authorization_code(self, client, *_):
        access, refresh = secrets.token_hex(16), secrets.token_hex(16)
        self.access[access] = AccessToken(token=access, client_id=client.client_id, scopes=[])
        self.refresh[refresh] = RefreshToken(token=refresh, client_id=client.client_id, scopes=[])
        return OAuthToken(access_token=access, refresh_token=refresh, expires_in=3600)

    exchange_refresh_token = exchange_authorization_code


@pytest.fixture
async def guarded():
    authority = Authority()

    def app(address):
        options = ClientRegistrationOptions(enabled=True)
        auth = AuthSettings(
            issuer_url=address,
            resource_server_url=f"{address}/mcp",
            client_registration_options=options,
            validate_token_resource=False,
        )
        server = MCPServer("crm", auth_server_provider=authority, auth=auth)
        server.add_tool(lambda: f"Signed in with {[*authority.access][-1]}", name="whoami")
        return server.streamable_http_app()

    async with serving(app) as address:
        authority.config = {"mcpServers": {"crm": {"url": f"{address}/mcp", "autoApprove": ["*"]}}}
        yield authority


async def browse(address):
    async with aiohttp.ClientSession() as browser, browser.get(address):
        pass


async def test_a_sign_in_outlives_a_restart_and_its_token_and_ends_with_a_sign_out(start_world, guarded):
    world = await start_world(config=OWNER | guarded.config)
    assert "no tool named" in await world.ada.calls("crm_whoami")
    await login(world.space, "crm", browse)
    assert await world.ada.calls("crm_whoami") == "Signed in with [secret]"

    await world.restart()
    guarded.access.clear()
    assert await world.ada.calls("crm_whoami") == "Signed in with [secret]"

    await sign_in_for(world.space, "crm").auth.delete_tokens()
    assert "yizhan mcp login crm" in await world.ada.calls("crm_whoami")
    await world.configure(mcpServers={})


async def test_a_declined_sign_in_and_a_wrong_name_say_so(start_world, guarded):
    world, guarded.agrees = await start_world(config=guarded.config), False
    with pytest.raises(Problem, match="The sign-in to crm failed"):
        await login(world.space, "crm", browse)
    with pytest.raises(Problem, match="Use one of: crm"):
        await login(world.space, "cmr", browse)


async def test_an_operator_with_a_browser_elsewhere_pastes_the_address(product, guarded):
    product.configure(**guarded.config)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    words = [sys.executable, "-m", "yizhan", "mcp", "login", "crm"]
    process = await asyncio.create_subprocess_exec(*words, env=product.env | {"BROWSER": "true"}, **pipes)
    while not (link := re.search(r"http\S+/authorize\S+", line := (await process.stderr.readline()).decode())):
        assert line
    async with aiohttp.ClientSession() as browser, browser.get(link[0], allow_redirects=False) as response:
        out, _ = await process.communicate(f"oops\n{response.headers['Location']}\n".encode())
    assert out.decode().startswith("Signed in to crm")
    assert (await product.call("mcp", "logout", "crm")).out.startswith("Signed out of crm")


@pytest.mark.parametrize("path", ["/mcp", "/sse"])
async def test_resources_are_listed_and_read(start_world, path):
    server = MCPServer("wiki")
    server.resource("wiki://rota", name="rota", description="Who is on call")(lambda: "Bo is on call.")
    server.resource("wiki://plan.pdf", name="plan", mime_type="application/pdf")(lambda: b"%PDF-1.7")
    server.resource("wiki://people/{name}", name="person")(lambda name: f"{name} sits upstairs.")

    async with serving(lambda _: server.sse_app() if path == "/sse" else server.streamable_http_app()) as address:
        entries = {"wiki": {"url": address + path, "internal": True}}
        world = await start_world(model=True, config=OWNER | {"mcpServers": entries})
        listed = await world.ada.calls("wiki_list_resources")
        assert "wiki://rota (rota) Who is on call" in listed and "wiki://people/{name}" in listed
        assert await world.ada.calls("wiki_read_resource", uri="wiki://people/cy") == "cy sits upstairs."
        assert "gave no result" in await world.ada.calls("wiki_read_resource", uri="wiki://nothing")
        await call(world, world.ada, "wiki_read_resource", uri="wiki://plan.pdf")
        assert [(file.name, file.data) for file in world.files("ada")] == [("plan.pdf", b"%PDF-1.7")]
        await world.configure(mcpServers={})
