"""The Stream-mode connection, on which messages come in. Nothing but acknowledgements can go out on it."""

import json
import logging
from urllib.parse import urlencode

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.dingtalk.api import PLATFORM, Api
from yizhan.channels.dingtalk.inbound import event_from
from yizhan.core.bodies import object_in
from yizhan.core.channel import Inbox
from yizhan.core.errors import Problem, describe
from yizhan.core.json import Json

MESSAGES = "/v1.0/im/bot/messages/get"
PING_SECONDS = 20.0
SETTLED_SECONDS = 10

log = logging.getLogger(__name__)


async def listen(api: Api, context: ChannelContext) -> None:
    # DingTalk asks us to move about twice a day, and keeps nothing for us meanwhile, so we move without a pause.
    while True:
        opened = context.clock.now()
        await _hold_until_asked_to_move(api, context)
        if context.clock.now() - opened < SETTLED_SECONDS:
            raise Problem("DingTalk ended a new connection at once.")


def acknowledgement(message_id: str, data: str) -> Json:
    headers = {"messageId": message_id, "contentType": "application/json"}
    return {"code": 200, "message": "OK", "headers": headers, "data": data}


async def _hold_until_asked_to_move(api: Api, context: ChannelContext) -> None:
    endpoint, ticket = await api.stream_ticket(MESSAGES)
    url = f"{endpoint}?{urlencode({'ticket': ticket})}"
    async with wire.websocket(context.http, url, platform=PLATFORM, heartbeat=PING_SECONDS) as socket:
        context.inbox.connected()
        while True:
            frame = object_in(await wire.receive(socket, platform=PLATFORM, silence=None)) or {}
            headers, data = frame.get("headers") or {}, str(frame.get("data"))
            topic = headers.get("topic")
            if topic == "disconnect":
                return
            if topic == MESSAGES:
                await _store(data, context.inbox)
            if "messageId" in headers:
                answer = data if topic == "ping" else json.dumps({"response": None})
                await socket.send_json(acknowledgement(headers["messageId"], answer))


async def _store(data: str, inbox: Inbox) -> None:
    try:
        event = event_from(object_in(data) or {})
    except (ValueError, Problem) as error:
        log.warning("A DingTalk message could not be read. %s", describe(error))
        return
    await inbox.accept([event])
