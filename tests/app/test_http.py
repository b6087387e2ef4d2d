from aiohttp import web
from aiohttp.test_utils import RawTestServer

from yizhan.app.http import new_session


async def test_requests_use_the_environments_proxy_except_for_this_machine(monkeypatch):
    async def proxied(request):
        return web.Response(text=f"proxy got {request.host}")

    async def direct(request):
        return web.Response(text="direct")

    async with RawTestServer(proxied) as proxy, RawTestServer(direct) as local:
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{proxy.port}")
        async with new_session() as http:
            assert await (await http.get("http://platform.invalid/")).text() == "proxy got platform.invalid"
            assert await (await http.get(local.make_url("/"))).text() == "direct"
