"""Requests through HTTP and SOCKS proxies. Each proxy here sends everything to the stand-in, whatever was named."""

import asyncio
import os
import struct
from contextlib import asynccontextmanager

import pytest
from yarl import URL

from tests.support.model_pool import ConfigurablePool
from yizhan.app.http import new_session
from yizhan.core.model import ModelsDown
from yizhan.core.proxy import proxy_for

FAR = "http://models.example/v1"


@pytest.fixture
def ask_through(monkeypatch, clock):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    async def ask(variable, proxy, model):
        monkeypatch.setenv(variable, proxy)
        async with new_session() as http:
            pool = ConfigurablePool(http, clock)
            pool.configure(model)
            return [(await pool.ask()).text for _ in range(2)]

    return ask


@asynccontextmanager
async def socks5(server, password=b"hunter22"):
    """RFC 1928 with the passwords of RFC 1929. Gives its address, and the hosts that were asked for."""
    asked = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def serve(reader, writer):
        async def counted(skip):
            return await reader.readexactly((await reader.readexactly(skip + 1))[-1])

        await counted(1)
        writer.write(b"\x05\x02")
        _, given = await counted(1), await counted(0)
        writer.write(b"\x01" + bytes([given != password]))
        if given != password:
            return writer.close()
        asked.append((await counted(4), *struct.unpack("!H", await reader.readexactly(2))))
        writer.write(b"\x05\x00\x00\x01" + bytes(6))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", URL(server.url).port)
        return await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as proxy:
        yield f"ada:hunter22@127.0.0.1:{proxy.sockets[0].getsockname()[1]}", asked


@pytest.mark.parametrize(("variable", "scheme"), [("http_proxy", "socks5"), ("ALL_PROXY", "socks5h")])
async def test_a_socks_proxy_resolves_the_name_and_carries_the_requests(backup, ask_through, variable, scheme):
    async with socks5(backup) as (address, asked):
        answers = await ask_through(variable, f"{scheme}://{address}", backup.settings(base_url=FAR))
    assert (answers, set(asked)) == (["from the backup"] * 2, {(b"models.example", 80)})


async def test_a_socks_proxy_that_refuses_is_an_outage_and_its_password_is_not_shown(backup, ask_through):
    async with socks5(backup, password=b"other") as (address, _):
        with pytest.raises(ModelsDown, match="through the proxy failed") as raised:
            await ask_through("all_proxy", f"socks5://{address}", backup.settings(base_url=FAR))
    assert "hunter22" not in str(raised.value)


async def test_an_http_proxy_carries_the_requests(backup, ask_through):
    answers = await ask_through("http_proxy", backup.url.removesuffix("/v1"), backup.settings(base_url=FAR))
    assert answers == ["from the backup"] * 2


async def test_this_machine_and_no_proxy_are_reached_directly(backup, ask_through, monkeypatch):
    monkeypatch.setenv("no_proxy", "inside.example")
    async with socks5(backup) as (address, asked):
        assert await ask_through("all_proxy", f"socks5://{address}", backup.settings()) == ["from the backup"] * 2
    hosts = ("far.example", "inside.example", "localhost", "[::1]")
    assert [bool(proxy_for(URL(f"https://{host}/v1"))) for host in hosts] == [True, False, False, False]
    assert asked == []
