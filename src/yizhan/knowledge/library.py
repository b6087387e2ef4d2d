"""Adding to the knowledge base, keeping it true to its sources, and saying who may read what."""

import asyncio
import logging
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import unquote

from yizhan.config.settings import CurrentSettings, Settings
from yizhan.core.clock import Clock
from yizhan.core.errors import Problem
from yizhan.core.readers import EVERYONE, Audience, groups_audience
from yizhan.documents.limits import ReadLimits
from yizhan.documents.passage import Document, Failure
from yizhan.documents.reader import Reader
from yizhan.jobs.job import Job, Later
from yizhan.knowledge import shelving, watching
from yizhan.knowledge.scanning import File, Scan, moved_restrictions, scan, source_of
from yizhan.knowledge.watching import Watch
from yizhan.search.index import Index
from yizhan.store import documents
from yizhan.store.db import Db
from yizhan.store.documents import DocumentRow, Place, levels
from yizhan.store.store import Store

Progress = Callable[[int, int, str], None]
"""Given how many files are done, how many there are to read, and the one being read."""

_UNMOUNTED = (
    "The folder is empty and is not the one that was added, so its documents were kept. "
    "Mount its drive, or drop them with `yizhan kb remove`."
)

log = logging.getLogger(__name__)


@dataclass
class Report:
    added: int = 0
    """Files that are new or have changed."""
    unchanged: int = 0
    removed: int = 0
    failures: list[Failure] = field(default_factory=list)


def audience_named(names: Sequence[str], settings: Settings) -> Audience | None:
    """From names in `people.groups`, or `everyone`. None for no names."""
    groups = settings.people.groups
    if set(names) == {"everyone"} and "everyone" not in groups:
        return EVERYONE
    for name in names:
        if name not in groups:
            known = f"Use {', '.join(sorted(groups))} or, by itself, everyone; or add" if groups else "Add"
            raise Problem(f"There is no group {name!r}.", next_step=f"{known} it under people.groups in config.yaml.")
    return groups_audience(names) or None


def audience_names(audience: Audience) -> list[str]:
    return sorted(label.removeprefix("group:") for label in audience)


def is_url(given: str) -> bool:
    return given.lower().startswith(("http://", "https://"))


