"""How Feishu signs and encrypts an HTTP callback."""

import base64
import hashlib

from yizhan.channels.aes import decrypt_cbc


def signature(encrypt_key: str, timestamp: str, nonce: str, body: bytes) -> str:
    return hashlib.sha256(f"{timestamp}{nonce}{encrypt_key}".encode(errors="replace") + body).hexdigest()


def decrypt(encrypt_key: str, encrypted: str) -> bytes:
    """Raises ValueError if it was not encrypted with this key."""
    data = base64.b64decode(encrypted)
    return decrypt_cbc(data[16:], key=hashlib.sha256(encrypt_key.encode()).digest(), iv=data[:16], padded_to=16)
