"""Adding to the knowledge base, keeping it true to its sources, and saying who may read what."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Literal
from urllib.parse import unquote

from yizhan.config.settings import CurrentSettings
from yizhan.core.audiences import covers, narrower
from yizhan.core.clock import Clock
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.store import Store
from yizhan.documents.limits import ReadLimits
from yizhan.documents.outline import OnPage
from yizhan.documents.passage import Document, Failure, Incomplete
from yizhan.documents.reader import READER_VERSION, DocumentReader
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Context, Db, Job, Phrase, Problem
from yizhan.plugins.knowledge import jobs, passage_writer, quarantine
from yizhan.plugins.knowledge.config import KnowledgeSettings
from yizhan.plugins.knowledge.jobs import WatchFolder
from yizhan.plugins.knowledge.progress import OnProgress, Progress, reporting
from yizhan.plugins.knowledge.quarantine import CopyCheck
from yizhan.plugins.knowledge.scanning import File, Scan, moved_restrictions, scan, source_of, unchanged_files
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.knowledge.tables.documents import DocumentRow, Quarantine, SourceRoot, levels
from yizhan.plugins.knowledge.tables.readings import Reading
from yizhan.search.index import Index

IfExists = Literal["refuse", "replace", "keep_both"]

_EARLIER_KEPT = Phrase("Its earlier version is still in use.").en
_UNMOUNTED = Phrase(
    "The folder is empty and is not the one that was added, so its documents were kept. Mount its drive, or "
    "drop them with `yizhan kb remove`."
).en

log = logging.getLogger(__name__)


class DocumentExists(Problem):
    """An upload would take the place of a different document."""


class _Overtaken(Exception):
    """A document was removed or replaced while its file was being read again."""


@dataclass(frozen=True)
class RestrictedCopy:
    """A document or folder that repeats a restricted one, and keeps to its readers until it is released."""

    source: str
    original: str


@dataclass
class ImportReport:
    added: int = 0
    """Files that are new or have changed."""
    unchanged: int = 0
    removed: int = 0
    failures: list[Failure] = field(default_factory=list)
    quarantined: list[RestrictedCopy] = field(default_factory=list)
    left_out: list[Incomplete] = field(default_factory=list)


def audience_names(audience: Audience) -> list[str]:
    return sorted(label.removeprefix("group:") for label in audience)


def is_url(given: str) -> bool:
    return given.lower().startswith(("http://", "https://"))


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
        newly_restricted = await self._store.write(_set_audiences, audiences)
        report = ImportReport(quarantined=await self.apply_audiences(source))
        if is_url(given):
            await self._add_url(given, report, progress)
        else:
            path = await asyncio.to_thread(_resolved, given)
            await self._sync(path, report, progress, retry=True)
            if watch and await asyncio.to_thread(path.exists):
                await self._store.write(jobs.start, source, self._clock.now(), self._next_scan())
        report.quarantined += await self._quarantine_copies_of(newly_restricted)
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
            source, name = await self._store.read(_unused, source, name)
        async with reporting(self._store, self._clock, Progress(Reading(source, name)), None) as on_page:
            results = await self._read(name, data, on_page)
            before = await self._store.read(documents.audience_for, source)
            report, check = ImportReport(), await CopyCheck.load(self._store)
            await self._write_passages(
                source, name, "", results, report, check, audience, may_replace=if_exists == "replace"
            )
        report.quarantined += await self.apply_audiences(source)
        if audience not in (None, before, EVERYONE):
            report.quarantined += await self._quarantine_copies_of([source])
        return report

    async def put_next(
        self, source: str, title: str, data: bytes | str, check: CopyCheck, *, suffix: str, link: str
    ) -> ImportReport:
        """One of many, which share a `check` and end with `quarantine_copies`. `suffix` gives the format."""
        name, report = title + suffix, ImportReport()
        async with reporting(self._store, self._clock, Progress(Reading(source, title)), None) as on_page:
            results = await self._read(name, data, on_page)
            results = [replace(each, name=title + each.name.removeprefix(name)) for each in results]
            await self._write_passages(source, title, "", results, report, check, link=link)
        return report

    async def quarantine_copies(self, originals: Collection[str], among: Collection[str] | None) -> None:
        """For copies that were read before their restricted originals. None is every document."""
        await self._quarantine(await quarantine.copies_of(self._store, originals, among=among))

    async def drop(self, source: str) -> None:
        """Exactly this document."""
        await passage_writer.remove_passages(self._store, self._index, source)

    async def remove(self, given: str) -> int:
        """A document, or a folder with all in it, which is then no longer watched. Returns how many documents went."""
        source = await self.find(given)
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
            await passage_writer.remove_passages(self._store, self._index, document.source)
        return len(held)

    async def set_audience(self, given: str, audience: Audience) -> list[RestrictedCopy]:
        """Needs no file. Documents with a nearer audience keep it. Returns the copies that this has quarantined.

        Naming one document is a decision on it, and ends its quarantine.
        """
        source = await self.find(given)
        is_document = any(each.source == source for each in await self.documents(source))

        def decide(db: Db) -> None:
            documents.set_root(db, source, audience=audience)
            if is_document:
                quarantine.release(db, source)

        await self._store.write(decide)
        if is_document:
            await passage_writer.relabel(self._store, self._index, source)
        copies = await self.apply_audiences(source)
        return copies + await self._quarantine_copies_of([source] if audience != EVERYONE else [])

    async def release(self, given: str) -> list[str]:
        """Gives the quarantined documents at and below a source their own readers. Returns them."""
        released = await self._store.write(quarantine.release, await self.find(given))
        for source in released:
            await passage_writer.relabel(self._store, self._index, source)
        return released

    async def apply_audiences(self, top: str) -> list[RestrictedCopy]:
        """Comes before any reading, so that a restriction holds at once, and for files that then cannot be reached."""
        narrowed, widened = await self._store.read(_mislabelled, top)
        for source in narrowed:
            await passage_writer.relabel(self._store, self._index, source)
        found = await quarantine.copies_of(self._store, set(narrowed)) if narrowed else []
        copies = await self._quarantine(found)
        if widened:
            copies += await self._quarantine(await quarantine.copies_among(self._store, set(widened)))
        for source in widened:
            await passage_writer.relabel(self._store, self._index, source)
        return copies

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
                if source in known:
                    return source
        named = [each.source for each in held if given == each.title or each.source.endswith(f"/{given}")]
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

    async def rescan(self, job: Job[WatchFolder]) -> None:
        source, began = job.work.source, self._clock.now()
        report = ImportReport(quarantined=await self.apply_audiences(source))
        await self._sync(Path(source), report, None, retry=False)
        if report.added:
            report.quarantined += await self._quarantine_early_copies(source, began)
        if report.added or report.removed:
            log.info("%s: %d files read, %d removed", source, report.added, report.removed)
        _log_copies(report)
        raise RetryAt(self._next_scan(), "the folder is watched")

    async def reread_outdated(self) -> None:
        """A file that has changed since is left alone, as nobody has said that its new text may be served."""
        files = await asyncio.to_thread(unchanged_files, await self._store.read(documents.outdated))
        if not files:
            return
        report, check = ImportReport(), await CopyCheck.load(self._store)
        rules = await self._store.read(documents.audience_rules)
        for file in await asyncio.to_thread(quarantine.in_reading_order, files, rules, ()):
            start = Progress(Reading(file.source, file.title))
            with suppress(_Overtaken):
                async with reporting(self._store, self._clock, start, None) as on_page:
                    results = await self._reader.read(file.title, file.path, on_page)
                    await self._write_passages(
                        file.source, file.title, file.fingerprint, results, report, check, only_outdated=True
                    )
        log.info("%d files were read again after an upgrade, and %d now read differently.", len(files), report.added)
        _log_copies(report)

    def _next_scan(self) -> float:
        return self._clock.now() + self._settings().section(KnowledgeSettings).watch_seconds

    async def _quarantine_copies_of(self, tops: Sequence[str]) -> list[RestrictedCopy]:
        sources = {each.source for top in tops for each in await self.documents(top)}
        return await self._quarantine(await quarantine.copies_of(self._store, sources)) if sources else []

    async def _quarantine_early_copies(self, folder: str, began: float) -> list[RestrictedCopy]:
        """Watched folders are looked at in turn, so a copy in another may have been read just before its original."""
        since, held = began - 2 * self._settings().section(KnowledgeSettings).watch_seconds, await self.documents()
        new = {each.source for each in held if each.updated >= began and folder in levels(each.source)}
        recent = {each.source for each in held if each.updated >= since and folder not in levels(each.source)}
        return await self._quarantine(await quarantine.copies_of(self._store, new, among=recent)) if recent else []

    async def _quarantine(self, found: Sequence[Quarantine]) -> list[RestrictedCopy]:
        for each in found:
            await self._store.write(documents.quarantine, each)
            for document in await self.documents(each.source):
                await passage_writer.relabel(self._store, self._index, document.source)
        return [RestrictedCopy(each.source, each.original) for each in found]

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
        await self._write_passages(source, title, "", results, report, await CopyCheck.load(self._store))

    async def _sync(self, top: Path, report: ImportReport, progress: OnProgress | None, *, retry: bool) -> None:
        source = source_of(top)
        held = {document.source: document for document in await self.documents(source)}
        places = await self._store.read(documents.roots_within, source)
        found = await asyncio.to_thread(scan, top, was_folder=bool(held.keys() - {source}))
        await self._note_state(source, found, places, had_files=bool(held))
        present = {file.source for file in found.files}
        gone = [
            each for name, each in held.items() if name not in present and found.unreachable.isdisjoint(levels(name))
        ]
        due = [file for file in found.files if _needs_reading(file, held.get(file.source), retry=retry)]
        report.unchanged, report.removed, report.failures = len(present) - len(due), len(gone), found.failures
        if not gone and not due:
            return
        if gone:
            await self._follow_moves(places, gone, [file for file in found.files if file.source not in held])
        before = {each.source for each in await self.documents()}
        check = await CopyCheck.load(self._store, before_removals=bool(gone and due))
        for document in gone:
            await passage_writer.remove_passages(self._store, self._index, document.source)
        rules = await self._store.read(documents.audience_rules)
        for done, file in enumerate(await asyncio.to_thread(quarantine.in_reading_order, due, rules, before)):
            start = Progress(Reading(file.source, file.title), done, len(due))
            async with reporting(self._store, self._clock, start, progress) as on_page:
                results = await self._reader.read(file.title, file.path, on_page)
                if file.source in held and not await asyncio.to_thread(os.access, file.path, os.R_OK):
                    # It is not damaged: whoever took its permissions away has withdrawn it.
                    await passage_writer.remove_passages(self._store, self._index, file.source)
                copy = await self._write_passages(file.source, file.title, file.fingerprint, results, report, check)
            if copy is None:
                continue
            folder = await asyncio.to_thread(quarantine.copied_folder, copy, rules, before, present)
            if folder and source in levels(folder)[1:]:
                report.quarantined[-1:] = await self._quarantine([replace(copy, source=folder)])

    async def _note_state(self, source: str, found: Scan, places: Iterable[SourceRoot], *, had_files: bool) -> None:
        place = next((place for place in places if place.source == source), SourceRoot(source, None, False, "", ""))
        if had_files and not found.files and found.identity not in ("", place.identity):
            found.unreachable.add(source)
            found.failures.append(Failure(source, _UNMOUNTED))
        identity = found.identity if found.files else place.identity
        problem = "\n".join(f"{failure.name}: {failure.problem}" for failure in found.failures) * place.watched
        if problem and problem != place.problem:
            log.warning("%s", problem)
        if (identity, problem) != (place.identity, place.problem):
            await self._store.write(documents.set_root, source, identity=identity, problem=problem)

    async def _follow_moves(self, places: list[SourceRoot], gone: list[DocumentRow], new: list[File]) -> None:
        given = {place.source for place in places if place.audience is not None}
        moved = await asyncio.to_thread(lambda: dict(moved_restrictions(places, gone, new)))
        for source in moved.keys() - given:
            await self._store.write(documents.set_root, source, audience=moved[source])
            await self.apply_audiences(source)

    async def _write_passages(
        self,
        source: str,
        title: str,
        fingerprint: str,
        results: Sequence[Document | Failure],
        report: ImportReport,
        check: CopyCheck,
        audience: Audience | None = None,
        *,
        may_replace: bool = True,
        only_outdated: bool = False,
        link: str = "",
    ) -> Quarantine | None:
        """`audience` comes into force with the new text, and so never opens the old."""
        failures = [each for each in results if isinstance(each, Failure)]
        read = [each for each in results if isinstance(each, Document) and each.passages]
        kept = await self._store.read(passage_writer.earlier_version, source, title, failures) if failures else []
        failures = [_noting_kept(failure, kept) for failure in failures]
        report.failures += failures
        if kept and not read:
            await self._store.write(_keep_as_it_was, source, fingerprint, failures)
            return None
        rules = await self._store.read(documents.audience_rules_over, source)
        if audience is not None and kept:
            audience = narrower(audience, rules.intended(source))
        readers = (rules if audience is None else replace(rules, given={source: audience})).audience(source)
        contents = await asyncio.to_thread(passage_writer.SourceContents.of, [*read, *kept, *failures], link)
        copy = await check.quarantine_for(source, readers, contents.shingles)
        copy = copy and quarantine.within_any(copy, rules)

        def prepare(db: Db) -> None:
            held = documents.lock_row(db, source)
            if only_outdated and not (held and held.outdated and held.writer != passage_writer.REMOVAL):
                raise _Overtaken
            if (
                held
                and held.passages
                and not may_replace
                and (held.digest, held.audience) != (contents.digest, readers)
            ):
                raise DocumentExists(
                    "There is already a document called {title!r}.", next_step="Replace it, or keep both.", title=title
                )
            if audience is not None:
                documents.set_root(db, source, audience=audience)
            if copy:
                documents.quarantine(db, copy)

        now = self._clock.now()
        changed = await passage_writer.write_passages(
            self._store, self._index, source, title, fingerprint, contents, now, prepare
        )
        await check.note(source, narrower(readers, copy.audience) if copy else readers, contents.shingles)
        report.quarantined += [RestrictedCopy(source, copy.original)] if copy else []
        report.left_out += contents.left_out
        if read:
            report.added += changed
            report.unchanged += not changed
        return copy


@asynccontextmanager
async def open_library(context: Context) -> AsyncIterator[Library]:
    async with DocumentReader() as reader:
        yield Library(context.store, context.index, reader, context.settings, context.clock)


def _log_copies(report: ImportReport) -> None:
    for copy in report.quarantined:
        log.warning("%s repeats the restricted %s, and waits for `yizhan kb release`.", copy.source, copy.original)


def _noting_kept(failure: Failure, kept: Iterable[Document]) -> Failure:
    is_kept = any(failure.name in levels(document.name) for document in kept)
    return replace(failure, problem=f"{failure.problem} {_EARLIER_KEPT}") if is_kept else failure


def _keep_as_it_was(db: Db, source: str, fingerprint: str, failures: Iterable[Failure]) -> None:
    """A file or address stays listed as failed. An upload that failed is gone, and its sender was told."""
    if (held := documents.lock_row(db, source)) and (fingerprint or is_url(source)):
        problems = tuple((each.name, each.problem) for each in failures)
        documents.put(db, replace(held, fingerprint=fingerprint, failures=problems, reader_version=READER_VERSION))


def _set_audiences(db: Db, audiences: Mapping[str, Audience]) -> list[str]:
    """Returns the sources that this newly restricts."""
    given = documents.audience_rules(db).given
    for source, audience in audiences.items():
        documents.set_root(db, source, audience=audience)
    return [source for source, audience in audiences.items() if audience not in (EVERYONE, given.get(source))]


def _unused(db: Db, source: str, name: str) -> tuple[str, str]:
    """The source and the name, numbered if they are taken."""
    path, prefix = PurePosixPath(name), source.removesuffix(name)
    names = (name if number == 1 else f"{path.stem} ({number}){path.suffix}" for number in count(1))
    return next((prefix + each, each) for each in names if not documents.within(db, prefix + each))


def _needs_reading(file: File, held: DocumentRow | None, *, retry: bool) -> bool:
    if held is None or held.writer or held.fingerprint != file.fingerprint:
        return True
    return retry and (bool(held.failures) or held.outdated)


def _mislabelled(db: Db, top: str) -> tuple[list[str], list[str]]:
    """The documents that only lose readers, and those that may gain some."""
    rules = documents.audience_rules(db)
    stale = [each for each in documents.within(db, top) if each.audience != rules.audience(each.source)]
    narrowed = {each.source: covers(each.audience, rules.audience(each.source)) for each in stale}
    return [source for source in narrowed if narrowed[source]], [source for source in narrowed if not narrowed[source]]


def _resolved(given: str) -> Path:
    if not given.strip():
        raise Problem("The path is empty.", next_step="Name a file, a folder or a web address.")
    return Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's own raise on odd names and loops)


def _url_source(url: str) -> str:
    """Less any password and fragment."""
    scheme, _, rest = url.strip().partition("#")[0].partition("://")
    host, path = re.split(r"(?=[/?])|$", rest, maxsplit=1)
    return f"{scheme.lower()}://{host.rpartition('@')[2].lower()}{path}".rstrip("/")
