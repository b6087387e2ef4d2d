"""Which of the reranked passages a reply quotes, or offers."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

from yizhan.core.language import Language, language_of
from yizhan.core.readers import ANYONE
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Phrase
from yizhan.plugins.knowledge.quoting import MOST_QUOTED, Judgement, citation
from yizhan.plugins.knowledge.reranking import Scored
from yizhan.plugins.knowledge.tables import documents
from yizhan.search.index import Index
from yizhan.search.terms import normalise
from yizhan.search.vector_math import logistic

TRACED = 3
CONSIDERED = 6
"""More than a reply quotes, as some turn out to be repeats, restricted or too long."""

# These are log-odds, counted from `search.reranker.answer_above`.
UNSURE_RANK_PRIOR = 1.0
"""Added when nothing answers: a reranker orders such passages poorly, so the order of the search counts for more."""
CLOSE_CALL = 2.0
MAY_HELP, MAY_HELP_TOO = -4.5, -6.0
"""For the best passage to be offered, and for others to go with it."""
NEARLY_ANSWERS = -1.5
"""For passages to be offered on the reranker's score alone."""

FAR_FEWER_WORDS = 0.5
"""A passage that holds this much less of the question than the best one does is on another subject."""


async def judge(
    scored: Sequence[Scored], words_held: Mapping[int, float], language: Language, index: Index
) -> Judgement:
    """`scored` is best first. `words_held` is the share of the question's words in each entry, by its id."""
    best = next((each for each in scored if each.margin >= 0), None)
    chosen = _answers(best, scored) if best else _offers(scored, words_held)
    if not chosen:
        return Judgement(steps=tuple(map(_shortfall, scored[:1])))
    chosen = [await _in_language(each, scored, words_held, language, index) for each in chosen[:CONSIDERED]]
    held = [words_held.get(each.span.entry.id, 0) for each in chosen]
    kept = [each.quotation for each, share in zip(chosen, held, strict=True) if share > held[0] - FAR_FEWER_WORDS]
    steps = tuple(map(_step, scored[:TRACED]))
    return Judgement(kept, steps=steps) if best else Judgement(may_help=kept, steps=steps)


def _answers(best: Scored, scored: Sequence[Scored]) -> list[Scored]:
    if not _is_document(best):
        return [best]
    rivals = (each for each in scored if each is not best and _is_document(each))
    return [best, *(each for each in rivals if each.margin >= best.margin - CLOSE_CALL)]


def _offers(scored: Sequence[Scored], words_held: Mapping[int, float]) -> list[Scored]:
    """Some passage gets a weak score for any question, so it takes a word in common, or a clear lead, as well."""
    by_margin = sorted(scored, key=lambda each: -each.margin)
    if not by_margin or by_margin[0].margin < MAY_HELP:
        return []
    near = [each for each in scored if each.margin >= MAY_HELP_TOO]
    near.sort(key=lambda each: UNSURE_RANK_PRIOR * math.log(1 + each.span.rank) - each.standing)
    first = by_margin[0]
    if first.margin >= NEARLY_ANSWERS or any(words_held.get(each.span.entry.id) for each in near[:MOST_QUOTED]):
        return near
    second = next((each for each in by_margin if each.span.entry != first.span.entry), None)
    return [first] if second and first.margin - second.margin >= CLOSE_CALL else []


async def _in_language(
    found: Scored, scored: Sequence[Scored], words_held: Mapping[int, float], language: Language, index: Index
) -> Scored:
    """Its translation into the asker's language, if the documents have one, or else itself."""
    if not _is_document(found) or language_of(found.span.text, language) == language:
        return found
    own = [each for each in scored if _is_document(each) and language_of(each.span.text, language) == language]
    likely = [each for each in own if _may_translate(found, each, words_held)]
    if likely and (cosines := await index.similarities(found.span.model_input, [e.span.model_input for e in own])):
        nearest = own[cosines.index(max(cosines))]
        return replace(nearest, margin=found.margin) if nearest in likely else found
    return found


def _may_translate(found: Scored, other: Scored, words_held: Mapping[int, float]) -> bool:
    """Only figures in common can overrule the reranker, since no cosine tells a translation from a related text."""
    entry = other.span.entry
    if not ANYONE.may_see(entry.audience) and entry.audience != found.span.entry.audience:
        return False
    # Figures can agree by chance, so what replaces an answer must bear on the question too.
    if other.margin < 0 <= found.margin and not words_held.get(entry.id):
        return False
    ours, theirs = _figures(found), _figures(other)
    if not ours and not theirs:
        return other.margin >= found.margin
    # One may spell out what the other writes in digits, as with March and 3月.
    return bool(ours & theirs) and (ours <= theirs or theirs <= ours) and other.margin >= MAY_HELP


def _figures(found: Scored) -> set[str]:
    return set(re.findall(r"\d+", re.sub(r",(?=\d{3})", "", normalise(found.span.text))))


def _is_document(found: Scored) -> bool:
    return found.span.entry.collection == documents.COLLECTION


def _step(found: Scored) -> TraceStep:
    entry = found.span.entry
    return TraceStep(
        "search",
        Phrase("{citation}: {score:.2f} by the reranker", citation=citation(entry), score=logistic(found.margin)).en,
        entry.audience,
    )


def _shortfall(best: Scored) -> TraceStep:
    text = Phrase(
        "the reranker gave the nearest passage {score:.2f}, and 0.50 is needed", score=logistic(best.margin)
    ).en
    return TraceStep("search", text, best.span.entry.audience)
