"""Keeps documents true to the files and folders that they were read from."""

import asyncio
import logging
import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from yizhan.config.settings import CurrentSettings
from yizhan.core.clock import Clock
from yizhan.db.store import Store
from yizhan.documents.passage import Failure
from yizhan.documents.reader import DocumentReader
from yizhan.jobs.job import RetryAt
from yizhan.plugin import Job, Phrase
from yizhan.plugins.knowledge import quarantine
from yizhan.plugins.knowledge.audiences import Audiences
from yizhan.plugins.knowledge.config import KnowledgeSettings
from yizhan.plugins.knowledge.importing import Importer, Overtaken
from yizhan.plugins.knowledge.jobs import WatchFolder
from yizhan.plugins.knowledge.progress import OnProgress, Progress, reporting
from yizhan.plugins.knowledge.quarantine import CopyCheck
from yizhan.plugins.knowledge.reports import ImportReport, RestrictedCopy
from yizhan.plugins.knowledge.scanning import File, Scan, moved_restrictions, scan, source_of, unchanged_files
from yizhan.plugins.knowledge.tables import documents
from yizhan.plugins.knowledge.tables.documents import DocumentRow, SourceRoot, levels
from yizhan.plugins.knowledge.tables.readings import Reading
from yizhan.search.index import Index

_UNMOUNTED = Phrase(
    "The folder is empty and is not the one that was added, so its documents were kept. Mount its drive, or "
    "drop them with `yizhan kb remove`."
).en

log = logging.getLogger(__name__)


class FolderSync:
    def __init__(
        self, store: Store, index: Index, reader: DocumentReader, settings: CurrentSettings, clock: Clock
    ) -> None:
        self._store = store
        self._reader = reader
        self._settings = settings
        self._clock = clock
        self._importer = Importer(store, index, clock)
        self._audiences = Audiences(store, index)

    async def rescan(self, job: Job[WatchFolder]) -> None:
        source, began = job.work.source, self._clock.now()
        report = ImportReport(quarantined=await self._audiences.apply(source))
        await self.sync(Path(source), report, None, retry=False)
        if report.added:
            report.quarantined += await self._quarantine_early_copies(source, began)
        if report.added or report.removed:
            log.info("%s: %d files read, %d removed", source, report.added, report.removed)
        _log_copies(report)
        raise RetryAt(self.next_scan(), "the folder is watched")

    async def reread_outdated(self) -> None:
        """A file that has changed since is left alone, as nobody has said that its new text may be served."""
        files = await asyncio.to_thread(unchanged_files, await self._store.read(documents.outdated))
        if not files:
            return
        report, check = ImportReport(), await CopyCheck.load(self._store)
        rules = await self._store.read(documents.audience_rules)
        for file in await asyncio.to_thread(quarantine.in_reading_order, files, rules, ()):
            start = Progress(Reading(file.source, file.title))
            with suppress(Overtaken):
                async with reporting(self._store, self._clock, start, None) as on_page:
                    results = await self._reader.read(file.title, file.path, on_page)
                    await self._importer.write(
                        file.source, file.title, file.fingerprint, results, report, check, only_outdated=True
                    )
        log.info("%d files were read again after an upgrade, and %d now read differently.", len(files), report.added)
        _log_copies(report)

    def next_scan(self) -> float:
        return self._clock.now() + self._settings().section(KnowledgeSettings).watch_seconds

    async def sync(self, top: Path, report: ImportReport, progress: OnProgress | None, *, retry: bool) -> None:
        source = source_of(top)
        places = await self._store.read(documents.roots_within, source)
        # A member of a zip is no file, and comes and goes with its zip.
        packed = {place.source for place in places if place.member}
        within = await self._store.read(documents.within, source)
        held = {document.source: document for document in within if document.source not in packed}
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
        before = {each.source for each in await self._store.read(documents.within)}
        check = await CopyCheck.load(self._store, before_removals=bool(gone and due))
        for document in gone:
            await self._importer.drop(document.source)
        rules = await self._store.read(documents.audience_rules)
        for done, file in enumerate(await asyncio.to_thread(quarantine.in_reading_order, due, rules, before)):
            start = Progress(Reading(file.source, file.title), done, len(due))
            async with reporting(self._store, self._clock, start, progress) as on_page:
                results = await self._reader.read(file.title, file.path, on_page)
                if file.source in held and not await asyncio.to_thread(os.access, file.path, os.R_OK):
                    # It is not damaged: whoever took its permissions away has withdrawn it.
                    await self._importer.drop(file.source)
                copy = await self._importer.write(file.source, file.title, file.fingerprint, results, report, check)
            if copy is None:
                continue
            folder = await asyncio.to_thread(quarantine.copied_folder, copy, rules, before, present)
            if folder and source in levels(folder)[1:]:
                report.quarantined[-1:] = await self._audiences.quarantine([replace(copy, source=folder)])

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
            await self._audiences.apply(source)

    async def _quarantine_early_copies(self, folder: str, began: float) -> list[RestrictedCopy]:
        """Watched folders are looked at in turn, so a copy in another may have been read just before its original."""
        since, held = (
            began - 2 * self._settings().section(KnowledgeSettings).watch_seconds,
            await self._store.read(documents.within),
        )
        new = {each.source for each in held if each.updated >= began and folder in levels(each.source)}
        recent = {each.source for each in held if each.updated >= since and folder not in levels(each.source)}
        return (
            await self._audiences.quarantine(await quarantine.copies_of(self._store, new, among=recent))
            if recent
            else []
        )


def _log_copies(report: ImportReport) -> None:
    for kept in report.kept:
        log.info("%s stays as it was decided (%s), though its zip was read again.", kept.name, kept.state)
    for copy in report.quarantined:
        log.warning("%s repeats the restricted %s, and waits for `yizhan kb release`.", copy.source, copy.original)


def _needs_reading(file: File, held: DocumentRow | None, *, retry: bool) -> bool:
    if held is None or held.writer or held.fingerprint != file.fingerprint:
        return True
    return retry and (bool(held.failures) or held.outdated)
