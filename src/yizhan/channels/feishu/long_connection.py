"""The WebSocket on which Feishu pushes events to a bot that has no public address."""

import logging
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qs, urlsplit

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.feishu import frames
from yizhan.channels.feishu.api import PLATFORM, Api
from yizhan.channels.feishu.inbound import Inbound
from yizhan.channels.heartbeat import heartbeat
from yizhan.core.bodies import object_in
from yizhan.core.json import encode

PING_SECONDS = 30.0
"""Feishu asks for a ping every two minutes, at which a dead link would go unnoticed for five."""

log = logging.getLogger(__name__)


async def listen(api: Api, inbound: Inbound, context: ChannelContext) -> None:
    endpoint = await api.endpoint()
    service = int(parse_qs(urlsplit(endpoint["URL"]).query)["service_id"][0])
    interval = min(PING_SECONDS, (endpoint.get("ClientConfig") or {}).get("PingInterval") or PING_SECONDS)
    joiner = frames.FrameAssembler()
    async with wire.websocket(context.http, endpoint["URL"], platform=PLATFORM) as socket:
        context.inbox.connected()
        with heartbeat(partial(socket.send_bytes, ping(service)), seconds=interval):
            while True:
                data = await wire.receive(socket, platform=PLATFORM, silence=2.5 * interval)
                began = context.clock.now()
                try:
                    frame = frames.decode(data if isinstance(data, bytes) else b"")
                    payload = joiner.add(frame) if frame.method == frames.DATA else None
                except ValueError as error:
                    log.warning("A Feishu frame could not be read: %s.", error)
                    continue
                if payload is not None:
                    await inbound.store(object_in(payload) or {})
                    await socket.send_bytes(acknowledgement(frame, context.clock.now() - began))


def ping(service: int) -> bytes:
    return frames.encode(frames.Frame(frames.CONTROL, service, {"type": "ping"}))


def acknowledgement(frame: frames.Frame, seconds_spent: float) -> bytes:
    headers = {**frame.headers, "biz_rt": str(round(seconds_spent * 1000))}
    return frames.encode(replace(frame, headers=headers, payload=encode({"code": 200})))
