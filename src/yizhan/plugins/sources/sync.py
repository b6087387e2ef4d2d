"""Keeps the knowledge base true to one source. Each document is settled by itself, so a sync can resume."""

import logging
import re
from collections.abc import AsyncGenerator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from yizhan.core.audiences import covers, narrower
from yizhan.core.channel import SendLater
from yizhan.core.clock import DAY
from yizhan.core.errors import describe
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.pipeline.owners import notify_owners
from yizhan.plugin import Context, Db, Phrase, Problem, escape
from yizhan.plugins.knowledge.api import CopyCheck, DocumentRow, Library, documents, open_library
from yizhan.plugins.sources import tables
from yizhan.plugins.sources.interface import Restriction, SourceDocument, Withheld
from yizhan.plugins.sources.permissions import Permissions
from yizhan.plugins.sources.tables import SyncedDocument

STALE = Phrase(
    "{source} has not been synced for over a day, so its documents and their readers may be out of date. {why}"
)
_ONLY_A_TITLE = re.compile(r"\s*(?:# [^\n]*\s*)?")

log = logging.getLogger(__name__)


@frozen
class Sync:
    context: Context
    top: str
    audience: Sequence[str]
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    origin: str = ""

    async def apply_config(self) -> None:
        """Needs nothing of the source, so it holds during an outage too."""
        async with open_library(self.context) as library:
            await (await self._begin(library)).apply_config()

    async def run(self, listing: AsyncGenerator[SourceDocument]) -> float:
        """A failure goes into the source's state. Returns the seconds that a rate limit asks us to stay away."""
        context, wait = self.context, 0.0
        async with open_library(context) as library, aclosing(listing):
            run = await self._begin(library)
            await run.apply_config()
            await context.store.write(tables.change_state, self.top, syncing=True)
            try:
                await run.follow(listing)
            except Exception as error:  # noqa: BLE001 (a source is other people's drivers and other packages' code)
                wait = (error.after or 0) if isinstance(error, SendLater) else 0
                await context.store.write(self._failed, context.secrets.scrub(describe(error)))
            else:
                done = {"syncing": False, "synced_at": context.clock.now(), "problem": run.permissions.problem}
                await context.store.write(tables.change_state, self.top, **done)
        return wait

    async def _begin(self, library: Library) -> "_Run":
        context = self.context
        permissions = Permissions.of(self.audience, self.groups, context.settings())
        before = await context.store.read(tables.state, self.top)
        moved = before.origin not in ("", self.origin)
        if moved and not covers(frozenset(before.audience or ()), permissions.audience):
            # The new audience was chosen for the new place, and must not get the old one's documents.
            await forget(context, self.top)

        def note(db: Db) -> None:
            if moved:
                tables.read_again(db, self.top, only_failed=False)
            if tables.state(db, self.top).audience != sorted(permissions.audience):
                documents.set_root(db, self.top, audience=permissions.audience)
            tables.change_state(db, self.top, origin=self.origin, audience=sorted(permissions.audience))

        await context.store.write(note)
        known = await context.store.read(tables.documents_of, self.top)
        # A member of a zip is in no listing, and comes and goes with its zip.
        packed = {place.source for place in await context.store.read(documents.roots_within, self.top) if place.member}
        held = {each.source: each for each in await library.documents(self.top) if each.source not in packed}
        # A sync that was killed never compared what it had written with the restricted documents.
        return _Run(context, library, self.top, permissions, known, held, set(held if before.syncing else ()))

    def _failed(self, db: Db, why: str) -> None:
        log.warning("%s was not synced, and its documents were kept: %s", self.top, why)
        tables.change_state(db, self.top, syncing=False, problem=why)
        now, last = self.context.clock.now(), tables.state(db, self.top).synced_at
        if last and now - last > DAY:
            cause = f"stale:{self.top}:{last}"

            def notice(language: str) -> str:
                return STALE.say(language, source=escape(self.top), why=escape(Phrase(why).say(language)))

            notify_owners(db, self.context.settings(), notice, now, cause=cause)


