"""Authenticates the events that Feishu posts to us."""

from yizhan.channels import wire
from yizhan.channels.feishu import crypto
from yizhan.channels.feishu.inbound import Inbound
from yizhan.channels.feishu.settings import FeishuSettings
from yizhan.core.bodies import object_in
from yizhan.core.channel import Callback, CallbackResponse
from yizhan.core.errors import Problem
from yizhan.core.json import Json, encode

RETRIED_FOR_SECONDS = 8 * 3600
"""Feishu's last retry comes after seven hours, and it does not promise a new signature. The inbox drops repeats."""

_FORBIDDEN = CallbackResponse(403)


async def answer(request: Callback, settings: FeishuSettings, inbound: Inbound, now: float) -> CallbackResponse:
    if request.method != "POST":
        return CallbackResponse(405)
    key, token = settings.encrypt_key.get_secret_value(), settings.verification_token.get_secret_value()
    envelope = _opened(request.body, key)
    # The console's test of the address is the one request that Feishu does not sign.
    if envelope.get("type") == "url_verification" and wire.same_secret(str(envelope.get("token")), token):
        return CallbackResponse(body=encode({"challenge": envelope.get("challenge")}))
    if not _is_signed(request, key, now):
        return _FORBIDDEN
    if not wire.same_secret(str(envelope.get("header", envelope).get("token")), token):
        return _FORBIDDEN
    try:
        await inbound.store(envelope)
    except Problem:
        return CallbackResponse(503)
    return CallbackResponse(body=b"{}")


def _opened(body: bytes, key: str) -> Json:
    """Empty whatever is wrong, so that a refusal tells a stranger nothing about the padding."""
    try:
        return object_in(crypto.decrypt(key, str((object_in(body) or {}).get("encrypt")))) or {}
    except ValueError:
        return {}


def _is_signed(request: Callback, key: str, now: float) -> bool:
    timestamp, nonce, given = (
        request.headers.get(f"x-lark-{name}", "") for name in ("request-timestamp", "request-nonce", "signature")
    )
    expected = crypto.signature(key, timestamp, nonce, request.body)
    return wire.same_secret(given, expected) and wire.is_fresh(timestamp, now, within=RETRIED_FOR_SECONDS)
