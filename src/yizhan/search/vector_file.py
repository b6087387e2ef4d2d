"""An inverted-file (IVF) index of one collection's vectors: a file that is written once, and mapped into memory.

Vectors lie cluster by cluster, each as its difference from the cluster's centre, in 8 bits. A search goes through the
clusters from the nearest on, until it has compared enough vectors that its filters admit. So a narrow filter reaches
further than a wide one, and loses nothing.
"""

import json
import mmap
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy

from yizhan.core.frozen import frozen
from yizhan.search.query import Query
from yizhan.search.vector_scan import FACTS, REMOVED, Array, Numbering, best, dot_products

if TYPE_CHECKING:
    from yizhan.search.vector_math import Vectors

FORMAT = 1
"""Raise it when the layout changes, and every file is built again."""
LISTED_UP_TO = 2
"""When a filter admits no more than this many times `Header.compared`, all that it admits are compared."""


@frozen
class Header:
    model: str
    position: int
    """How much of the collection's log the file holds."""
    stamp: int | None
    dimensions: int
    cluster_sizes: list[int]
    compared: int
    """How many vectors a search must compare to find nearly all of the nearest."""
    audiences: list[list[str]]
    parents: list[str]
    format: int = FORMAT


def quantised(rows: Array) -> tuple[Array, Array]:
    """Each row in 8 bits, and the factor that gives it back."""
    scales = (numpy.abs(rows).max(axis=1) / 127).clip(min=1e-12).astype("<f4")
    return numpy.rint(rows / scales[:, None]).astype(numpy.int8), scales


def cluster_order(dots: Array, centres_squared: Array) -> Array:
    """Nearest first, from a vector's dot product with each centre."""
    return numpy.argsort(centres_squared / 2 - dots)


def write(path: Path, header: Header, centres: Array, facts: Array, differences: Iterable[Array]) -> None:
    """The facts, and the differences from the centres in batches, are in the order of the clusters."""
    described = json.dumps(asdict(header)).encode()
    described += b" " * (-len(described) % 8)

    def parts() -> Iterator[bytes]:
        yield from (len(described).to_bytes(8, "little"), described, facts.tobytes(), centres.astype("<f4").tobytes())
        scales = []
        for batch in differences:
            codes, factors = quantised(batch)
            scales.append(factors.tobytes())
            yield codes.tobytes()
        yield from scales

    checksum = 0
    with path.open("wb") as file:
        for part in parts():
            file.write(part)
            checksum = zlib.crc32(part, checksum)
        file.write(checksum.to_bytes(4, "little"))


