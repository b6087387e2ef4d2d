"""Search by meaning: embeds entries in the background, and questions as they come."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from yizhan.config.search import ModelSource
from yizhan.config.settings import CurrentSettings
from yizhan.core.frozen import frozen
from yizhan.db.store import Store
from yizhan.search.locks import try_lock
from yizhan.search.models import Embedder, OptionalModel
from yizhan.search.query import Query
from yizhan.search.tables import entries, vectors
from yizhan.search.tables.entries import Added
from yizhan.search.tables.vectors import NewVector
from yizhan.search.terms import model_input, strip_greetings
from yizhan.search.vector_files import VectorFiles
from yizhan.search.vector_math import STORED_AS

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

BATCH = 32
DROP_AT_ONCE = 500
LONGEST_TEXT = 4000
QUESTIONS_KEPT = 64


class VectorIndex(Protocol):
    """The stored vectors of one model."""

    def search(
        self, collection: str, position: int, vector: "Vectors", query: Query, limit: int, also: Iterable[int]
    ) -> dict[int, float]:
        """Cosines by entry id: the nearest among those that the query admits, and those of `also` that have a vector.

        None that the log has removed by `position` is among them. Blocks, on a long-lived worker thread.
        """


def vector_index(store: Store, model: str, files: VectorFiles) -> VectorIndex:
    if store.database.shared:
        from yizhan.search.pgvector_index import PgvectorIndex

        return PgvectorIndex(store, model)
    from yizhan.search.local_vectors import LocalVectors

    return LocalVectors(store, model, files)


@frozen
class Embedded:
    model: str
    vectors: "Vectors"


class SemanticSearch:
    def __init__(
        self, store: Store, folder: Path, embedder: OptionalModel[Embedder], settings: CurrentSettings
    ) -> None:
        self._settings = settings
        self._store = store
        self._lock = folder / "embedding.lock"
        self._embedder = embedder
        self.files = VectorFiles(store, folder)
        self._index: tuple[str, VectorIndex] | None = None
        self._questions: dict[str, Embedded] = {}

    async def embed_question(self, question: str) -> Embedded | None:
        """The last few are kept, as a turn puts one question to several collections."""
        embedder, source = self._embedder.loaded, self._embedder.source
        kept = self._questions.get(question)
        if kept and embedder and source and kept.model == self._model_name(source, embedder):
            return kept
        embedded = await self._embed(map(strip_greetings, [question]), asked=True)
        if embedded and embedded.vectors.any():
            self._questions[question] = embedded
            if len(self._questions) > QUESTIONS_KEPT:
                del self._questions[next(iter(self._questions))]
        return embedded

    async def similarities(self, question: str, candidates: Sequence[str]) -> list[float] | None:
        asked = await self.embed_question(question[:LONGEST_TEXT])
        if asked is None or not candidates:
            return None if asked is None else []
        others = await self._embed(candidates)
        return list((others.vectors @ asked.vectors[0]).tolist()) if others and others.model == asked.model else None

    def vectors(self, model: str) -> VectorIndex:
        """For a worker thread, as the first call imports NumPy."""
        index = self._index
        if index is None or index[0] != model:
            index = self._index = (model, vector_index(self._store, model, self.files))
        return index[1]

    async def progress(self) -> dict[str, int]:
        """By collection, how much of its log the model in the config has embedded."""
        return (await self._stored())[1]

    async def update_files(self) -> None:
        """Indexes the collections that have grown too large to scan. PostgreSQL keeps its own indexes."""
        if not self._store.database.shared:
            model, done = await self._stored()
            for collection, position in done.items():
                await self.files.update(model, collection, position)

    async def embed_some(self, targets: Mapping[str, int]) -> bool:
        """One batch for each collection that is short of its target. False when there is no more to do for now."""
        if self._embedder.source is None or not await self._behind(targets):
            return False
        embedder, source = await self._embedder.ready(), self._embedder.source
        if embedder is None or source is None:
            return False
        model = self._model_name(source, embedder)
        async with try_lock(self._store.database, self._lock) as taken:
            if not taken:
                return True
            done = (await self._store.read(vectors.positions)).get(model, {})
            for collection, target in targets.items():
                after = done.get(collection, 0)
                if after < target and not await self._embed_batch(model, collection, after, min(after + BATCH, target)):
                    return True  # The next call finds whether the model may be tried again.
            if not await self._behind(targets):
                await self._drop_all_but(model)
            return True

    async def _stored(self) -> tuple[str, dict[str, int]]:
        """The name that the config's model stores its vectors under, and its progress."""
        source, embedder = self._embedder.source, self._embedder.loaded
        if source is None:
            return "", {}
        done = await self._store.read(vectors.positions)
        if embedder:
            model = self._model_name(source, embedder)
        else:
            # Going by the name alone spares an idle server from loading the model.
            model = next((model for model in done if model.startswith(_name(source))), "")
        return model, done.get(model, {})

    async def _behind(self, targets: Mapping[str, int]) -> bool:
        done = await self.progress()
        return any(done.get(collection, 0) < target for collection, target in targets.items())

    async def _embed_batch(self, model: str, collection: str, after: int, until: int) -> bool:
        added = (await self._store.read(entries.changes_between, collection, after, until)).added
        new = {}
        if added:
            embedded = await self._embed(
                (model_input(one.context, one.entry.text) for one in added), in_background=True
            )
            if embedded is None or embedded.model != model:
                return False
            new = _by_entry(added, embedded.vectors)
        await self._store.write(vectors.add, model, collection, new, until)
        return True

    async def _embed(
        self, texts: Iterable[str], *, asked: bool = False, in_background: bool = False
    ) -> Embedded | None:
        if (source := self._embedder.source) is None:
            return None

        async def embed(embedder: Embedder) -> Embedded:
            prefix = self._prefixes(embedder)[0 if asked else 1]
            # APIs refuse an empty text.
            found = await embedder.embed(prefix + (text[:LONGEST_TEXT].strip() or ".") for text in texts)
            return Embedded(self._model_name(source, embedder), found)

        return await self._embedder.use(embed, in_background=in_background)

    def _prefixes(self, embedder: Embedder) -> tuple[str, str]:
        given, (query, passage) = self._settings().embedding, embedder.prefixes
        return (
            query if given.query_prefix is None else given.query_prefix,
            passage if given.passage_prefix is None else given.passage_prefix,
        )

    def _model_name(self, source: ModelSource, embedder: Embedder) -> str:
        """What vectors are stored under. Those made with another prefix cannot be mixed with these."""
        return _name(source) + embedder.fingerprint + self._prefixes(embedder)[1]

    async def _drop_all_but(self, model: str) -> None:
        while others := (await self._store.read(vectors.positions)).keys() - {model}:
            await self._store.write(vectors.drop_some, others.pop(), DROP_AT_ONCE)


def _name(source: ModelSource) -> str:
    """Two servers may give one name to different models. An address can hold a secret, so it is not stored."""
    where = hashlib.sha256(source.base_url.encode()).hexdigest()[:8] if source.base_url else "local"
    return f"{source.model}@{where}#"


def _by_entry(added: Sequence[Added], found: "Vectors") -> dict[int, NewVector]:
    return {
        one.entry.id: NewVector(one.position, vector.astype(STORED_AS).tobytes())
        for one, vector in zip(added, found, strict=True)
        if vector.any()
    }
