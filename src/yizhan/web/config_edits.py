"""Changes to config.yaml that more than one page makes."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any

from fastapi import HTTPException

from yizhan.config.editing import edit_config
from yizhan.core.errors import Problem
from yizhan.core.json import Json
from yizhan.web.request_context import RequestContext

SEEN = "The values that the form was opened with. Changes made since are then kept, and a clash is refused."


async def edit(ctx: RequestContext, change: Callable[[Any], object]) -> None:
    """Returns once the change is in force."""
    await asyncio.to_thread(edit_config, ctx.space.settings, change)
    await ctx.host.reload_config()


def changed_fields(new: Json, seen: Json | None, stored: Json) -> Json:
    """What a form changed from the values that it was opened with. Refuses to overwrite a change made since."""
    changes = {name: value for name, value in new.items() if value not in ((seen or stored)[name], stored[name])}
    if clashes := [name for name in changes if seen and seen[name] != stored[name]]:
        what = f"Someone has changed {', '.join(clashes)} since you opened this form"
        raise HTTPException(409, f"{what}, so nothing was saved. Reload the page to see the new value.")
    return changes


def check_literal(texts: Iterable[str]) -> None:
    if any("${" in text for text in texts):
        raise Problem("config.yaml would read `${` as an environment variable.", next_step="Put a space after the $.")