class VectorFile:
    def __init__(self, path: Path) -> None:
        """Raises `OSError` or `ValueError` if the file cannot be trusted."""
        with path.open("rb") as file:
            data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        if zlib.crc32(data[:-4]) != int.from_bytes(data[-4:], "little"):
            raise ValueError("it fails its checksum")
        at = 8 + int.from_bytes(data[:8], "little")
        described = json.loads(bytes(data[8:at]))
        if described["format"] != FORMAT:
            raise ValueError("it is from another version")
        self.header = header = Header(**described)
        self._sizes = numpy.array(header.cluster_sizes, int)
        self.size, clusters = int(self._sizes.sum()), len(self._sizes)

        # Copied, so that removals can be noted, and column by column, so that a filter reads only what it needs.
        facts = numpy.frombuffer(data, FACTS, self.size, at)
        self._facts = {name: facts[name].copy() for name in ("entry", "audience", "parent", "at")}
        at += facts.nbytes
        self._centres = numpy.frombuffer(data, "<f4", clusters * header.dimensions, at).reshape(clusters, -1)
        at += self._centres.nbytes
        self._codes = numpy.frombuffer(data, numpy.int8, self.size * header.dimensions, at).reshape(self.size, -1)
        self._scales = numpy.frombuffer(data, "<f4", self.size, at + self._codes.nbytes)

        self._centres_squared = numpy.square(self._centres).sum(axis=1)
        self._starts = numpy.cumsum(self._sizes) - self._sizes
        self._cluster_of = numpy.repeat(numpy.arange(clusters, dtype=numpy.int32), self._sizes)
        self._numbering = Numbering(map(frozenset, header.audiences), header.parents)
        self._by_entry, self._by_audience, self._by_parent = (
            _Postings(self._facts[name]) for name in ("entry", "audience", "parent")
        )

    def remove(self, ids: Collection[int]) -> None:
        """From this process's searches. The file keeps them until it is built again."""
        self._facts["audience"][self._by_entry.rows(ids)] = REMOVED

    def nearest(self, vector: "Vectors", query: Query, limit: int) -> dict[int, float]:
        dots = _dots(self._centres, vector)
        rows = self._candidates(dots, query, max(limit, self.header.compared))
        return best(self._facts, rows, dots[self._cluster_of[rows]] + self._differences(vector, rows), limit)

    def cosines(self, vector: "Vectors", ids: Collection[int]) -> dict[int, float]:
        rows = self._by_entry.rows(ids)
        rows = rows[self._facts["audience"][rows] != REMOVED]
        cosines = _dots(self._centres[self._cluster_of[rows]], vector) + self._differences(vector, rows)
        return best(self._facts, rows, cosines, len(rows))

    def _differences(self, vector: "Vectors", rows: Array) -> Array:
        """What each row's cosine adds to that of its cluster's centre."""
        [code], [scale] = quantised(vector[None])
        return numpy.asarray(dot_products(self._codes, rows, code) * self._scales[rows] * scale)

    def _candidates(self, dots: Array, query: Query, wanted: int) -> Array:
        lists = [(self._by_audience, self._numbering.audiences_for(query))]
        if query.parents is not None:
            lists.append((self._by_parent, self._numbering.parents_for(query)))
        at_most, narrowest = min((postings.count(keys), n) for n, (postings, keys) in enumerate(lists))
        if at_most <= LISTED_UP_TO * wanted:
            postings, keys = lists[narrowest]
            return self._numbering.admitted(query, self._facts, postings.rows(keys))

        order = cluster_order(dots, self._centres_squared)
        reached = numpy.cumsum(self._sizes[order])
        found: list[Array] = []
        start, reach = 0, wanted * self.size // at_most
        while start < len(order) and sum(len(rows) for rows in found) < wanted:
            end = max(start, int(numpy.searchsorted(reached, reach))) + 1
            rows = _ranges(self._starts[order[start:end]], self._sizes[order[start:end]])
            found.append(self._numbering.admitted(query, self._facts, rows))
            start, reach = end, reach + reach // 4
        return numpy.concatenate(found)[:wanted]


class _Postings:
    """The rows that have each value."""

    def __init__(self, values: Array) -> None:
        self._rows = numpy.argsort(values, kind="stable").astype(numpy.int32)
        self._sorted = values[self._rows]

    def count(self, values: Collection[int]) -> int:
        return int(self._runs(values)[1].sum())

    def rows(self, values: Collection[int]) -> Array:
        return self._rows[_ranges(*self._runs(values))].astype(int)

    def _runs(self, values: Collection[int]) -> tuple[Array, Array]:
        wanted = numpy.fromiter(values, self._sorted.dtype, len(values))
        starts = self._sorted.searchsorted(wanted, "left")
        return starts, self._sorted.searchsorted(wanted, "right") - starts


def _dots(centres: Array, vector: "Vectors") -> Array:
    # A matrix product would wake a thread for each core, and they would spin afterwards.
    return numpy.asarray(numpy.einsum("ij,j->i", centres, vector))


def _ranges(starts: Array, lengths: Array) -> Array:
    """All the numbers of these ranges, one range after another."""
    return numpy.asarray(
        numpy.repeat(starts - (numpy.cumsum(lengths) - lengths), lengths) + numpy.arange(lengths.sum())
    )
