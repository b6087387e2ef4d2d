"""What a monitor or a container runtime asks: whether messages are being answered."""

from fastapi import APIRouter

from yizhan.identity.tables import accounts
from yizhan.web.request_context import Anyone

router = APIRouter(include_in_schema=False)


@router.get("/healthz")
async def health(site: Anyone) -> dict[str, str]:
    """Well if the database answers."""
    await site.host.main.store.read(accounts.get, "")
    return {"status": "ok"}
