"""Writes a document's passages a batch at a time, so that chats' writes get their turn during a long import."""

import asyncio
import hashlib
import math
import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import PurePosixPath

from yizhan.core.frozen import frozen
from yizhan.core.readers import EVERYONE, Audience
from yizhan.db.store import Store
from yizhan.documents.passage import Document, Failure, Incomplete, Passage
from yizhan.plugin import Db
from yizhan.plugins.knowledge.shingling import shingles_by_title
from yizhan.plugins.knowledge.tables import documents, members, shingles
from yizhan.plugins.knowledge.tables.documents import COLLECTION, DocumentRow
from yizhan.search.index import Index
from yizhan.search.tables import entries
from yizhan.search.tables.entries import NewEntry

BATCH = 200
PAUSE_SECONDS = 0.01
"""SQLite's lock is not fair: another process gets it only by finding it free."""
INSTANT = 0.001
REMOVAL = "removal"
MIXED: Audience = frozenset()
"""For a document whose passages differ. No place has this audience, so the change is sure to be taken up again."""


@frozen
class SourceContents:
    """All that was read from one source."""

    passages: Sequence[tuple[str, Passage]]
    """Each with its document's title."""
    failures: tuple[tuple[str, str], ...]
    digest: str
    shingles: Mapping[str, bytes]
    left_out: tuple[Incomplete, ...]
    link: str

    @classmethod
    def of(cls, results: Sequence[Document | Failure], link: str = "") -> "SourceContents":
        passages = [(each.name, part) for each in results if isinstance(each, Document) for part in each.passages]
        failures = tuple((each.name, each.problem) for each in results if isinstance(each, Failure))
        digest = hashlib.sha256(link.encode())
        for passage in passages:
            digest.update(repr(passage).encode())
        texts = shingles_by_title((title, passage.text) for title, passage in passages)
        left_out = [Incomplete(each.name, each.omissions) for each in results if isinstance(each, Document)]
        incomplete = tuple(each for each in left_out if each.omissions)
        return cls(passages, failures, digest.hexdigest(), texts, incomplete, link)


async def write_passages(
    store: Store,
    index: Index,
    source: str,
    title: str,
    fingerprint: str,
    contents: SourceContents,
    now: float,
    prepare: Callable[[Db], None],
) -> bool:
    """Replace whatever the source held, and say whether its text changed. The old text goes once all the new is in.

    `prepare` runs in the first transaction, and may raise to leave everything as it was.
    """
    size, writer = len(contents.passages), secrets.token_hex(8)
    done = DocumentRow(
        source, title, EVERYONE, size, contents.failures, fingerprint, contents.digest, "", now, contents.left_out
    )
    waiting, at = iter(contents.passages), now
    begun = False
    written_for: set[Audience] = set()

    def step(db: Db) -> bool:
        nonlocal begun, at
        held = documents.lock_row(db, source)
        if not begun:
            prepare(db)
            if held and not held.writer and held.digest == done.digest:
                documents.put(db, replace(done, audience=held.audience, updated=held.updated))
                return True
            shingles.put(db, source, documents.audience_for(db, source), contents.shingles)
            # The old passages are told by their time, since a change of audience meanwhile gives them new ids.
            at = max(now, (documents.newest_passage_at(db, source) or -math.inf) + INSTANT)
            begun = True
        elif held is None or held.writer != writer:
            return True  # a newer import, or a removal, has taken over
        audience, batch = documents.audience_for(db, source), list(islice(waiting, BATCH))
        new = (
            NewEntry(name, part.where, part.text, audience, at, _context(name, part), contents.link)
            for name, part in batch
        )
        entries.add(db, COLLECTION, source, new)
        finished = len(batch) < BATCH and _remove_some(db, documents.older_passage_ids(db, source, at, BATCH))
        written_for.add(audience)
        mixed = len(written_for) > 1 or (not finished and held is not None and held.audience != audience)
        row = replace(done, audience=MIXED if mixed else audience, writer="" if finished else writer)
        documents.put(db, row)
        return finished

    await _in_steps(store, index, step)
    return begun


def earlier_version(db: Db, source: str, title: str, failures: Sequence[Failure]) -> list[Document]:
    """What the source held under the names that can no longer be read: a whole file, or some members of a zip."""
    held = next((each for each in documents.within(db, source) if each.source == source), None)
    if held is None:
        return []
    failed = {failure.name for failure in failures}
    found: dict[str, list[Passage]] = {}
    for old in documents.passages(db, source):
        name = title + old.title.removeprefix(held.title)
        if not failed.isdisjoint(documents.levels(name)):
            found.setdefault(name, []).append(Passage(old.text, old.where, tuple(old.context.splitlines())))
    omissions = {title + each.name.removeprefix(held.title): each.omissions for each in held.left_out}
    return [Document(name, tuple(passages), omissions.get(name, ())) for name, passages in found.items()]


async def remove_passages(store: Store, index: Index, source: str) -> None:
    def step(db: Db) -> bool:
        held = documents.lock_row(db, source)
        if finished := _remove_some(db, documents.passage_ids(db, source, BATCH)):
            documents.forget(db, source)
            documents.end_quarantine(db, source)
            shingles.retire(db, source)
        elif held:
            documents.put(db, replace(held, writer=REMOVAL))
        return finished

    await _in_steps(store, index, step)


async def remove_member(store: Store, index: Index, source: str, name: str) -> None:
    """Takes one file's passages out of its zip, and leaves the others as they are."""

    def step(db: Db) -> bool:
        if (held := documents.lock_row(db, source)) is None:
            return True
        titles = [title for title in members.passage_counts(db, source) if name in documents.levels(title)]
        ids = members.passage_ids(db, source, titles, BATCH)
        shingles.forget_titles(db, source, titles)
        rest = replace(
            held,
            passages=held.passages - len(ids),
            digest="" if ids else held.digest,
            failures=tuple(each for each in held.failures if name not in documents.levels(each[0])),
            left_out=tuple(each for each in held.left_out if name not in documents.levels(each.name)),
        )
        documents.put(db, rest)
        return _remove_some(db, ids)

    await _in_steps(store, index, step)


async def relabel(store: Store, index: Index, source: str) -> None:
    """Give its passages the audience that now applies. Entries never change, so they are replaced."""

    def step(db: Db) -> bool:
        held, audience = documents.lock_row(db, source), documents.audience_for(db, source)
        stale = documents.passages_for_others(db, source, audience, BATCH)
        entries.remove(db, stale)
        entries.add(db, COLLECTION, source, stale.values())
        finished = len(stale) < BATCH
        shingles.relabel(db, source, audience)
        if held:
            documents.put(db, replace(held, audience=audience if finished else MIXED))
        return finished

    await _in_steps(store, index, step)


async def _in_steps(store: Store, index: Index, step: Callable[[Db], bool]) -> None:
    while not await store.write(step):
        await index.wait_for_indexing()
        await asyncio.sleep(PAUSE_SECONDS)
    await index.wait_for_indexing()


def _remove_some(db: Db, ids: Sequence[int]) -> bool:
    """True if they were the last."""
    entries.remove(db, ids)
    return len(ids) < BATCH


def _context(title: str, passage: Passage) -> str:
    """A line for each level, since folders, file names and headings carry the topic that a passage takes as read."""
    path = PurePosixPath(title)
    names = () if "://" in title else (*path.parent.parts, path.stem)
    return "\n".join(dict.fromkeys([*names, *passage.headings]))
