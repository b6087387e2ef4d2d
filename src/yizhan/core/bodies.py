"""Reading what another machine sends, which may never end."""

from collections.abc import AsyncIterable


async def read_at_most(chunks: AsyncIterable[bytes], most: int) -> bytes | None:
    """None as soon as there is more."""
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > most:
            return None
    return bytes(data)
