"""One score from keywords, vectors and the reranker."""

from collections.abc import Mapping, Sequence

from yizhan.core.sources import Hit

VECTOR_SHARE = 0.25


def fuse(keywords: Mapping[int, float], cosines: Mapping[int, float]) -> dict[int, float]:
    """By entry id, from 0 to 1.

    Scores are mixed, not ranks: a model that is weak in the documents' language gives all of them much the same
    cosine, which then changes little, where its ranks would be noise at full strength.
    """
    if not cosines:
        return dict(keywords)
    fused = {id_: VECTOR_SHARE * cosine if cosine > 0 else 0.0 for id_, cosine in cosines.items()}
    # An entry that is not embedded yet is taken to be as near as the other keyword matches are.
    known = [fused[id_] for id_ in keywords if id_ in fused]
    for id_, keyword in keywords.items():
        if id_ not in fused:
            fused[id_] = sum(known) / len(known) if known else VECTOR_SHARE * keyword
        fused[id_] += (1 - VECTOR_SHARE) * keyword
    return fused


def best_of(scores: Mapping[int, float], limit: int) -> list[int]:
    """Of two that score alike, the newer comes first. None that scores 0 is among them."""
    newest_first = sorted(scores, reverse=True)
    return [id_ for id_ in sorted(newest_first, key=scores.__getitem__, reverse=True)[:limit] if scores[id_] > 0]


def reranked(hits: Sequence[Hit], relevance: Sequence[float]) -> list[Hit]:
    """`relevance` scores the first of the hits. The rest keep their order, below them."""
    judged = [Hit(hit.entry, score) for hit, score in zip(hits, relevance, strict=False)]
    judged.sort(key=lambda hit: -hit.score)
    return judged + [Hit(hit.entry, hit.score * judged[-1].score) for hit in hits[len(judged) :]]
