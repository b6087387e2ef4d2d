"""Files on WeChat's CDN, each encrypted with a key of its own."""

import asyncio
import base64
import hashlib
import json
import secrets
from collections.abc import Awaitable, Callable
from urllib.parse import urlencode

import aiohttp

from yizhan.channels.ilink.api import PLATFORM
from yizhan.channels.wire import download, too_large
from yizhan.core.channel import SendLater, Undeliverable
from yizhan.core.errors import Problem
from yizhan.core.events import File
from yizhan.core.json import Json

BLOCK = 16

_UPLOAD_TYPES = {"image": 1, "video": 2, "file": 3}


def reference(item: Json) -> str:
    media = item.get("media") or {}
    key = base64.b64encode(item["aeskey"].encode()).decode() if item.get("aeskey") else media.get("aes_key")
    return json.dumps([media.get("full_url"), media.get("encrypt_query_param"), key])


async def fetch(http: aiohttp.ClientSession, cdn_url: str, ref: str, max_bytes: int) -> bytes:
    url, parameter, key = json.loads(ref)
    if not url and not parameter:
        raise Problem("WeChat gave no address for the file.", next_step="Send it again.")
    url = url or f"{cdn_url}/download?{urlencode({'encrypted_query_param': parameter})}"
    data = await download(http, url, platform=PLATFORM, max_bytes=max_bytes + BLOCK)
    try:
        data = await asyncio.to_thread(_decrypt, data, key) if key else data
    except ValueError:
        raise Problem("The file from WeChat could not be decrypted.", next_step="Send it again.") from None
    if len(data) > max_bytes:
        raise too_large(max_bytes)
    return data


async def upload(
    http: aiohttp.ClientSession, cdn_url: str, file: File, user: str, ask_address: Callable[[Json], Awaitable[Json]]
) -> Json:
    """Returns the item that a message carries the file in."""
    key, file_key = secrets.token_bytes(BLOCK), secrets.token_hex(16)
    sealed, md5 = await asyncio.to_thread(_encrypt, file.data, key)
    sizes = {"rawsize": len(file.data), "rawfilemd5": md5, "filesize": len(sealed), "no_need_thumb": True}
    address = await ask_address(
        {"filekey": file_key, "media_type": _UPLOAD_TYPES[file.kind], "to_user_id": user, "aeskey": key.hex(), **sizes}
    )
    query = urlencode({"encrypted_query_param": address.get("upload_param") or "", "filekey": file_key})
    parameter = await _post(http, address.get("upload_full_url") or f"{cdn_url}/upload?{query}", sealed)
    media = {
        "encrypt_query_param": parameter,
        "aes_key": base64.b64encode(key.hex().encode()).decode(),
        "encrypt_type": 1,
    }
    if file.kind == "image":
        return {"type": 2, "image_item": {"media": media, "mid_size": len(sealed)}}
    if file.kind == "video":
        return {"type": 5, "video_item": {"media": media, "video_size": len(sealed)}}
    return {"type": 4, "file_item": {"media": media, "file_name": file.name, "len": str(len(file.data))}}


async def _post(http: aiohttp.ClientSession, url: str, sealed: bytes) -> str:
    """The CDN answers in a header, with no JSON."""
    try:
        async with http.post(url, data=sealed, timeout=aiohttp.ClientTimeout(total=300)) as response:
            status, parameter = response.status, response.headers.get("x-encrypted-param")
    except (aiohttp.ClientError, TimeoutError):
        raise SendLater("The upload to WeChat was cut off.") from None
    if status == 200 and parameter:
        return parameter
    raise (Undeliverable if 400 <= status < 500 else SendLater)(f"WeChat did not take the file (HTTP {status}).")


def _encrypt(data: bytes, key: bytes) -> tuple[bytes, str]:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    padding = BLOCK - len(data) % BLOCK
    sealed = Cipher(algorithms.AES(key), modes.ECB()).encryptor().update(data + bytes([padding]) * padding)
    return sealed, hashlib.md5(data, usedforsecurity=False).hexdigest()


def _decrypt(sealed: bytes, encoded_key: str) -> bytes:
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    key = base64.b64decode(encoded_key)
    key = key if len(key) == BLOCK else bytes.fromhex(key.decode())
    decryptor, unpadder = Cipher(algorithms.AES(key), modes.ECB()).decryptor(), PKCS7(8 * BLOCK).unpadder()
    return unpadder.update(decryptor.update(sealed) + decryptor.finalize()) + unpadder.finalize()
