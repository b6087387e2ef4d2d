"""A zip is one document. A file in it that is restricted or replaced singly becomes a document of its own."""

import asyncio
from dataclasses import replace

from yizhan.core.audiences import covers
from yizhan.core.clock import Clock
from yizhan.core.frozen import frozen
from yizhan.core.language import StoredText
from yizhan.core.readers import Audience
from yizhan.db.store import Store
from yizhan.documents.passage import Document, Failure
from yizhan.plugin import Db, Problem
from yizhan.plugins.knowledge import passage_writer
from yizhan.plugins.knowledge.tables import documents, members
from yizhan.plugins.knowledge.tables.documents import DocumentRow, MemberState, levels
from yizhan.search.index import Index

STALE = "stale"
"""A fingerprint that no file has."""


@frozen
class ListedMember:
    source: str
    name: str
    """Its path in the zip."""
    audience: list[str]
    passages: int
    problem: StoredText
    state: MemberState


class ZipMembers:
    def __init__(self, store: Store, index: Index, clock: Clock) -> None:
        self._store = store
        self._index = index
        self._clock = clock

    async def title_of(self, source: str) -> str:
        return _title(await self._store.read(_container, source), source)

    async def restrict(self, source: str, audience: Audience) -> None:
        container = await self._store.read(_container, source)
        rules = await self._store.read(documents.audience_rules_over, container.source)
        if not covers(rules.intended(container.source), audience):
            raise Problem(
                "A file in {title} cannot have readers that the whole does not have.",
                next_step="Change the readers of the whole, or upload this file by itself.",
                title=container.title,
            )
        await self.separate(source, await self._store.read(members.state_of, source) or "separate", audience)

    async def separate(self, source: str, state: MemberState, audience: Audience | None = None) -> None:
        """Records the decision, and takes the member out of its zip. Doing it again finishes one that was cut off."""

        def decide(db: Db) -> tuple[DocumentRow, list[Document | Failure]]:
            container = _container(db, source)
            locked = documents.lock_row(db, container.source)
            if locked is None or locked.writer:
                raise Problem(
                    "{title} has not been read to its end.",
                    next_step="Wait for that, or add it again.",
                    title=container.title,
                )
            documents.set_root(db, source, member=state)
            if audience is not None:
                documents.set_root(db, source, audience=audience)
            name, has_text = _title(container, source), documents.lock_row(db, source) is not None
            if state != "separate" or has_text:
                return container, []
            texts = passage_writer.earlier_version(db, container.source, container.title, [Failure(name, "")])
            return container, [*texts, *(Failure(*each) for each in container.failures if name in levels(each[0]))]

        container, results = await self._store.write(decide)
        title = _title(container, source)
        if results:
            link = await self._store.read(members.link_of, container.source)
            contents = await asyncio.to_thread(passage_writer.SourceContents.of, results, link)
            await passage_writer.write_passages(
                self._store, self._index, source, title, "", contents, self._clock.now(), lambda _: None
            )
        await passage_writer.remove_member(self._store, self._index, container.source, title)


def restore(db: Db, source: str) -> None:
    container = _container(db, source)
    if members.state_of(db, source):
        documents.set_root(db, source, member="separate")
    if (held := documents.lock_row(db, container.source)) and held.fingerprint:
        documents.put(db, replace(held, fingerprint=STALE))


def list_of(db: Db, source: str, *, after: str, most: int) -> list[ListedMember]:
    """By name."""
    held = {each.source: each for each in documents.within(db, source)} if source else {}
    if source not in held:
        return []
    container, rules, decided = held[source], documents.audience_rules(db), members.decisions(db, source)
    counts = {source + name.removeprefix(container.title): n for name, n in members.passage_counts(db, source).items()}
    problems = {source + name.removeprefix(container.title): problem for name, problem in container.failures}
    for member in decided.keys() & held.keys():
        counts[member] = held[member].passages
        problems[member] = next((problem for _, problem in held[member].failures), "")
    names = sorted(each.removeprefix(f"{source}/") for each in {*counts, *problems, *decided} - {source})
    wanted = {f"{source}/{name}": name for name in [name for name in names if name > after][:most]}
    return [
        ListedMember(
            each, name, sorted(rules.audience(each)), counts.get(each, 0), problems.get(each, ""), decided.get(each, "")
        )
        for each, name in wanted.items()
    ]


def _container(db: Db, source: str) -> DocumentRow:
    if container := members.container_of(db, source):
        return container
    raise Problem("That is not a file in a zip.", next_step="Reload the list.")


def _title(container: DocumentRow, source: str) -> str:
    return container.title + source.removeprefix(container.source)
