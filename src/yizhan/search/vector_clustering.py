"""Builds a vector index file: clusters the vectors by k-means, and finds how many of them a search must compare."""

import math
import mmap
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import numpy

from yizhan.core.frozen import frozen
from yizhan.search import vector_file
from yizhan.search.tables.vectors import StoredVector
from yizhan.search.vector_file import Header, cluster_order
from yizhan.search.vector_math import STORED_AS
from yizhan.search.vector_scan import Array, Numbering, matrix_of

SAMPLES_PER_CLUSTER = 32
ROUNDS = 6
AT_ONCE = 2048
TRIALS, NEIGHBOURS = 128, 10
RECALL = 0.98
FEWEST_COMPARED = 10_000
"""Comparing fewer would save no time that anyone could notice."""


@frozen
class Clustering:
    check_stopped: Callable[[], None]
    """Called between batches, and raises to end the work."""

    def build(
        self, path: Path, batches: Iterable[Sequence[StoredVector]], model: str, position: int, stamp: int | None
    ) -> bool:
        """False if there are no vectors, and so no file."""
        numbering, facts = Numbering(), []
        # The vectors wait on disk, as they may not fit in memory. The file has no name, so no crash leaves it behind.
        with tempfile.TemporaryFile(dir=path.parent) as waiting:
            for stored in batches:
                self.check_stopped()
                waiting.write(matrix_of(stored).data)
                facts.append(numbering.facts(stored))
            if not facts:
                return False
            waiting.flush()
            mapped = mmap.mmap(waiting.fileno(), 0, access=mmap.ACCESS_READ)
        vectors = numpy.frombuffer(mapped, STORED_AS).reshape(sum(map(len, facts)), -1)

        chance = numpy.random.default_rng(0)
        centres = self._k_means(vectors, chance)
        clusters = self._nearest_centres(vectors, centres)
        sizes, order = numpy.bincount(clusters, minlength=len(centres)), numpy.argsort(clusters, kind="stable")
        compared = max(FEWEST_COMPARED, self._depth(vectors, centres, clusters, chance))
        audiences, parents = [sorted(audience) for audience in numbering.audiences], list(numbering.parents)
        header = Header(model, position, stamp, vectors.shape[1], sizes.tolist(), compared, audiences, parents)
        differences = (vectors[rows].astype(numpy.float32) - centres[clusters[rows]] for rows in self._batches(order))
        vector_file.write(path, header, centres, numpy.concatenate(facts)[order], differences)
        return True

    def _k_means(self, vectors: Array, chance: numpy.random.Generator) -> Array:
        count = min(len(vectors), 2 * math.isqrt(len(vectors)))
        sample = vectors[chance.permutation(len(vectors))[: count * SAMPLES_PER_CLUSTER]]
        centres = sample[:count].astype(numpy.float32)
        for _ in range(ROUNDS):
            nearest = self._nearest_centres(sample, centres)
            for cluster in numpy.unique(nearest):
                centres[cluster] = sample[nearest == cluster].mean(axis=0, dtype=numpy.float32)
        return centres

    def _nearest_centres(self, vectors: Array, centres: Array) -> Array:
        offsets = numpy.square(centres).sum(axis=1) / 2
        found = ((batch.astype(numpy.float32) @ centres.T - offsets).argmax(axis=1) for batch in self._batches(vectors))
        return numpy.concatenate(list(found))

    def _depth(self, vectors: Array, centres: Array, clusters: Array, chance: numpy.random.Generator) -> int:
        """How far trial searches must go to reach `RECALL`. It depends on how well these vectors cluster.

        A question lies further from its passages than they do from each other, so a trial lies between two vectors.
        """
        trials = vectors[chance.integers(len(vectors), size=(TRIALS, 2))].sum(axis=1, dtype=numpy.float32)
        trials /= numpy.linalg.norm(trials, axis=1, keepdims=True).clip(min=1e-12)
        sizes, squared = numpy.bincount(clusters, minlength=len(centres)), numpy.square(centres).sum(axis=1)
        depths = []
        for dots, rows in zip(trials @ centres.T, self._neighbours(vectors, trials), strict=True):
            order = cluster_order(dots, squared)
            reached_after = numpy.empty_like(sizes)
            reached_after[order] = numpy.cumsum(sizes[order])
            depths.append(reached_after[clusters[rows]])
        return math.ceil(float(numpy.quantile(depths, RECALL)))

    def _neighbours(self, vectors: Array, trials: Array) -> Array:
        """For each trial, the rows of its nearest vectors."""
        cosines, rows = numpy.zeros((len(trials), 0), numpy.float32), numpy.zeros((len(trials), 0), int)
        for batch in self._batches(numpy.arange(len(vectors))):
            cosines = numpy.hstack([cosines, trials @ vectors[batch].astype(numpy.float32).T])
            rows = numpy.hstack([rows, numpy.broadcast_to(batch, (len(trials), len(batch)))])
            count = min(NEIGHBOURS, rows.shape[1])
            kept = numpy.argpartition(cosines, -count, axis=1)[:, -count:]
            cosines, rows = numpy.take_along_axis(cosines, kept, 1), numpy.take_along_axis(rows, kept, 1)
        return rows

    def _batches(self, rows: Array) -> Iterator[Array]:
        for start in range(0, len(rows), AT_ONCE):
            self.check_stopped()
            yield rows[start : start + AT_ONCE]
