"""One order, and one score, from keywords and vectors."""

from collections.abc import Mapping

VECTOR_SHARE = 0.25
RANK_OFFSET = 6
"""Reciprocal rank fusion's constant. It is small, so that being first in one list beats being middling in both."""
KEYWORD_WEIGHT = 1.25


def fused_order(keywords: Mapping[int, float], cosines: Mapping[int, float], limit: int) -> list[int]:
    """Reciprocal rank fusion, by entry id.

    Keywords weigh as much as their best match is good: an exact code leads, and one stray word in common does not.
    """
    if not cosines:
        return best_of(keywords, limit)
    weight = KEYWORD_WEIGHT * max(keywords.values(), default=0)
    fused = {id_: 1 / (RANK_OFFSET + rank) for rank, id_ in enumerate(best_of(cosines, len(cosines)))}
    for rank, id_ in enumerate(best_of(keywords, len(keywords))):
        # An entry that is not embedded yet is taken to rank in meaning as it does in words.
        fused[id_] = fused.get(id_, 0) + (weight + (id_ not in cosines)) / (RANK_OFFSET + rank)
    return best_of(fused, limit)


def match_score(keyword: float, cosine: float | None) -> float:
    """From 0 to 1, and mostly by keywords: a rank says nothing of whether anything matched, nor does a cosine."""
    return keyword if cosine is None else (1 - VECTOR_SHARE) * keyword + VECTOR_SHARE * max(0, cosine)


def best_of(scores: Mapping[int, float], limit: int) -> list[int]:
    """Of two that score alike, the newer comes first. None that scores 0 is among them."""
    newest_first = sorted(scores, reverse=True)
    return [id_ for id_ in sorted(newest_first, key=scores.__getitem__, reverse=True)[:limit] if scores[id_] > 0]
