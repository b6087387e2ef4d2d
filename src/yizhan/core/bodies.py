"""Reading what another machine sends, which may never end."""

from collections.abc import AsyncIterable

from yizhan.core.json import Json, decode

LARGEST_ANSWER = 32 * 2**20
"""From a service that the operator configured. The largest hold a picture."""


async def read_at_most(chunks: AsyncIterable[bytes], most: int) -> bytes | None:
    """None as soon as there is more."""
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > most:
            return None
    return bytes(data)


async def read_object(chunks: AsyncIterable[bytes]) -> Json | None:
    """None unless a service's answer is a JSON object."""
    return object_in(await read_at_most(chunks, LARGEST_ANSWER) or b"")


def object_in(raw: str | bytes) -> Json | None:
    """None unless it is a JSON object."""
    try:
        value = decode(raw)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
