"""The knowledge base as commands, routes and other plugins use it."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.store import Store
from yizhan.documents.limits import ReadLimits
from yizhan.documents.outline import OnPage
from yizhan.documents.passage import Document, Failure
from yizhan.documents.reader import DocumentReader
from yizhan.plugin import Context, Db, Job, Phrase, Problem
from yizhan.plugins.knowledge import jobs, passage_writer, quarantine
from yizhan.plugins.knowledge.audiences import Audiences, set_audiences
from yizhan.plugins.knowledge.config import KnowledgeSettings
from yizhan.plugins.knowledge.folder_sync import FolderSync
from yizhan.plugins.knowledge.importing import Importer, is_url
from yizhan.plugins.knowledge.jobs import WatchFolder
from yizhan.plugins.knowledge.progress import OnProgress, Progress, reporting
from yizhan.plugins.knowledge.quarantine import CopyCheck
from yizhan.plugins.knowledge.reports import ImportReport, RestrictedCopy
from yizhan.plugins.knowledge.scanning import source_of
from yizhan.plugins.knowledge.tables import documents, members
from yizhan.plugins.knowledge.tables.documents import DocumentRow, SourceRoot, levels
from yizhan.plugins.knowledge.tables.readings import Reading
from yizhan.plugins.knowledge.zip_members import ZipMembers
from yizhan.search.index import Index

IfExists = Literal["refuse", "replace", "keep_both"]


def audience_names(audience: Audience) -> list[str]:
    return sorted(label.removeprefix("group:") for label in audience)


class Library:
    """Wherever `audience` may be None, that keeps what applies already: the source's own, its folder's, or everyone."""

    def __init__(
        self,
        store: Store,
        index: Index,
        reader: DocumentReader,
        settings: CurrentSettings,
        clock: Clock,
    ) -> None:
        self._store = store
        self._index = index
        self._reader = reader
        self._settings = settings
        self._clock = clock
        self._importer = Importer(store, index, clock)
        self._audiences = Audiences(store, index)
        self._folders = FolderSync(store, index, reader, settings, clock)
        self._members = ZipMembers(store, index, clock)

    async def add(
        self,
        given: str,
        audience: Audience | None = None,
        *,
        restrict: Mapping[str, Audience] | None = None,
        watch: bool = False,
        progress: OnProgress | None = None,
    ) -> ImportReport:
        """A file, folder, zip or URL. Files that have not changed are not read again, so an import resumes.

        `restrict` gives audiences to paths inside a folder, before anything is read.
        """
        if is_url(given) and watch:
            raise Problem("Only files and folders can be watched.", next_step="Add the address again to renew it.")
        source = await self.source(given)
        audiences = {await self.source_inside(given, part): readers for part, readers in (restrict or {}).items()}
        audiences |= {} if audience is None else {source: audience}
        newly_restricted = await self._store.write(set_audiences, audiences)
        report = ImportReport(quarantined=await self._audiences.apply(source))
        if is_url(given):
            await self._add_url(given, report, progress)
        else:
            path = await asyncio.to_thread(_resolved, given)
            await self._folders.sync(path, report, progress, retry=True)
            if watch and await asyncio.to_thread(path.exists):
                await self._store.write(jobs.start, source, self._clock.now(), self._folders.next_scan())
        report.quarantined += await self._audiences.quarantine_copies_of(newly_restricted)
        return report

    async def put(
        self,
        source: str,
        name: str,
        data: bytes | str,
        audience: Audience | None = None,
        *,
        if_exists: IfExists = "replace",
    ) -> ImportReport:
        """A document that is not a file here, under a `source` such as `upload:leave.docx`.

        `name` is what answers cite, and its extension gives the format. A good copy is replaced only by another.
        """
        if if_exists == "keep_both":
            # With no audience of its own, the second must not be more public than the first.
            audience = audience or await self._store.read(documents.audience_for, source)
            first, (source, name) = source, await self._store.read(_unused, source, name)
            await self._store.write(members.copy_decisions, first, source)
        async with reporting(self._store, self._clock, Progress(Reading(source, name)), None) as on_page:
            results = await self._read(name, data, on_page)
            before = await self._store.read(documents.audience_for, source)
            report, check = ImportReport(), await CopyCheck.load(self._store)
            await self._importer.write(
                source, name, "", results, report, check, audience, may_replace=if_exists == "replace"
            )
        report.quarantined += await self._audiences.apply(source)
        if audience not in (None, before, EVERYONE):
            report.quarantined += await self._audiences.quarantine_copies_of([source])
        return report

    async def put_next(
        self, source: str, title: str, data: bytes | str, check: CopyCheck, *, suffix: str, link: str
    ) -> ImportReport:
        """One of many, which share a `check` and end with `quarantine_copies`. `suffix` gives the format."""
        name, report = title + suffix, ImportReport()
        async with reporting(self._store, self._clock, Progress(Reading(source, title)), None) as on_page:
            results = await self._read(name, data, on_page)
            results = [replace(each, name=title + each.name.removeprefix(name)) for each in results]
            await self._importer.write(source, title, "", results, report, check, link=link)
        return report

    async def quarantine_copies(self, originals: Collection[str], among: Collection[str] | None) -> None:
        """For copies that were read before their restricted originals. None is every document."""
        await self._audiences.quarantine(await quarantine.copies_of(self._store, originals, among=among))

    async def drop(self, source: str) -> None:
        """Exactly this document."""
        await self._importer.drop(source)

    async def replace_member(self, given: str, file_name: str, data: bytes) -> ImportReport:
        """One file of a zip, which keeps its name and readers. `file_name` gives the format."""
        source = await self.find(given)
        title = await self._members.title_of(source)
        results = await self._read(file_name, data)
        results = [replace(each, name=title + each.name.removeprefix(file_name)) for each in results]
        if not any(isinstance(each, Document) and each.passages for each in results):
            return ImportReport(failures=[each for each in results if isinstance(each, Failure)])
        await self._members.separate(source, "replaced")
        report = ImportReport()
        await self._importer.write(source, title, "", results, report, await CopyCheck.load(self._store))
        report.quarantined += await self._audiences.apply(source)
        return report

    async def remove(self, given: str) -> int:
        """A document, or a folder with all in it, which is then no longer watched. Returns how many documents went."""
        source = await self.find(given)
        if await self._is_member(source):
            await self._members.separate(source, "removed")
            await self._importer.drop(source)
            return 1
        for place in await self.places():
            if place.watched and place.source != source and place.source in levels(source):
                remedy = Phrase("Move it out of that folder, or remove the whole folder.")
                raise Problem(
                    Phrase(
                        "{source} would come back, because {folder} is watched.", source=source, folder=place.source
                    ),
                    next_step=remedy,
                )
        await self._store.write(jobs.stop_within, source)
        held = await self.documents(source)
        for document in held:
            await self._importer.drop(document.source)
        return len(held)

    async def set_audience(self, given: str, audience: Audience) -> list[RestrictedCopy]:
        """Needs no file. Documents with a nearer audience keep it. Returns the copies that this has quarantined.

        Naming one document is a decision on it, and ends its quarantine.
        """
        source = await self.find(given)
        if await self._is_member(source):
            await self._members.restrict(source, audience)
        is_document = any(each.source == source for each in await self.documents(source))

        def decide(db: Db) -> None:
            documents.set_root(db, source, audience=audience)
            if is_document:
                quarantine.release(db, source)

        await self._store.write(decide)
        if is_document:
            await passage_writer.relabel(self._store, self._index, source)
        copies = await self._audiences.apply(source)
        return copies + await self._audiences.quarantine_copies_of([source] if audience != EVERYONE else [])

    async def release(self, given: str) -> list[str]:
        """Gives the quarantined documents at and below a source their own readers. Returns them."""
        released = await self._store.write(quarantine.release, await self.find(given))
        for source in released:
            await passage_writer.relabel(self._store, self._index, source)
        return released

    async def apply_audiences(self, top: str) -> list[RestrictedCopy]:
        return await self._audiences.apply(top)

    async def rescan(self, job: Job[WatchFolder]) -> None:
        await self._folders.rescan(job)

    async def reread_outdated(self) -> None:
        await self._folders.reread_outdated()

    async def documents(self, source: str = "") -> list[DocumentRow]:
        return await self._store.read(documents.within, source)

    async def quarantined(self) -> dict[str, str]:
        """For each document that waits for a decision, the restricted source that it repeats."""
        return await self._store.read(documents.quarantined)

    async def is_new(self, given: str) -> bool:
        """Whether nobody has said who may read it, and nothing of it is in yet."""
        source = await self.source(given)
        rules = await self._store.read(documents.audience_rules_over, source)
        return not rules.given and not await self.documents(source)

    async def places(self) -> list[SourceRoot]:
        return await self._store.read(documents.roots_within)

    async def find(self, given: str) -> str:
        """The source meant by a source, a path, or the end of just one document's source."""
        held = await self.documents()
        known = {level for document in held for level in levels(document.source)}
        known |= {place.source for place in await self.places() if place.watched}
        if given.strip():
            for source in (given, await self.source(given)):
                if source in known or await self._is_member(source):
                    return source
        named = [each.source for each in held if given == each.title or each.source.endswith(f"/{given}")]
        if not named:
            above = levels(given)
            inside = [each.source + given.removeprefix(each.title) for each in held if each.title in above]
            named = [source for source in inside if await self._is_member(source)]
        if len(named) > 1:
            raise Problem(
                "Several documents are called {given!r}.",
                next_step="Name one of: {named}.",
                given=given,
                named=", ".join(named),
            )
        if not named:
            raise Problem(
                "{given!r} is not in the knowledge base.", next_step="`yizhan kb list` shows what is.", given=given
            )
        return named[0]

    async def source(self, given: str) -> str:
        """The name under which `add` keeps a path or URL."""
        return _url_source(given) if is_url(given) else source_of(await asyncio.to_thread(_resolved, given))

    async def source_inside(self, folder: str, part: str) -> str:
        """A mistyped name is refused, as it would leave the real subfolder open."""
        top = await self.source(folder)
        path = await asyncio.to_thread(_resolved, str(Path(folder, part)))
        if (
            is_url(folder)
            or top not in levels(source_of(path))[1:]
            or not await asyncio.to_thread(os.path.exists, path)
        ):
            raise Problem(
                "There is no {part!r} inside {top}.",
                next_step="Name a subfolder or a file of that folder.",
                part=part,
                top=top,
            )
        return source_of(path)

    async def _is_member(self, source: str) -> bool:
        return await self._store.read(members.container_of, source) is not None

    async def _read(self, name: str, data: bytes | str, on_page: OnPage | None = None) -> list[Document | Failure]:
        return await self._reader.read(name, data.encode(errors="replace") if isinstance(data, str) else data, on_page)

    async def _add_url(self, url: str, report: ImportReport, progress: OnProgress | None) -> None:
        from yizhan.documents.fetch import fetch

        source = _url_source(url)
        title = unquote(source.partition("?")[0])  # a query may hold a token
        try:
            allowed = self._settings().section(KnowledgeSettings).allow_private
            page = await fetch(url, allow_private=allowed, max_bytes=ReadLimits().max_bytes)
        except Problem as problem:
            results: list[Document | Failure] = [Failure(title, str(problem))]
        else:
            async with reporting(self._store, self._clock, Progress(Reading(source, title)), progress) as on_page:
                results = await self._reader.read(page.name, page.data, on_page)
            results = [replace(each, name=title + each.name.removeprefix(page.name)) for each in results]
        await self._importer.write(source, title, "", results, report, await CopyCheck.load(self._store))


@asynccontextmanager
async def open_library(context: Context) -> AsyncIterator[Library]:
    async with DocumentReader() as reader:
        yield Library(context.store, context.index, reader, context.settings, context.clock)


def _unused(db: Db, source: str, name: str) -> tuple[str, str]:
    """The source and the name, numbered if they are taken."""
    path, prefix = PurePosixPath(name), source.removesuffix(name)
    names = (name if number == 1 else str(path.with_stem(f"{path.stem} ({number})")) for number in count(1))
    return next((prefix + each, each) for each in names if not documents.within(db, prefix + each))


def _resolved(given: str) -> Path:
    if not given.strip():
        raise Problem("The path is empty.", next_step="Name a file, a folder or a web address.")
    return Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's own raise on odd names and loops)


def _url_source(url: str) -> str:
    """Less any password and fragment."""
    scheme, _, rest = url.strip().partition("#")[0].partition("://")
    host, path = re.split(r"(?=[/?])|$", rest, maxsplit=1)
    return f"{scheme.lower()}://{host.rpartition('@')[2].lower()}{path}".rstrip("/")
