"""One score from keywords, vectors and the reranker."""

from collections.abc import Mapping, Sequence

from yizhan.core.sources import Hit

VECTOR_SHARE = 0.25


def fuse(keywords: Mapping[int, float], cosines: Mapping[int, float]) -> dict[int, float]:
    """By entry id, from 0 to 1.

    Scores are mixed, not ranks: a model that is weak in the documents' language gives all of them much the same
    cosine, which then changes little, where its ranks would be noise at full strength.
    """
    # An entry that is not embedded yet is taken to be as near as the other keyword matches are.
    known = [cosines[id_] for id_ in keywords if id_ in cosines]
    typical = sum(known) / len(known) if known else None
    fused = {}
    for id_ in keywords.keys() | cosines.keys():
        keyword, cosine = keywords.get(id_, 0.0), cosines.get(id_, typical)
        score = keyword if cosine is None else (1 - VECTOR_SHARE) * keyword + VECTOR_SHARE * min(1, max(0, cosine))
        if score > 0:
            fused[id_] = score
    return fused


def reranked(hits: Sequence[Hit], relevance: Sequence[float]) -> list[Hit]:
    """`relevance` scores the first of the hits. The rest keep their order, below them."""
    judged = [Hit(hit.entry, score) for hit, score in zip(hits, relevance, strict=False)]
    judged.sort(key=lambda hit: -hit.score)
    return judged + [Hit(hit.entry, hit.score * judged[-1].score) for hit in hits[len(judged) :]]
