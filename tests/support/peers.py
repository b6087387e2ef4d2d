"""Ways for the far end of a real connection to misbehave. Each is an aiohttp handler."""

import asyncio
from contextlib import asynccontextmanager

from aiohttp import web


async def hangs(request):
    await asyncio.Event().wait()


def sends(body, status=200, kind="application/json"):
    async def handle(request):
        return web.Response(body=body, status=status, content_type=kind)

    return handle


def endless(piece=b" ", status=200, kind="application/json"):
    async def handle(request):
        response = web.StreamResponse(status=status, headers={"Content-Type": kind})
        await response.prepare(request)
        while True:
            await response.write(piece * (2**18 // len(piece) + 1))
            await asyncio.sleep(0)

    return handle


async def breaks_off(request):
    await web.StreamResponse(headers={"Content-Length": "1000"}).prepare(request)
    request.transport.close()
    await hangs(request)


async def is_not_http(request):
    request.transport.write(b"\x16\x03\x01 SSH-2.0\r\n\r\n")
    await hangs(request)


@asynccontextmanager
async def serving(handler):
    """Gives its address, on loopback."""
    runner = web.ServerRunner(web.Server(handler, access_log=None, handler_cancellation=True), shutdown_timeout=0.01)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()
