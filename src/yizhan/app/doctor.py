"""Checks a home, part by part, and says what to do next."""

import asyncio
import shutil
from collections.abc import AsyncIterator, Awaitable
from datetime import UTC, datetime

from yizhan.app.backup_files import backups_folder, backups_in, time_of
from yizhan.app.runtime import Runtime
from yizhan.config.channels import ChannelSettings
from yizhan.config.home import MAIN_SPACE
from yizhan.core.errors import Problem, describe
from yizhan.core.finding import Finding
from yizhan.db.database import check_integrity
from yizhan.db.probe import check_writable
from yizhan.db.store import Store
from yizhan.identity.tables import chats
from yizhan.jobs.roles import is_taken
from yizhan.jobs.tables import jobs
from yizhan.pipeline.tables import traces
from yizhan.privacy.known_people import unmatched

CHECK_SECONDS = 30
WRITE_SECONDS = 10
CLOCK_SLACK = 300
LOW_DISK = 200 << 20


async def run_checks(runtime: Runtime) -> AsyncIterator[Finding]:
    """The config has loaded, or there would be no runtime."""
    settings, home = runtime.settings(), runtime.home
    if home.config_file.exists():
        yield Finding("config", "ok", str(home.config_file))
    else:
        yield Finding("config", "note", f"There is no {home.config_file}, so defaults apply. `yizhan init` writes one.")
    running = await asyncio.to_thread(is_taken, home, "gateway")
    yield Finding(
        "server", *(("ok", "running") if running else ("note", "Not running here. Start it with `yizhan run`."))
    )
    if (free := shutil.disk_usage(home.path).free) < LOW_DISK:
        yield Finding("disk", "failed", f"Only {free >> 20} MiB are free. Make room before messages cannot be stored.")
    yield await asyncio.to_thread(_backups, runtime)
    for name in settings.spaces:
        async for finding in _space(runtime, name):
            yield finding
    if nobody := await _unmatched(runtime):
        what = f"These in the config match no account, and nobody who has written: {', '.join(nobody)}."
        yield Finding("identities", "note", f"{what} Check their spelling and letter case.")
    if not settings.models:
        yield Finding("models", "note", "None, so answers are quoted from documents. Add one under `models`.")
    if not settings.channels:
        yield Finding("channels", "note", "None besides the web and the terminal. Add one under `channels`.")
    checks = [
        *(_model(runtime, model.name) for model in settings.models),
        *(_channel(runtime, channel, running=running) for channel in settings.channels if channel.enabled),
    ]
    for finding in await asyncio.gather(*checks):
        yield finding


def _backups(runtime: Runtime) -> Finding:
    hours, folder = runtime.settings().backup.every_hours, backups_folder(runtime.home, runtime.settings())
    kept, off = backups_in(folder), "Scheduled backups are off: `backup.every_hours` is null."
    if not kept:
        schedule = f"A running server makes one every {hours:g} hours." if hours else off
        return Finding("backup", "note", f"None yet in {folder}. {schedule} `yizhan backup` makes one now.")
    made, size = time_of(kept[-1]), sum(file.stat().st_size for file in kept)
    age = (runtime.clock.now() - made) / 3600
    text = (
        f"The last was made {age:.0f} hours ago, at {datetime.fromtimestamp(made, UTC):%Y-%m-%d %H:%M} UTC. "
        f"{len(kept)} in {folder}, {size / 1e6:.2f} MB in all."
    )
    if not hours:
        return Finding("backup", "note", f"{text} {off}")
    if age > 1.5 * hours:
        return Finding("backup", "note", f"{text} The next is overdue: see `yizhan dead list`, or run `yizhan backup`.")
    return Finding("backup", "ok", text)


async def _space(runtime: Runtime, name: str) -> AsyncIterator[Finding]:
    async def database() -> str:
        store = (await runtime.space(name)).store
        await store.read(check_integrity)
        await check_writable(store, WRITE_SECONDS)
        return f"{store.database.engine.dialect.name}, sound"

    opened = await _attempt(f"database {name}", database(), seconds=None)
    yield opened
    if opened.state == "ok":
        store = (await runtime.space(name)).store
        if dead := (await store.read(jobs.counts)).get("failed"):
            yield Finding(f"jobs {name}", "note", f"Dead letters: {dead}. See `yizhan dead list --space {name}`.")
        for trace in await store.read(traces.latest, 1):
            if (ahead := trace.at - runtime.clock.now()) > CLOCK_SLACK:
                what = f"The latest turn is dated {ahead / 3600:.1f} hours from now, so the clock has gone back."
                yield Finding(f"clock {name}", "note", f"{what} Check the date, and this machine's time service.")
        for problem in (await (await runtime.space(name)).index.status()).problems:
            yield Finding(f"search {name}", "note", problem)
        for listed in runtime.settings().people.chats:
            if groups := ", ".join(sorted((await store.read(chats.get, listed)).unconfirmed)):
                what = f"Not all of its members could be confirmed to be in {groups}, so they are answered privately."
                yield Finding(f"chat {listed}", "note", f"{what} The log says why.")
        for check in (await runtime.space(name)).hooks.checks:
            async for finding in check():
                yield finding


async def _unmatched(runtime: Runtime) -> list[str]:
    async def store_of(space: str) -> Store:
        return (await runtime.space(space)).store

    settings = runtime.settings()
    try:
        listed = [each for find in (await runtime.space(MAIN_SPACE)).hooks.listed_identities for each in find()]
        return await unmatched([*settings.people.identities, *listed], settings, store_of)
    except Problem:
        return []  # The database's own check has reported it.


async def _model(runtime: Runtime, name: str) -> Finding:
    """The model's own `timeout` applies, since a local one may first have to be loaded."""
    try:
        result = await runtime.pool.check(name)
    except Exception as error:  # noqa: BLE001 (one failed check must not hide the others)
        return Finding(f"model {name}", "failed", describe(error))
    return Finding(f"model {name}", "ok" if result.calls_tools else "note", result.text)


async def _channel(runtime: Runtime, settings: ChannelSettings, *, running: bool) -> Finding:
    async def check() -> str:
        plugin = runtime.plugins.get(settings.type)
        if plugin and plugin.built_in and settings.type not in (await runtime.space(MAIN_SPACE)).running:
            raise Problem(
                "The plugin {type} is not running.", next_step="See `yizhan plugin list`.", type=settings.type
            )
        who = await runtime.channels.check(settings)
        health = await runtime.channels.health(settings) if running else None
        if health and health.error:
            raise Problem("The credentials work ({who}), but the link is down: {error}", who=who, error=health.error)
        return f"{who}; connected" if health else who

    found = await _attempt(f"channel {settings.id}", check())
    has_owner = any(owner.startswith(f"{settings.id}:") for owner in runtime.settings().people.owners)
    if found.state == "ok" and not settings.allow and not has_owner:
        return Finding(found.subject, "note", f"{found.text}. It lets nobody in: set its `allow`, or people.owners.")
    return found


async def _attempt(subject: str, check: Awaitable[str], seconds: float | None = CHECK_SECONDS) -> Finding:
    try:
        async with asyncio.timeout(seconds):
            return Finding(subject, "ok", await check)
    except TimeoutError:
        return Finding(
            subject, "failed", f"No answer in {seconds} seconds. Check the address, the network and any proxy."
        )
    except Exception as error:  # noqa: BLE001 (one failed check must not hide the others)
        return Finding(subject, "failed", describe(error))
