"""Finds the restricted documents that a text substantially repeats. Everything here blocks."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from yizhan.core.audiences import covers
from yizhan.core.frozen import frozen
from yizhan.core.readers import Audience
from yizhan.plugins.knowledge.tables.shingles import Shingles

SHARE = 0.4
"""Of the shorter text's shingles. Changing one word in four leaves about this much."""
FEWEST = 3
"""Fewer shared shingles are a coincidence, unless a text has no more."""
FEWEST_NEW = 8
"""An edit to a published text may share this many with a restricted one by chance."""
STRETCH, STRETCH_SHARE = 100, 0.8
"""A section pasted from one long document into another is a small share of both."""

Hashes = NDArray[np.uint32]


class RestrictedTexts:
    """Restricted texts, to compare many others with."""

    def __init__(self, originals: Iterable[Shingles]) -> None:
        self._originals = list(originals)
        self._indexes: dict[Audience, _Index] = {}

    def add(self, original: Shingles) -> None:
        self._originals.append(original)
        self._indexes = {wider: index for wider, index in self._indexes.items() if covers(original.audience, wider)}

    def repeated_by(self, text: Shingles) -> list[Shingles]:
        """Those that some reader of the text may not read."""
        if text.audience not in self._indexes:
            closed = [each for each in self._originals if not covers(each.audience, text.audience)]
            self._indexes[text.audience] = _Index.of(closed)
        ours = _hashes(text)
        return [
            each
            for each in self._indexes[text.audience].candidates(ours)
            if each.source != text.source and _repeats(ours, _hashes(each))
        ]


class PublishedTexts:
    """What each audience can read already. Repeating that tells it nothing, wherever else the text is kept."""

    def __init__(self, documents: Sequence[Shingles]) -> None:
        self._documents = documents
        self._known: dict[Audience, Hashes] = {}

    def is_revealed(self, original: Shingles, text: Shingles) -> bool:
        """Whether the text still repeats the original once all that its readers know is left out of both."""
        if text.audience not in self._known:
            self._known[text.audience] = np.sort(
                _joined(d for d in self._documents if covers(d.audience, text.audience))
            )
        known, whole, theirs = self._known[text.audience], _hashes(text), _hashes(original)
        ours, theirs = whole[~_among(whole, known)], theirs[~_among(theirs, known)]
        shared = np.isin(ours, theirs)
        count = int(shared.sum())
        most_of_the_edit = count >= max(FEWEST_NEW, SHARE * len(ours))
        return _is_much(count, min(len(whole), len(theirs))) or most_of_the_edit or _has_stretch(shared)


@frozen
class _Index:
    originals: Sequence[Shingles]
    hashes: Hashes
    """Of them all, sorted."""
    owners: NDArray[np.int32]
    sizes: NDArray[np.int64]

    @classmethod
    def of(cls, originals: Sequence[Shingles]) -> "_Index":
        hashes, sizes = _joined(originals), np.array([len(_hashes(each)) for each in originals], np.int64)
        order = np.argsort(hashes)
        return cls(originals, hashes[order], np.repeat(np.arange(len(originals), dtype=np.int32), sizes)[order], sizes)

    def candidates(self, text: Hashes) -> list[Shingles]:
        starts, ends = np.searchsorted(self.hashes, text, "left"), np.searchsorted(self.hashes, text, "right")
        found = starts < ends
        if not found.any():
            return []
        owners = np.concatenate([self.owners[a:b] for a, b in zip(starts[found], ends[found], strict=True)])
        shared = np.bincount(owners, minlength=len(self.originals))
        enough = np.minimum(SHARE * np.minimum(self.sizes, len(text)), STRETCH * STRETCH_SHARE)
        return [self.originals[int(at)] for at in np.flatnonzero((shared > 0) & (shared >= enough))]


def _repeats(ours: Hashes, theirs: Hashes) -> bool:
    shared = np.isin(ours, theirs)
    if len(theirs) < FEWEST and len(ours) * SHARE > len(theirs):
        return False  # A note of three or four words is found in any long text.
    return _is_much(int(shared.sum()), min(len(ours), len(theirs))) or _has_stretch(shared)


def _is_much(shared: int, size: int) -> bool:
    return shared > 0 and shared >= max(SHARE * size, min(FEWEST, size))


def _has_stretch(shared: NDArray[np.bool_]) -> bool:
    so_far = np.concatenate([[0], np.cumsum(shared)])
    return bool((so_far[STRETCH:] - so_far[:-STRETCH] >= STRETCH * STRETCH_SHARE).any())


def _among(hashes: Hashes, known: Hashes) -> NDArray[np.bool_]:
    """`known` is sorted, and too long to sort again as `isin` would."""
    return np.searchsorted(known, hashes, "left") < np.searchsorted(known, hashes, "right")


def _hashes(text: Shingles) -> Hashes:
    return np.frombuffer(text.hashes, "<u4")


def _joined(texts: Iterable[Shingles]) -> Hashes:
    return np.frombuffer(b"".join(text.hashes for text in texts), "<u4")
