"""A request that is sent again, after its answer was lost, must not create a second thing."""

import hashlib
import secrets
from typing import Annotated

from fastapi import Depends, Header, Request


async def _creation_key(
    request: Request,
    idempotency_key: Annotated[str, Header(max_length=200, description="Send the same one with each retry.")] = "",
) -> str:
    given = f"{request.state.caller.identity} {idempotency_key or secrets.token_hex(16)}"
    return f"console:{hashlib.sha256(given.encode()).hexdigest()[:24]}"


CreationKey = Annotated[str, Depends(_creation_key)]
"""What to store the new thing under. It is the same for one caller's requests with one `Idempotency-Key`."""
