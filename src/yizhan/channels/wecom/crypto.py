"""How WeCom signs and encrypts an app's callbacks and a robot's files."""

import base64
import hashlib

from yizhan.channels.aes import decrypt_cbc

PADDED_TO = 32
"""Twice AES's own block."""


def signature(token: str, timestamp: str, nonce: str, encrypted: str) -> str:
    return hashlib.sha1("".join(sorted([token, timestamp, nonce, encrypted])).encode(errors="replace")).hexdigest()


def decrypt(aes_key: str, data: bytes) -> bytes:
    """Raises ValueError if it was not encrypted with this key."""
    key = base64.b64decode(aes_key + "=" * (-len(aes_key) % 4))
    return decrypt_cbc(data, key=key, iv=key[:16], padded_to=PADDED_TO)


def open_message(aes_key: str, encrypted: str, *, receiver: str) -> bytes:
    """Raises ValueError unless it was encrypted with this key, for this company."""
    plain = decrypt(aes_key, base64.b64decode(encrypted))
    end = 20 + int.from_bytes(plain[16:20], "big")
    if plain[end:] != receiver.encode():
        raise ValueError("it is for another company")
    return plain[20:end]
