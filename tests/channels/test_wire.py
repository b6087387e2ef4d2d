import asyncio
import socket
import traceback

import aiohttp
import pytest
from aiohttp import web

from tests.support.channels.contract import Platform
from yizhan.channels import wire
from yizhan.core.channel import SendLater
from yizhan.core.errors import Problem
from yizhan.core.secrets import Secrets

SECRET = "s3cret-in-the-address"


async def misbehave(request):
    match request.match_info["how"]:
        case "hang":
            await asyncio.Event().wait()
        case "hang-up":
            request.transport.abort()
        case "endless":
            response = web.StreamResponse()
            await response.prepare(request)
            while True:
                await response.write(b"x" * 1000)
                await asyncio.sleep(0)
        case "socket":
            link = web.WebSocketResponse()
            await link.prepare(request)
            await link.receive()
        case status:
            return web.Response(status=int(status), text="<html>", headers={"Retry-After": "7", "Location": "/200"})
    return web.Response()


@pytest.fixture
async def http():
    app, server = web.Application(), Platform(None)
    app.router.add_route("*", "/{how}", misbehave)
    async with aiohttp.ClientSession(await server.serve(app)) as session:
        yield session
    await server.stop()


def told(error):
    return "".join(traceback.format_exception(error))


@pytest.mark.parametrize("status", [429, 500, 503])
async def test_a_busy_platform_is_tried_later(http, status):
    with pytest.raises(SendLater) as raised:
        await wire.call_json(http, "POST", f"/{status}", platform="Relay")
    assert raised.value.after == 7


@pytest.mark.parametrize("how", ["hang", "hang-up", "504", "200"])
async def test_no_readable_answer_is_an_unknown_outcome(http, how):
    with pytest.raises(wire.NoAnswer) as raised:
        await wire.call_json(http, "POST", f"/{how}?key={SECRET}", platform="Relay", seconds=0.1)
    assert SECRET not in told(raised.value)


async def test_a_redirect_is_not_followed_with_our_credentials(http):
    assert (await wire.call_json(http, "POST", "/307", platform="Relay")).status == 307


async def test_a_refused_connection_delivered_nothing():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        async with aiohttp.ClientSession() as http:
            with pytest.raises(SendLater, match="Could not connect to Relay") as raised:
                await wire.call_json(
                    http, "GET", f"http://127.0.0.1:{deaf.getsockname()[1]}/{SECRET}", platform="Relay"
                )
    assert SECRET not in told(raised.value)


@pytest.mark.parametrize(("how", "reason"), [("endless", "larger than"), ("404", "HTTP 404"), ("hang-up", "fetched")])
async def test_a_failed_download_says_why(http, how, reason):
    with pytest.raises(Problem, match=reason) as raised:
        await wire.download(http, f"/{how}?key={SECRET}", platform="Relay", max_bytes=5000)
    assert SECRET not in told(raised.value)


async def test_a_refused_websocket_does_not_show_its_ticket(http):
    with pytest.raises(SendLater, match="HTTP 403") as raised:
        async with wire.websocket(http, f"/403?ticket={SECRET}", platform="Relay"):
            pass
    assert SECRET not in told(raised.value)


async def test_silence_ends_a_link(http):
    with pytest.raises(wire.NoAnswer, match="fell silent"):
        async with wire.websocket(http, "/socket", platform="Relay") as link:
            await wire.receive(link, platform="Relay", silence=0.05)


async def test_a_token_is_fetched_once_for_many_callers_and_renewed_early(clock):
    issued, secrets = [], Secrets()

    async def fetch():
        issued.append(f"token-{len(issued)}")
        await asyncio.sleep(0)
        return issued[-1], 7200

    tokens = wire.TokenCache(fetch, clock, secrets)
    assert await asyncio.gather(tokens.get(), tokens.get()) == ["token-0", "token-0"]
    for _ in range(2):
        tokens.drop("token-0")
        assert await tokens.get() == "token-1"
    clock.move_to(clock.now() + 7000)
    assert await tokens.get() == "token-2"
    assert secrets.scrub("token-1") == "[secret]"


async def test_a_token_that_never_came_means_that_nothing_was_sent(clock):
    async def fetch():
        raise wire.NoAnswer("Relay did not answer.")

    with pytest.raises(SendLater):
        await wire.TokenCache(fetch, clock, Secrets()).get()


def test_only_a_recent_time_is_fresh():
    assert wire.is_fresh("1000", 1200)
    assert not any(wire.is_fresh(time, 1000) for time in (None, "", "nan", "soon", "1", "2000", "9" * 400))


def test_an_empty_secret_admits_nobody():
    assert wire.same_secret("钥匙", "钥匙")
    assert not wire.same_secret("", "")
