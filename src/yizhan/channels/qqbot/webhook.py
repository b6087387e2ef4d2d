"""QQ's callbacks, which are signed with an Ed25519 key that both sides make from the bot's secret."""

import re

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from yizhan.channels import wire
from yizhan.channels.context import ChannelContext
from yizhan.channels.qqbot.api import QQBotSettings
from yizhan.channels.qqbot.inbound import events_of
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse
from yizhan.core.json import encode

_ACKNOWLEDGE, _VERIFY_ADDRESS = 12, 13


async def answer(request: Callback, settings: QQBotSettings, context: ChannelContext) -> CallbackResponse:
    key = Ed25519PrivateKey.from_private_bytes((settings.secret.get_secret_value().encode() * 32)[:32])
    frame = object_in(request.body) or {}
    if frame.get("op") == _VERIFY_ADDRESS and isinstance(challenge := frame.get("d"), dict):
        text = f"{challenge.get('event_ts')}{challenge.get('plain_token')}"
        # Anyone can ask for this signature, so it must never be one that would pass for a message's.
        if not re.fullmatch(r"[\w+/=-]{1,200}", text):
            return CallbackResponse(403)
        proof = {"plain_token": challenge.get("plain_token"), "signature": key.sign(text.encode()).hex()}
        return CallbackResponse(body=encode(proof))
    timestamp = request.headers.get("x-signature-timestamp", "")
    try:
        signature = bytes.fromhex(request.headers.get("x-signature-ed25519", ""))
        key.public_key().verify(signature, timestamp.encode() + request.body)
    except (ValueError, InvalidSignature):
        return CallbackResponse(403)
    if not wire.is_fresh(timestamp, context.clock.now()):
        return CallbackResponse(403)
    await context.inbox.accept(events_of(frame, settings.id))
    return CallbackResponse(body=encode({"op": _ACKNOWLEDGE, "d": 0}))
