"""Passes requests from platforms and other services to whatever takes them. Each taker authenticates its own."""

import asyncio
import logging

from fastapi import APIRouter, HTTPException, Request, Response

from yizhan.core.channel import Callback, TakesCallbacks
from yizhan.core.errors import describe
from yizhan.web.request_context import Anyone

router = APIRouter(include_in_schema=False)
log = logging.getLogger(__name__)


@router.api_route("/hooks/{address:path}", methods=["GET", "POST", "PUT", "PATCH", "DELETE"])
async def pass_on(site: Anyone, address: str, request: Request) -> Response:
    name, _, path = address.partition("/")
    channel, webhooks = site.host.channels.get(name), dict(site.host.main.hooks.webhooks)
    taker = channel if isinstance(channel, TakesCallbacks) else webhooks.get(name)
    if taker is None:
        raise HTTPException(404, "Nothing takes requests here.")
    callback = Callback(request.method, path, dict(request.query_params), dict(request.headers), await request.body())
    answering = asyncio.create_task(taker.callback(callback))
    # A long poll must not hold up a restart.
    racing = [answering, asyncio.create_task(site.host.stopping.wait())]
    try:
        await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in racing:
            task.cancel()
    if not answering.done():
        raise HTTPException(503, "The server is stopping. Try again shortly.")
    try:
        response = answering.result()
    except Exception as error:  # noqa: BLE001 (a channel is supervised here)
        # The path may be a secret, and the sender is a stranger. A 503 makes a platform try again.
        log.warning("A request to %s failed: %s", name, describe(error).replace(path or "\0", "[path]"))
        raise HTTPException(503, "That could not be taken just now.") from None
    return Response(response.body, response.status, media_type=response.content_type)
