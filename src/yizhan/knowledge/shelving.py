"""Writes a document's passages a batch at a time, so that chats' writes get their turn during a long import."""

import asyncio
import hashlib
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import PurePosixPath

from yizhan.core.readers import EVERYONE, Audience
from yizhan.documents.passage import Document, Failure, Passage
from yizhan.search.index import Index
from yizhan.store import documents, entries
from yizhan.store.db import Db
from yizhan.store.documents import COLLECTION, DocumentRow
from yizhan.store.entries import NewEntry
from yizhan.store.store import Store

BATCH = 200
PAUSE_SECONDS = 0.01
"""SQLite's lock is not fair: another process gets it only by finding it free."""
MIXED: Audience = frozenset()
"""For a document whose passages differ. No place has this audience, so the change is sure to be taken up again."""


@dataclass(frozen=True)
class Contents:
    """All that was read from one source."""

    passages: Sequence[tuple[str, Passage]]
    """Each with its document's title."""
    failures: tuple[tuple[str, str], ...]
    digest: str

    @classmethod
    def of(cls, results: Sequence[Document | Failure]) -> "Contents":
        passages = [(each.name, part) for each in results if isinstance(each, Document) for part in each.passages]
        failures = tuple((each.name, each.problem) for each in results if isinstance(each, Failure))
        digest = hashlib.sha256()
        for passage in passages:
            digest.update(repr(passage).encode())
        return cls(passages, failures, digest.hexdigest())


async def shelve(
    store: Store, index: Index, source: str, title: str, fingerprint: str, contents: Contents, now: float
) -> bool:
    """Replace whatever the source held, and say whether its text changed. The old text goes before any new comes."""
    size, writer = len(contents.passages), secrets.token_hex(8)
    done = DocumentRow(source, title, EVERYONE, size, contents.failures, fingerprint, contents.digest, "", now)
    waiting = iter(contents.passages)
    begun = cleared = changed = False

    def step(db: Db) -> bool:
        nonlocal begun, cleared, changed
        held = documents.hold(db, source)
        if begun and (held is None or held.writer != writer):
            return True  # a newer import, or a removal, has taken over
        if held and not held.writer and held.digest == done.digest:
            documents.put(db, replace(done, audience=held.audience, updated=held.updated))
            return True
        begun = changed = True
        audience, batch = documents.audience_for(db, source), []
        if cleared := cleared or held is None or _clear_some(db, source):
            batch = list(islice(waiting, BATCH))
            new = (NewEntry(name, part.where, part.text, audience, now, _context(name, part)) for name, part in batch)
            entries.add(db, COLLECTION, source, new)
        finished = cleared and len(batch) < BATCH
        mixed = held is not None and held.writer == writer and held.audience != audience
        row = replace(done, audience=MIXED if mixed else audience, writer="" if finished else writer)
        documents.put(db, row)
        return finished

    await _in_steps(store, index, step)
    return changed


async def unshelve(store: Store, index: Index, source: str) -> None:
    def step(db: Db) -> bool:
        held = documents.hold(db, source)
        if finished := _clear_some(db, source):
            documents.forget(db, source)
        elif held:
            documents.put(db, replace(held, writer="removal"))
        return finished

    await _in_steps(store, index, step)


async def relabel(store: Store, index: Index, source: str) -> None:
    """Give its passages the audience that now applies. Entries never change, so they are replaced."""

    def step(db: Db) -> bool:
        held, audience = documents.hold(db, source), documents.audience_for(db, source)
        stale = documents.passages_for_others(db, source, audience, BATCH)
        entries.remove(db, stale)
        entries.add(db, COLLECTION, source, stale.values())
        finished = len(stale) < BATCH
        if held:
            documents.put(db, replace(held, audience=audience if finished else MIXED))
        return finished

    await _in_steps(store, index, step)


async def _in_steps(store: Store, index: Index, step: Callable[[Db], bool]) -> None:
    while not await store.write(step):
        await index.keep_pace()
        await asyncio.sleep(PAUSE_SECONDS)
    await index.keep_pace()


def _clear_some(db: Db, source: str) -> bool:
    """True when none is left."""
    ids = documents.passage_ids(db, source, BATCH)
    entries.remove(db, ids)
    return len(ids) < BATCH


def _context(title: str, passage: Passage) -> str:
    """A line for each level, since folders, file names and headings carry the topic that a passage takes as read."""
    path = PurePosixPath(title)
    names = () if "://" in title else (*path.parent.parts, path.stem)
    return "\n".join(dict.fromkeys([*names, *passage.headings]))