@dataclass
class _Run:
    context: Context
    library: Library
    top: str
    permissions: Permissions
    known: dict[str, SyncedDocument]
    held: dict[str, DocumentRow]
    written: set[str] = field(default_factory=set)
    check: CopyCheck | None = None

    async def apply_config(self) -> None:
        """Only narrows. A page gains readers once its source has been asked again."""
        for row in list(self.known.values()):
            if row.restrictions and not row.withheld:
                await self._narrow(row)
        await self.library.apply_audiences(self.top)

    async def follow(self, listing: AsyncGenerator[SourceDocument]) -> None:
        first, seen = not self.held, set()
        try:
            async for document in listing:
                if (source := f"{self.top}/{document.id}") not in seen:
                    seen.add(source)
                    await self._settle(source, document)
        finally:
            if self.written:
                await self.library.quarantine_copies(self.written, None if first else self.written)
        for source in (self.known.keys() | self.held.keys()) - seen:
            await self._drop(source)
            await self._save(replace(self._row(source), audience=None))
            await self.context.store.write(tables.remove, source)

    async def _settle(self, source: str, document: SourceDocument) -> None:
        """Readers are taken away before the text is read, and added only once it is the present text."""
        before = self._row(source)
        restrictions = tuple(Restriction(list(each.groups), list(each.people)) for each in document.restrictions)
        row = replace(before, title=document.title, url=document.url, restrictions=restrictions, withheld="")
        current = self._is_current(before, document)
        row = row if current else replace(row, version="")
        if document.withheld:
            return await self._withhold(row, document.withheld)
        row = await self._narrow(row)
        if row.withheld:
            return None
        try:
            row = row if current else await self._read(row, document)
        except Withheld as why:
            return await self._withhold(row, str(why))
        except Problem as problem:
            # Only a rate limit ends the sync. One page that always fails must not keep the rest from being seen.
            if isinstance(problem, SendLater) and problem.after:
                raise
            row = replace(row, problem=self.context.secrets.scrub(str(problem)))
        has_old_text = row.problem and row.stored
        return await self._save(row if has_old_text else replace(row, audience=self.permissions.readers(restrictions)))

    def _is_current(self, row: SyncedDocument, document: SourceDocument) -> bool:
        held = self.held.get(row.source)
        intact = not (held.writer or (held.outdated and not row.problem)) if held else not row.stored
        same = (row.version, row.title, row.url) == (document.version, document.title, document.url)
        return bool(document.version) and same and intact

    async def _narrow(self, row: SyncedDocument) -> SyncedDocument:
        if why := self.permissions.why_withheld(row.restrictions):
            await self._withhold(row, why)
            return self.known[row.source]
        readers = self.permissions.readers(row.restrictions)
        if row.source in self.held and readers != row.audience:
            whole = self.permissions.audience
            readers = narrower(row.audience or whole, readers or whole)
        await self._save(row := replace(row, audience=readers))
        return row

    async def _read(self, row: SyncedDocument, document: SourceDocument) -> SyncedDocument:
        data, source = await document.read(), row.source
        if not data or (isinstance(data, str) and _ONLY_A_TITLE.fullmatch(data)):
            await self._drop(source)
            return replace(row, version=document.version, stored=False, problem="")
        self.check = self.check or await CopyCheck.load(self.context.store)
        link = document.url if document.url.startswith(("https://", "http://")) else ""
        report = await self.library.put_next(source, row.title, data, self.check, suffix=document.suffix, link=link)
        if report.added:
            self.written.add(source)
        stored = bool(report.added or report.unchanged or (source in self.held and self.held[source].passages))
        problem = " ".join(dict.fromkeys(each.problem for each in report.failures))
        return replace(row, version=document.version, stored=stored, problem=problem)

    async def _withhold(self, row: SyncedDocument, why: str) -> None:
        await self._drop(row.source)
        why = self.context.secrets.scrub(why)
        await self._save(replace(row, version="", audience=None, stored=False, withheld=why, problem=""))

    async def _drop(self, source: str) -> None:
        if self.held.pop(source, None):
            await self.library.drop(source)

    async def _save(self, row: SyncedDocument) -> None:
        before = self._row(row.source)
        if (row := replace(row, by_hand=before.by_hand)) == before:
            return
        self.known[row.source] = await self.context.store.write(_store, row, before.audience)
        if row.audience != before.audience and (row.source in self.held or row.source in self.written):
            await self.library.apply_audiences(row.source)
            self.check = None

    def _row(self, source: str) -> SyncedDocument:
        return self.known.get(source) or SyncedDocument(source, self.top)


def _store(db: Db, row: SyncedDocument, given_before: Audience | None) -> SyncedDocument:
    if row.audience != given_before:
        own = documents.audience_rules_over(db, row.source).given.get(row.source)
        if own != _both(row.by_hand, given_before):
            row = replace(row, by_hand=own)
        documents.set_root(db, row.source, audience=_both(row.by_hand, row.audience))
    tables.put(db, row)
    return row


def _both(first: Audience | None, second: Audience | None) -> Audience | None:
    return narrower(first, second) if first and second else first or second


async def synced_under(context: Context, prefix: str) -> list[str]:
    return [top for top in await context.store.read(tables.every_state) if top.startswith(prefix)]


async def forget(context: Context, top: str) -> None:
    """Takes a source's documents out."""

    def clear(db: Db) -> None:
        for row in tables.documents_of(db, top).values():
            _store(db, replace(row, audience=None), row.audience)
        tables.forget(db, top)

    async with open_library(context) as library:
        for document in await library.documents(top):
            await library.drop(document.source)
    await context.store.write(clear)
