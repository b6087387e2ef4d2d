"""Reads a directory whole, and only then changes anything."""

import asyncio
import logging
from dataclasses import replace

from yizhan.channels.context import Network
from yizhan.config.settings import Settings
from yizhan.core.errors import describe
from yizhan.pipeline.owners import notify_owners
from yizhan.plugin import Context, Db, Phrase, Problem, escape
from yizhan.plugins.directory import applying, tables
from yizhan.plugins.directory.config import DirectorySettings, Kind, LdapSettings
from yizhan.plugins.directory.listing import Listing
from yizhan.plugins.directory.tables import SyncState

FAILED = Phrase("The {kind} directory could not be synced, so groups and leavers stay as they were. {why}")

log = logging.getLogger(__name__)


async def read(kind: Kind, settings: Settings, network: Network) -> tuple[Listing, dict[str, set[str]]]:
    """With each member's groups."""
    source = settings.section(DirectorySettings).configured.get(kind)
    if source is None:
        raise Problem("There is no {kind} directory.", next_step="Add directory.{kind} to config.yaml.", kind=kind)
    if isinstance(source, LdapSettings):
        listing = await asyncio.to_thread(_read_ldap, source)
    else:
        from yizhan.plugins.directory.platforms import READERS

        try:
            listing = await READERS[kind](settings.channel(source.channel), network)
        except (KeyError, TypeError) as error:
            next_step = Phrase("Give the app permission to read people and departments.")
            raise Problem(
                Phrase("The platform's answer lacks {reason:phrase}.", reason=error), next_step=next_step
            ) from None
    if not listing.members:
        raise Problem("The directory lists nobody.", next_step="Check what these credentials may see, and any filter.")
    return listing, await asyncio.to_thread(listing.groups_by_member, source.groups)


def summary(listing: Listing, groups: dict[str, set[str]]) -> str:
    names = sorted(set().union(*groups.values()))
    sizes = "; ".join(f"{name}: {sum(name in each for each in groups.values())}" for name in names)
    found = Phrase("people: {count}; {sizes}" if sizes else "people: {count}")
    return found.filled(count=len(listing.members), sizes=sizes).en


async def sync(context: Context, *, confirmed: Kind | None = None) -> dict[Kind, SyncState]:
    kinds = list(context.settings().section(DirectorySettings).configured)
    await context.store.write(applying.forget_others, kinds)
    return {kind: await _sync_one(context, kind, confirmed=kind == confirmed) for kind in kinds}


async def _sync_one(context: Context, kind: Kind, *, confirmed: bool) -> SyncState:
    settings, began = context.settings(), context.clock.now()

    def apply(db: Db) -> SyncState:
        # Another process may have applied a later reading meanwhile.
        if began < ((latest := tables.state(db, kind)).synced_at or 0) <= context.clock.now():
            return latest
        applying.apply_listing(db, kind, listing.members, groups, confirmed=confirmed)
        tables.set_state(db, kind, state := SyncState(began, len(listing.members)))
        return state

    def record(db: Db, problem: Problem) -> SyncState:
        why, before = context.secrets.scrub(describe(problem)), tables.state(db, kind)
        state = replace(before, problem=why, needs_confirming=isinstance(problem, applying.NeedsConfirming))
        tables.set_state(db, kind, state)
        log.warning("%s", FAILED.say("en", kind=kind, why=why))
        cause = f"directory:{kind}:{before.synced_at}:{state.needs_confirming}"
        notify_owners(
            db,
            settings,
            lambda language: FAILED.say(language, kind=kind, why=escape(Phrase(why).say(language))),
            began,
            cause=cause,
        )
        return state

    try:
        listing, groups = await read(kind, settings, context)
        return await context.store.write(apply)
    except Problem as problem:
        return await context.store.write(record, problem)


def _read_ldap(settings: LdapSettings) -> Listing:
    from yizhan.plugins.directory.ldap import read_ldap

    return read_ldap(settings)
