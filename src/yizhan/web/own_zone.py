"""An account's time zone: the one that its holder chose, or else their browser's."""

import asyncio
from typing import Literal

from yizhan.config.zones import is_zone
from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.identity.tables import people
from yizhan.web.request_context import RequestContext


async def set_zone(ctx: RequestContext, which: Literal["timezone", "browser_zone"], zone: str | None) -> None:
    if zone is not None and not await asyncio.to_thread(is_zone, zone):
        raise Problem(
            "There is no time zone {zone!r}.", next_step="Use a name such as Europe/Berlin.", field="zone", zone=zone
        )

    def save(db: Db) -> None:
        before = ctx.person(db)
        # A choice holds in every linked account, as it does when it is made in a chat.
        people.set_detail(db, before.identities if which == "timezone" else [before.identity], which, zone)
        for hook in ctx.host.main.hooks.on_new_zone:
            hook(db, before, ctx.person(db))

    await ctx.host.main.store.write(save)