class Library:
    """Wherever `audience` may be None, that keeps what applies already: the source's own, its folder's, or everyone."""

    def __init__(self, store: Store, index: Index, reader: Reader, settings: CurrentSettings, clock: Clock) -> None:
        self._store = store
        self._index = index
        self._reader = reader
        self._settings = settings
        self._clock = clock

    async def add(
        self, given: str, audience: Audience | None = None, *, watch: bool = False, progress: Progress | None = None
    ) -> Report:
        """A file, folder, zip or URL. Files that have not changed are not read again, so an import resumes."""
        if is_url(given):
            if watch:
                raise Problem("Only files and folders can be watched.", next_step="Add the address again to renew it.")
            return await self._add_url(given, audience)
        path = await asyncio.to_thread(_resolved, given)
        await self._admit(source_of(path), audience)
        report = await self._sync(path, progress, retry=True)
        if watch and await asyncio.to_thread(path.exists):
            await self._store.write(watching.start, source_of(path), self._clock.now(), self._next_look())
        return report

    async def put(self, source: str, name: str, data: bytes | str, audience: Audience | None = None) -> Report:
        """A document that is not a file here, replacing any under the same `source`, such as `upload:leave.docx`.

        `name` is what answers cite, and its extension gives the format.
        """
        await self._admit(source, audience)
        results = await self._reader.read(name, data.encode(errors="replace") if isinstance(data, str) else data)
        return await self._shelve(source, name, "", results, Report())

    async def remove(self, given: str) -> int:
        """A document, or a folder with all in it, which is then no longer watched. Returns how many documents went."""
        source = await self.find(given)
        for place in await self.places():
            if place.watched and place.source != source and place.source in levels(source):
                remedy = "Move it out of that folder, or remove the whole folder."
                raise Problem(f"{source} would come back, because {place.source} is watched.", next_step=remedy)
        await self._store.write(watching.stop_within, source)
        held = await self.documents(source)
        for document in held:
            await shelving.unshelve(self._store, self._index, document.source)
        return len(held)

    async def set_audience(self, given: str, audience: Audience) -> list[DocumentRow]:
        """Needs no file. Returns the documents concerned, of which those with a nearer audience have kept it."""
        source = await self.find(given)
        await self._admit(source, audience)
        return await self.documents(source)

    async def documents(self, source: str = "") -> list[DocumentRow]:
        return await self._store.read(documents.within, source)

    async def places(self) -> list[Place]:
        return await self._store.read(documents.places_within)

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
            raise Problem(f"Several documents are called {given!r}.", next_step=f"Name one of: {', '.join(named)}.")
        if not named:
            raise Problem(f"{given!r} is not in the knowledge base.", next_step="`yizhan kb list` shows what is.")
        return named[0]

    async def source(self, given: str) -> str:
        """The name under which `add` keeps a path or URL."""
        return _url_source(given) if is_url(given) else source_of(await asyncio.to_thread(_resolved, given))

    async def look_again(self, job: Job[Watch]) -> None:
        source = job.work.source
        await self._admit(source, None)
        report = await self._sync(Path(source), None, retry=False)
        if report.added or report.removed:
            log.info("%s: %d files read, %d removed", source, report.added, report.removed)
        raise Later(self._next_look(), "the folder is watched")

    def _next_look(self) -> float:
        return self._clock.now() + self._settings().knowledge.watch_seconds

    async def _admit(self, source: str, audience: Audience | None) -> None:
        """Comes before any reading, so that a restriction holds at once, and for files that then cannot be reached."""
        if audience is not None:
            await self._store.write(documents.set_place, source, audience=audience)
        for stale in await self._store.read(_mislabelled, source):
            await shelving.relabel(self._store, self._index, stale)

    async def _add_url(self, url: str, audience: Audience | None) -> Report:
        from yizhan.documents.fetch import fetch

        source = _url_source(url)
        title = unquote(source.partition("?")[0])  # a query may hold a token
        await self._admit(source, audience)
        try:
            allowed = self._settings().knowledge.allow_private
            page = await fetch(url, allow_private=allowed, max_bytes=ReadLimits().max_bytes)
        except Problem as problem:
            return await self._shelve(source, title, "", [Failure(title, str(problem))], Report())
        results = await self._reader.read(page.name, page.data)
        named = [replace(each, name=title + each.name.removeprefix(page.name)) for each in results]
        return await self._shelve(source, title, "", named, Report())

    async def _sync(self, top: Path, progress: Progress | None, *, retry: bool) -> Report:
        source = source_of(top)
        held = {document.source: document for document in await self.documents(source)}
        places = await self._store.read(documents.places_within, source)
        found = await asyncio.to_thread(scan, top, was_folder=bool(held.keys() - {source}))
        await self._note_state(source, found, places, had_files=bool(held))
        present = {file.source for file in found.files}
        gone = [
            each for name, each in held.items() if name not in present and found.unreachable.isdisjoint(levels(name))
        ]
        if gone:
            await self._follow_moves(places, gone, [file for file in found.files if file.source not in held])
        for document in gone:
            await shelving.unshelve(self._store, self._index, document.source)
        due = [file for file in found.files if _needs_reading(file, held.get(file.source), retry=retry)]
        report = Report(0, len(present) - len(due), len(gone), found.failures)
        for done, file in enumerate(due):
            if progress:
                progress(done, len(due), file.title)
            results = await self._reader.read(file.title, file.path)
            await self._shelve(file.source, file.title, file.fingerprint, results, report)
        return report

    async def _note_state(self, source: str, found: Scan, places: Iterable[Place], *, had_files: bool) -> None:
        place = next((place for place in places if place.source == source), Place(source, None, False, "", ""))
        if had_files and not found.files and found.identity not in ("", place.identity):
            found.unreachable.add(source)
            found.failures.append(Failure(source, _UNMOUNTED))
        identity = found.identity if found.files else place.identity
        problem = "\n".join(f"{failure.name}: {failure.problem}" for failure in found.failures) * place.watched
        if problem and problem != place.problem:
            log.warning("%s", problem)
        if (identity, problem) != (place.identity, place.problem):
            await self._store.write(documents.set_place, source, identity=identity, problem=problem)

    async def _follow_moves(self, places: list[Place], gone: list[DocumentRow], new: list[File]) -> None:
        given = {place.source for place in places if place.audience is not None}
        moved = await asyncio.to_thread(lambda: dict(moved_restrictions(places, gone, new)))
        for source in moved.keys() - given:
            await self._admit(source, moved[source])

    async def _shelve(
        self, source: str, title: str, fingerprint: str, results: Sequence[Document | Failure], report: Report
    ) -> Report:
        contents = await asyncio.to_thread(shelving.Contents.of, results)
        changed = await shelving.shelve(
            self._store, self._index, source, title, fingerprint, contents, self._clock.now()
        )
        report.failures += [each for each in results if isinstance(each, Failure)]
        if contents.passages:
            report.added += changed
            report.unchanged += not changed
        return report


def _needs_reading(file: File, held: DocumentRow | None, *, retry: bool) -> bool:
    return held is None or bool(held.writer) or held.fingerprint != file.fingerprint or (retry and bool(held.failures))


def _mislabelled(db: Db, top: str) -> list[str]:
    rules = {place.source: place.audience for place in documents.places_within(db) if place.audience is not None}

    def applying(source: str) -> Audience:
        return rules[max(above, key=len)] if (above := rules.keys() & levels(source)) else EVERYONE

    return [each.source for each in documents.within(db, top) if each.audience != applying(each.source)]


def _resolved(given: str) -> Path:
    if not given.strip():
        raise Problem("The path is empty.", next_step="Name a file, a folder or a web address.")
    return Path(os.path.realpath(os.path.expanduser(given)))  # noqa: PTH111 (Path's own raise on odd names and loops)


def _url_source(url: str) -> str:
    """Less any password and fragment."""
    scheme, _, rest = url.strip().partition("#")[0].partition("://")
    host, path = re.split(r"(?=[/?])|$", rest, maxsplit=1)
    return f"{scheme.lower()}://{host.rpartition('@')[2].lower()}{path}".rstrip("/")
