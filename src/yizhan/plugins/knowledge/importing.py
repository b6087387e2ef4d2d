"""Stores what was read from one source, keeping to what has been decided about it."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from yizhan.core.audiences import narrower
from yizhan.core.clock import Clock
from yizhan.core.readers import Audience
from yizhan.db.store import Store
from yizhan.documents.passage import Document, Failure
from yizhan.documents.reader import READER_VERSION
from yizhan.plugin import Db, Phrase, Problem
from yizhan.plugins.knowledge import passage_writer, quarantine
from yizhan.plugins.knowledge.quarantine import CopyCheck
from yizhan.plugins.knowledge.reports import ImportReport, KeptDecision, RestrictedCopy
from yizhan.plugins.knowledge.tables import documents, members
from yizhan.plugins.knowledge.tables.documents import MemberState, Quarantine, levels
from yizhan.search.index import Index

_EARLIER_KEPT = Phrase("Its earlier version is still in use.").en


class DocumentExists(Problem):
    """An upload would take the place of a different document."""


class Overtaken(Exception):
    """A document was removed or replaced while its file was being read again."""


class _Redecided(Exception):
    """A member of a zip was restricted, replaced or removed just before the zip's new text was written."""


class Importer:
    def __init__(self, store: Store, index: Index, clock: Clock) -> None:
        self._store = store
        self._index = index
        self._clock = clock

    async def write(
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
        """The members that were decided on singly are documents of their own, and all the rest is one document."""
        write = partial(self._write_document, may_replace=may_replace, only_outdated=only_outdated, link=link)
        while True:
            decided = await self._store.read(members.decisions, source)
            names = {member: title + member.removeprefix(source) for member in decided}
            apart = set(names.values())
            rest = [each for each in results if apart.isdisjoint(levels(each.name))]
            with suppress(_Redecided):
                copy = await write(source, title, fingerprint, rest, report, check, audience, decided)
                break
        failed = {each.name for each in rest if isinstance(each, Failure)}
        for member, state in decided.items():
            name = names[member]
            inside = [each for each in results if name in levels(each.name)]
            if state == "separate" and inside:
                await self.write(member, name, "", inside, report, check, may_replace=may_replace, link=link)
            elif state == "separate" and failed.isdisjoint(levels(name)):
                await self.drop(member)
            if inside and (state != "separate" or await self._store.read(members.is_restricted, member)):
                report.kept.append(KeptDecision(name, state))
        return copy

    async def drop(self, source: str) -> None:
        """A document, with those of its members that are documents of their own."""
        for member in await self._store.read(members.decisions, source):
            await self.drop(member)
        await passage_writer.remove_passages(self._store, self._index, source)
        await self._store.write(members.forget_replacement, source)

    async def _write_document(
        self,
        source: str,
        title: str,
        fingerprint: str,
        results: Sequence[Document | Failure],
        report: ImportReport,
        check: CopyCheck,
        audience: Audience | None,
        decided: Mapping[str, MemberState],
        *,
        may_replace: bool,
        only_outdated: bool,
        link: str,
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
            if members.decisions(db, source) != decided:
                raise _Redecided
            if only_outdated and not (held and held.outdated and held.writer != passage_writer.REMOVAL):
                raise Overtaken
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


def is_url(given: str) -> bool:
    return given.lower().startswith(("http://", "https://"))


def _noting_kept(failure: Failure, kept: Iterable[Document]) -> Failure:
    is_kept = any(failure.name in levels(document.name) for document in kept)
    return replace(failure, problem=f"{failure.problem} {_EARLIER_KEPT}") if is_kept else failure


def _keep_as_it_was(db: Db, source: str, fingerprint: str, failures: Iterable[Failure]) -> None:
    """A file or address stays listed as failed. An upload that failed is gone, and its sender was told."""
    if (held := documents.lock_row(db, source)) and (fingerprint or is_url(source)):
        problems = tuple((each.name, each.problem) for each in failures)
        documents.put(db, replace(held, fingerprint=fingerprint, failures=problems, reader_version=READER_VERSION))
