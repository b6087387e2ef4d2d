"""Decides which documents wait for the operator, because they would show restricted text to further readers."""

import asyncio
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import TYPE_CHECKING

from yizhan.core.audiences import narrower
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.store import Store
from yizhan.plugin import Db
from yizhan.plugins.knowledge.scanning import File
from yizhan.plugins.knowledge.shingling import shingles_by_title
from yizhan.plugins.knowledge.tables import documents, shingles
from yizhan.plugins.knowledge.tables.documents import AudienceRules, Quarantine, levels
from yizhan.plugins.knowledge.tables.shingles import Shingles

if TYPE_CHECKING:
    from yizhan.plugins.knowledge.copies import PublishedTexts, RestrictedTexts


class CopyCheck:
    """For one import: it compares each arriving text with the restricted ones, those of this import included."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._originals: RestrictedTexts | None = None
        self._published: PublishedTexts | None = None

    @classmethod
    async def load(cls, store: Store, *, before_removals: bool = False) -> "CopyCheck":
        """`before_removals` notes what is published now, so that a public file that was renamed is not new text."""
        check = cls(store)
        await _fill_in_shingles(store)
        if restricted := await store.read(shingles.restricted):
            check._originals = await asyncio.to_thread(_originals, restricted)
            check._published = await check._load_published() if before_removals else None
        return check

    async def quarantine_for(self, source: str, audience: Audience, texts: Mapping[str, bytes]) -> Quarantine | None:
        """`texts` are its shingles by title, and `audience` is who is about to read them."""
        originals = self._originals
        if originals is None:
            return None
        ours = [Shingles(source, title, audience, hashes) for title, hashes in texts.items()]
        pairs = await asyncio.to_thread(lambda: [(each, text) for text in ours for each in originals.repeated_by(text)])
        if not pairs:
            return None
        published = self._published = self._published or await self._load_published()
        revealed = await asyncio.to_thread(lambda: [each for each, text in pairs if published.is_revealed(each, text)])
        return _quarantine(source, revealed) if revealed else None

    async def note(self, source: str, audience: Audience, texts: Mapping[str, bytes]) -> None:
        if audience != EVERYONE:
            self._originals = self._originals or await asyncio.to_thread(_originals, ())
            for title, hashes in texts.items():
                self._originals.add(Shingles(source, title, audience, hashes))

    async def _load_published(self) -> "PublishedTexts":
        from yizhan.plugins.knowledge.copies import PublishedTexts

        return PublishedTexts(await self._store.read(shingles.current))


async def copies_of(store: Store, sources: Collection[str], among: Collection[str] | None = None) -> list[Quarantine]:
    """For the stored documents that repeat these, which are newly restricted."""
    return await _compare(store, originals=sources, suspects=among)


async def copies_among(store: Store, sources: Collection[str]) -> list[Quarantine]:
    """For those of these documents, which are about to gain readers, that repeat one that stays restricted."""
    return await _compare(store, originals=None, suspects=sources)


def in_reading_order(files: Sequence[File], rules: AudienceRules, known: Iterable[str]) -> list[File]:
    """Originals come before their copies, and a copy that gives its folder away before the rest of that folder."""
    restricted = {source for source in (*known, *(file.source for file in files)) if rules.audience(source) != EVERYONE}
    names = {source.rpartition("/")[2] for source in restricted}
    return sorted(files, key=lambda file: (file.source not in restricted, file.path.name not in names))


def copied_folder(copy: Quarantine, rules: AudienceRules, before: Collection[str], now: Collection[str]) -> str | None:
    """The new folder that the copy is in, if that has most of the file names of the original's restricted folder.

    `before` and `now` are the sources of all documents, and of the files found.
    """
    for old in sorted(rules.given.keys() & levels(copy.original)[1:], key=len):
        below = copy.original.removeprefix(old)
        folder = copy.source.removesuffix(below)
        if rules.given[old] == EVERYONE or folder == copy.source or _names_in(folder, before):
            continue
        names = _names_in(old, before) or _names_in(old, now)
        if names and 2 * len(names & _names_in(folder, now)) > len(names):
            return folder
    return None


def release(db: Db, top: str) -> list[str]:
    """Ends the quarantines at and below a source. Returns the documents that were under one."""
    waiting = documents.quarantined(db, top)
    for each in documents.quarantines_within(db, top):
        if each.audience != EVERYONE:
            documents.end_quarantine(db, each.source)
    for source, original in waiting.items():
        documents.quarantine(db, Quarantine(source, EVERYONE, original))
    return list(waiting)


async def _compare(
    store: Store, *, originals: Collection[str] | None, suspects: Collection[str] | None
) -> list[Quarantine]:
    """None is every document."""
    await _fill_in_shingles(store)
    rules, stored = await store.read(lambda db: (documents.audience_rules(db), shingles.current(db)))
    decided = {frozenset((q.source, q.original)) for q in rules.quarantines.values() if q.audience == EVERYONE}

    def compare() -> list[Quarantine]:
        texts = [replace(each, audience=rules.audience(each.source)) for each in stored]
        restricted = [
            each
            for each in texts
            if each.audience != EVERYONE and _is_in(each, originals) and not rules.quarantine(each.source)
        ]
        if not restricted:
            return []
        index = _originals(restricted)
        found: dict[str, list[Shingles]] = {}
        for text in (each for each in texts if _is_in(each, suspects)):
            for original in index.repeated_by(text):
                if frozenset((text.source, original.source)) not in decided:
                    found.setdefault(text.source, []).append(original)
        return [within_any(_quarantine(source, repeated), rules) for source, repeated in found.items()]

    return await asyncio.to_thread(compare)


def within_any(new: Quarantine, rules: AudienceRules) -> Quarantine:
    """A new quarantine takes the place of the one in force, so it must be no wider."""
    old = rules.quarantine(new.source)
    return replace(new, audience=narrower(new.audience, old.audience)) if old else new


async def _fill_in_shingles(store: Store) -> None:
    def put(db: Db, source: str, digest: str, texts: Mapping[str, bytes]) -> None:
        if (held := documents.lock_row(db, source)) and held.digest == digest:
            shingles.put(db, source, held.audience, texts)

    for source in await store.read(shingles.missing):
        for document in await store.read(documents.within, source):
            passages = await store.read(documents.passages, document.source)
            texts = await asyncio.to_thread(shingles_by_title, [(each.title, each.text) for each in passages])
            await store.write(put, document.source, document.digest, texts)


def _originals(restricted: Iterable[Shingles]) -> "RestrictedTexts":
    from yizhan.plugins.knowledge.copies import RestrictedTexts

    return RestrictedTexts(restricted)


def _quarantine(source: str, repeated: Sequence[Shingles]) -> Quarantine:
    name = source.rpartition("/")[2]
    likeliest = max(repeated, key=lambda original: original.source.rpartition("/")[2] == name)
    return Quarantine(source, reduce(narrower, (original.audience for original in repeated)), likeliest.source)


def _is_in(text: Shingles, sources: Collection[str] | None) -> bool:
    return sources is None or text.source in sources


def _names_in(folder: str, sources: Iterable[str]) -> set[str]:
    return {source.removeprefix(folder) for source in sources if source.startswith(f"{folder}/")}
