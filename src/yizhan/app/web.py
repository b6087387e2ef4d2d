"""The role `web`: hands the web server what it needs of this process."""

import asyncio
import logging
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from functools import partial
from typing import TYPE_CHECKING

from yizhan.app.runtime import Runtime
from yizhan.app.setup_version import setup_version
from yizhan.config.live import LOOK_EVERY, LiveConfig
from yizhan.config.loading import read_text
from yizhan.config.settings import WEB_CHANNEL
from yizhan.db.connection import Db
from yizhan.db.tables import key_value
from yizhan.identity.tables import accounts
from yizhan.plugin_system.storage import schemas_of
from yizhan.web import access
from yizhan.web.channel import WebChannel
from yizhan.web.host import Host
from yizhan.web.listener import address_of, bind, serving
from yizhan.web.recent_log import keeping_log
from yizhan.web.trials import Simulation

if TYPE_CHECKING:
    from yizhan.core.rehearsal import Rehearser

ADDRESS_NOTE = (WEB_CHANNEL, "address")
"""Where the server last listened, for links that another process makes."""

log = logging.getLogger(__name__)


@asynccontextmanager
async def serve_web(runtime: Runtime) -> AsyncIterator[Host]:
    settings, main = runtime.settings().web, await runtime.space()
    with keeping_log(main.secrets), bind(settings) as listener:
        host = Host(
            main=main,
            space=runtime.space,
            pool=runtime.pool,
            channels=runtime.channels,
            chat=WebChannel(),
            reload_config=partial(_reload_config, runtime),
            simulate=partial(_simulate, runtime),
            setup_version=partial(_setup_version, runtime),
            plugins=runtime.plugins,
            rehearser=partial(_rehearser, runtime),
            address=address_of(settings.host, listener.getsockname()[1]),
        )
        runtime.channels.attach(WEB_CHANNEL, host.chat)
        code = await main.store.write(_note_address_and_issue_link, host.address, runtime.clock.now())
        log.info("The web server is at %s", host.address)
        if code:
            # Not through the log, which holds no secrets.
            print(f"\nSign in with this link, which works once:\n{access.link_to(host.url, code)}\n", file=sys.stderr)
        async with aclosing(host.simulators), aclosing(host.rehearsals), serving(listener, host):
            yield host


def _note_address_and_issue_link(db: Db, address: str, now: float) -> str | None:
    """Returns a link's code while no owner has a password."""
    key_value.put(db, *ADDRESS_NOTE, address)
    if any(owner.password for owner in accounts.owners(db)):
        return None
    return access.issue(db, access.first_owner(db, now), "link", now)


async def _reload_config(runtime: Runtime) -> None:
    """The server's watcher gets the first chance, because only a change that it finds starts and stops channels."""
    live = runtime.settings
    edited = await asyncio.to_thread(lambda: live.parse(read_text(live.path)))
    for _ in range(30):
        if live() == edited:
            return
        await asyncio.sleep(LOOK_EVERY / 10)
    await asyncio.to_thread(live.reload)


@asynccontextmanager
async def _simulate(runtime: Runtime, space: str, start: float, other: LiveConfig | None) -> AsyncIterator[Simulation]:
    from yizhan.app.simulation import simulate

    async with simulate(await runtime.space(space), start, settings=other) as simulation:
        yield simulation


async def _setup_version(runtime: Runtime, name: str) -> object:
    space = await runtime.space(name)
    schemas = [each for each in schemas_of(runtime.plugins) if each.plugin in space.running]
    return space.settings(), await space.store.read(setup_version, schemas)


async def _rehearser(runtime: Runtime, space: str) -> "Rehearser":
    from yizhan.app.rehearsal.replay import Rehearsals

    return Rehearsals(await runtime.space(space))
