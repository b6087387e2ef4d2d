"""Signs our device with the account's own identity, since clients warn of, or keep keys from, one that is not."""

import base64
import json
import logging
import os

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from yizhan.channels.matrix.api import Homeserver, Login, MatrixError, path
from yizhan.channels.matrix.notes import Notes
from yizhan.core.json import Json

log = logging.getLogger(__name__)


async def sign_device(api: Homeserver, notes: Notes, login: Login) -> None:
    """An identity that another client has set up is left alone."""
    user = login.user
    known = await api.call("POST", path("keys", "query"), {"device_keys": {user: [login.device]}})
    if not (seeds := await notes.get("cross-signing")):
        seeds = [os.urandom(32).hex(), os.urandom(32).hex()]
        await notes.put({"cross-signing": seeds})
    master, signer = (Ed25519PrivateKey.from_private_bytes(bytes.fromhex(seed)) for seed in seeds)
    published, device = known.get("master_keys", {}).get(user), known["device_keys"][user][login.device]
    if published and _key_id(master) not in published["keys"]:
        log.warning("%s has an identity from another client, so apps will show Yizhan's device as unverified.", user)
        return
    try:
        if not published:
            keys = {
                "master_key": _describe(master, user, "master"),
                "self_signing_key": _signed(_describe(signer, user, "self_signing"), user, master),
            }
            await api.call("POST", path("keys", "device_signing", "upload"), keys)
        if _key_id(signer) not in device["signatures"][user]:
            await api.call(
                "POST", path("keys", "signatures", "upload"), {user: {login.device: _signed(device, user, signer)}}
            )
    except MatrixError as refusal:
        log.warning("The device of %s could not be signed, so apps will show it as unverified. %s", user, refusal)


def _describe(key: Ed25519PrivateKey, user: str, usage: str) -> Json:
    return {"user_id": user, "usage": [usage], "keys": {_key_id(key): _key_id(key).partition(":")[2]}}


def _signed(value: Json, user: str, key: Ed25519PrivateKey) -> Json:
    bare = {name: each for name, each in value.items() if name not in ("signatures", "unsigned")}
    canonical = json.dumps(bare, ensure_ascii=False, separators=(",", ":"), sort_keys=True).encode()
    return bare | {"signatures": {user: {_key_id(key): _base64(key.sign(canonical))}}}


def _key_id(key: Ed25519PrivateKey) -> str:
    return f"ed25519:{_base64(key.public_key().public_bytes_raw())}"


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode().rstrip("=")
