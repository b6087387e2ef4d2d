"""The end of this process's log."""

from dataclasses import replace
from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Query

from yizhan.core.language import Phrase
from yizhan.plugin_system.manifest import Page as ConsolePage
from yizhan.web.paging import Cursor, Limit, Page, page_of
from yizhan.web.recent_log import LogLine, recent_lines
from yizhan.web.request_context import Owner

router = APIRouter(prefix="/api/logs", tags=["logs"])

PAGE = ConsolePage(
    "logs",
    title=Phrase("Logs"),
    role="owner",
    group="settings",
    order=70,
)


@router.get("")
async def list_log_lines(
    ctx: Owner,
    level: Annotated[int, Query(ge=0, le=50, description="The lowest level wanted.")] = 0,
    q: Annotated[str, Query(max_length=200, description="Text that a line must hold.")] = "",
    cursor: Cursor = None,
    limit: Limit = 50,
) -> Page[LogLine]:
    """Newest first, of the last 1,000 lines that the web server's process wrote."""
    earlier = (line for line in recent_lines() if cursor is None or line.id < cursor)
    # Again, for a secret that became known only after its line was written.
    clean = (replace(line, text=ctx.space.secrets.scrub(line.text)) for line in earlier if line.level >= level)
    found = islice((line for line in clean if q.casefold() in line.text.casefold()), limit + 1)
    return page_of(list(found), limit, lambda line: line.id)
