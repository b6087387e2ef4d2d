"""The server itself: its port, webhooks, metrics, the API's description and `yizhan account`."""

import asyncio
import logging
import re
import socket

import aiohttp
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from prometheus_client.parser import text_string_to_metric_families

from yizhan.app.web import serve_web
from yizhan.config.loading import ConfigError
from yizhan.core.channel import CallbackResponse
from yizhan.core.errors import Problem
from yizhan.core.events import Event
from yizhan.plugins.knowledge.api import open_library
from yizhan.web.tables import hourly

pytestmark = pytest.mark.slow


class Taker:
    def __init__(self):
        self.requests = []

    async def callback(self, request):
        self.requests.append(request)
        if request.body == b"break":
            raise ValueError(f"no use for {request.path}")
        if request.body == b"wait":
            await asyncio.Event().wait()
        return CallbackResponse(202, b"taken", "text/plain")


async def test_a_taken_port_is_explained(start_world):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        world = await start_world(config={"web": {"port": taken.getsockname()[1]}})
        with pytest.raises(Problem, match=r"cannot listen on 127.0.0.1.*`web.port`"):
            async with serve_web(world.runtime):
                pass


async def test_the_web_framework_is_not_loaded_until_somebody_connects(product):
    server = await product.serve(launcher=("-X", "importtime", "-m", "yizhan"))
    address = (await server.logs(r"web server is at (\S+)"))[1]
    assert not re.search(r"\| +(fastapi|uvicorn|jinja2|argon2)\n", server.log)
    async with aiohttp.request("GET", f"{address}/healthz") as response:
        assert response.status == 200
    await server.logs(r"\| +fastapi\n")


async def test_hooks_need_no_sign_in_are_capped_and_keep_their_paths_out_of_the_log(site, caplog):
    caplog.set_level(logging.DEBUG, "yizhan")
    channel, flows, space = Taker(), Taker(), site.world.space
    site.world.runtime.channels.attach("wx", channel)
    space.hooks.webhooks = [("flows", flows)]

    async def post(path, data):
        return await site.call(None, "POST", f"/hooks/{path}", data=data, headers={"Host": "a.example", "X-Sign": "s"})

    async def unmeasured():
        for _ in range(5):
            yield bytes(2**20)

    assert await post("wx/hush/hush?a=1", b"x" * 10**6) == (202, b"taken")
    (request,) = channel.requests
    assert (request.path, request.query, request.headers["x-sign"], len(request.body)) == (
        "hush/hush",
        {"a": "1"},
        "s",
        10**6,
    )
    assert (await post("flows/deploy", b""))[0] == 202
    assert flows.requests[0].path == "deploy"
    assert [(await post(path, b""))[0] for path in ("wx", "web/x", "none")] == [202, 404, 404]
    assert (await post("wx/hush", b"break"))[0] == 503
    assert (await post("wx/hush", unmeasured()))[0] == 413
    assert "no use for" in caplog.text
    assert "hush" not in caplog.text


async def test_a_long_poll_is_told_to_come_back_when_the_server_stops(start_world):
    world, channel = await start_world(config={"web": {"port": 0}}), Taker()
    world.runtime.channels.attach("wx", channel)
    async with aiohttp.ClientSession() as http:
        async with serve_web(world.runtime) as host:
            polling = asyncio.ensure_future(http.post(f"{host.address}/hooks/wx/poll", data=b"wait"))
            await world.until(lambda: channel.requests)
        assert (await polling).status == 503


async def test_metrics_count_turns(site):
    await site.call("ada", "POST", "/v1/chat/completions", json={"messages": [{"role": "user", "content": "/help"}]})
    families = text_string_to_metric_families((await site.get("owner", "/metrics")).decode())
    samples = {(each.name, *sorted(each.labels.values())): each.value for family in families for each in family.samples}
    assert samples["yizhan_turns_total", "main"] == samples["yizhan_recent_turns", "main", "other"] == 1
    assert samples["yizhan_jobs", "failed", "main"] == 0
    assert samples["yizhan_tasks",] > 1 and samples["yizhan_threads",] > 1
    assert await site.get(None, "/healthz") == {"status": "ok"}


async def test_the_count_of_turns_needs_no_stored_hour(world):
    for _ in range(3):
        await world.ada.asks("/help")
        await world.advance(hours=2)
    await world.ada.asks("/help")
    assert await world.store.write(lambda db: db.run(hourly.hours.delete())) == 3
    assert await world.store.read(hourly.turns_ever) == 4


async def test_pages_can_simulate_use_the_library_and_learn_of_a_bad_config(site):
    async with open_library(site.host.main) as library:
        await library.put("upload:tea.md", "tea.md", b"# Tea\n\nThe kettle is in the kitchen.")
    async with site.host.simulate("main", site.world.clock.now(), None) as simulation:
        await simulation.play(Event("1", "ada", "Where is the kettle?"))
        assert "kitchen" in simulation.take_sent()[0].text
    await site.host.reload_config()
    site.world.home.config_file.write_text("web: {public_url: 'https://a.example/path'}")
    with pytest.raises(ConfigError, match="no path"):
        await site.host.reload_config()


async def test_no_request_that_the_api_describes_breaks_it(site, monkeypatch):
    async def nowhere(*_, **__):
        raise OSError("generated addresses are not visited")

    described = await site.get("owner", "/api/openapi.json")
    assert b"/api/chat/messages" in await site.get("owner", "/api/docs")
    monkeypatch.setattr(aiohttp.TCPConnector, "_resolve_host", nowhere)
    for operation in (each for path in described["paths"].values() for each in path.values()):
        # Any other space is refused before the route is reached. A route with no other input is then called once.
        operation["parameters"] = [each for each in operation.get("parameters", ()) if each["name"] != "space"]
    operations = [result.ok() for result in schemathesis.openapi.from_dict(described).get_all_operations()]
    operations = [each for each in operations if not each.definition.raw.get("x-reaches-outside")]
    assert len(operations) > 15
    for number, operation in enumerate(operations):
        # A new owner each time, as the last operation may have removed the one before.
        headers = {"Authorization": f"Bearer {await site.secret(f'fuzz{number}', role='owner')}"}
        await asyncio.to_thread(fuzz, operation, site.url, headers)


def fuzz(operation, url, headers):
    @settings(max_examples=8, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(headers=headers))
    def call(case):
        response = case.call(base_url=url, headers=headers)
        assert response.status_code < 500, (operation.label, case.path_parameters, case.query, case.body)

    call()


async def test_accounts_are_managed_from_the_command_line_while_the_server_runs(site, product):
    product.env["YIZHAN_HOME"] = str(site.world.home.path)
    added = await product.call("account", "add", "ada", "--role", "staff")
    address, code = added.out.strip().split("/#/welcome/")
    assert (address, (await site.call(None, "POST", "/api/session/link", json={"code": code}))[0]) == (site.url, 204)

    token, _ = await asyncio.gather(
        product.call("account", "token", "ada"),
        product.call("account", "password", "ada", stdin="一个足够长的中文密码呀\n"),
    )
    login, bearer = (
        {"name": "ada", "password": "一个足够长的中文密码呀"},
        {"Authorization": f"Bearer {token.out.strip()}"},
    )
    assert (await site.call(None, "POST", "/api/session", json=login))[0] == 204
    assert (await site.call(None, "GET", "/api/session", headers=bearer))[1]["role"] == "staff"

    await product.call("account", "remove", "ada")
    assert (await site.call(None, "GET", "/v1/models", headers=bearer))[0] == 401
    assert [line["name"] for line in (await product.call("account", "list", "--json")).lines] == ["owner"]
