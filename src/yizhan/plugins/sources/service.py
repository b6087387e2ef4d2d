"""The sources that the config names."""

import asyncio
import hashlib
import shutil
import tempfile
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from yizhan.config.settings import Settings
from yizhan.core.errors import describe
from yizhan.core.validation import mistakes_in, refusal_of
from yizhan.plugin import Context, Phrase, Problem
from yizhan.plugins.sources.config import Sources, SourceSettings, WrittenSource
from yizhan.plugins.sources.interface import SourceDocument, SourceType, Withheld
from yizhan.plugins.sources.permissions import Permissions
from yizhan.plugins.sources.sync import Sync, forget, synced_under

PREFIX = "source://"
TRIED_DOCUMENTS = 20
TRIAL_SECONDS = 45


def configured(context: Context) -> dict[str, WrittenSource]:
    return context.settings().section(Sources).of_space(context.name)


async def names(context: Context) -> list[str]:
    """With those that have left the config, and whose documents are still in."""
    return sorted({*configured(context), *(top.removeprefix(PREFIX) for top in await synced_under(context, PREFIX))})


def source_types(context: Context) -> dict[str, SourceType]:
    from yizhan.plugins.sources.types import BUILT_IN

    return {each.name: each for each in (*BUILT_IN, *context.hooks.provided(SourceType))}


def checked(context: Context, written: WrittenSource) -> tuple[SourceType, SourceSettings]:
    types = source_types(context)
    if (kind := types.get(written.type)) is None:
        raise Problem(
            "There is no type of source {type!r}.",
            next_step="Use one of: {types}.",
            type=written.type,
            types=", ".join(types),
        )
    try:
        return kind, kind.settings.model_validate(written.model_dump(exclude_none=True), context=context.settings())
    except ValidationError as invalid:
        mistakes = mistakes_in(invalid.errors())
        own = [name for name in kind.settings.model_fields if name not in SourceSettings.model_fields]
        raise refusal_of(
            mistakes,
            within=["keys"],
            next_step=Phrase("The keys of {name} are: {own}.", name=kind.name, own=", ".join(own)),
        ) from None


async def sync(context: Context, name: str) -> float | None:
    """Returns the seconds until its next sync, or None for one that has left the config."""
    written, cache = configured(context).get(name), context.folder / "sources" / name
    if written is None:
        await forget(context, PREFIX + name)
        await asyncio.to_thread(shutil.rmtree, cache, ignore_errors=True)
        return None
    origin = hashlib.sha256(repr((written.type, sorted((written.model_extra or {}).items()))).encode()).hexdigest()
    job = Sync(context, PREFIX + name, written.audience, written.groups, origin)
    return max(await job.run(_listing(context, written, cache)), written.sync_minutes * 60)


async def try_out(context: Context, written: WrittenSource, settings: Settings) -> str:
    """Lists the first few documents and reads one. Nothing is stored."""
    permissions = Permissions.of(written.audience, written.groups, settings)
    if permissions.problem:
        raise Problem(permissions.problem)
    found: dict[str, str] = {}
    whole = False
    cache = Path(await asyncio.to_thread(tempfile.mkdtemp))
    try:
        with suppress(TimeoutError):
            async with asyncio.timeout(TRIAL_SECONDS), aclosing(_listing(context, written, cache)) as listing:
                whole = await _sample(listing, permissions, found)
    except Exception as error:  # noqa: BLE001 (as in a sync)
        raise Problem(context.secrets.scrub(describe(error))) from None
    finally:
        await asyncio.to_thread(partial(shutil.rmtree, cache, ignore_errors=True))
    if not found:
        what = (
            Phrase("The source lists no documents.")
            if whole
            else Phrase("The source gave nothing in {trial_seconds} seconds.", trial_seconds=TRIAL_SECONDS)
        )
        raise Problem(what, next_step="Check the address, and what this account may see.")
    withheld = [why for why in found.values() if why]
    count = f"{len(found)}{'' if whole else '+'}"
    if withheld:
        summary = Phrase("documents: {count}; withheld: {withheld}. {reason:phrase}", count=count, reason=withheld[0])
        return summary.filled(withheld=len(withheld)).en
    return Phrase("documents: {count}", count=count).en


async def _sample(listing: AsyncGenerator[SourceDocument], permissions: Permissions, found: dict[str, str]) -> bool:
    """Notes why each is withheld, if it is. True if there are no more."""
    async for document in listing:
        why = document.withheld or permissions.why_withheld(document.restrictions)
        if not why and all(found.values()):
            try:
                await document.read()
            except Withheld as refusal:
                why = str(refusal)
        found[document.id] = why
        if len(found) == TRIED_DOCUMENTS:
            return False
    return True


async def _listing(context: Context, written: WrittenSource, cache: Path) -> AsyncGenerator[SourceDocument]:
    kind, settings = checked(context, written)
    context.secrets.add(settings.password)
    await asyncio.to_thread(cache.mkdir, mode=0o700, parents=True, exist_ok=True)
    async with aclosing(kind.documents(settings, context, cache)) as documents:
        async for document in documents:
            yield document
