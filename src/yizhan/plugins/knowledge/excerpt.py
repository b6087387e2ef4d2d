"""The sentence or two of a passage that answer a question."""

import re
from collections.abc import Iterator, Sequence
from operator import mul

from yizhan.core.language import language_of
from yizhan.plugins.knowledge.evidence import Evidence, Text, Weighted

LONGEST = {"en": 540, "zh": 205}
"""Characters: about what a phone shows in one bubble."""
GAP = " … "
CLOSE_CALL = 0.3
"""Any sentence after the second is quoted only if it is worth this share of the best."""

_NUMBER = re.compile(
    r"\d|[两二三四五六七八九十百千万半每]|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|every)\b"
)
_LIST_ITEM = re.compile(r"[(（]?(?:\d{1,2}|[一二三四五六七八九十])[.)）、](?!\d)|[-•·]\s")
_CLAUSE_END = re.compile(r"(?<=[，；])|(?<=[,;]\s)")
_FULL_STOPS = tuple("。！？.!?")


def excerpt(evidence: Evidence, before: Weighted | None) -> str:
    """In the document's own characters."""
    text = evidence.hit.entry.text
    room = LONGEST[language_of(text, "en")]
    parts = [part for sentence in evidence.candidate.sentences for part in _fitting(sentence, room)]
    held = [evidence.asked.held_by(part) for part in parts]
    weights = _telling(evidence, held)
    extras = [_extra(part, evidence.asked, before) for part in parts]
    scores = [sum(map(mul, found, weights)) + extra for found, extra in zip(held, extras, strict=True)]
    best = scores.index(max(scores))
    if steps := _list_at(parts, best, 2 * room):
        return _joined(text, parts, steps)

    def worth(other: int) -> float:
        """It matches too, or holds what the best one lacks, or carries on from it."""
        added = sum(weight * now * (1 - had) for weight, now, had in zip(weights, held[other], held[best], strict=True))
        return (scores[other] + added) / 2 + scores[best] * {1: 0.2, -1: 0.05}.get(other - best, 0)

    chosen = [best]
    for other in sorted(set(range(len(parts))) - {best}, key=worth, reverse=True):
        fits = sum(len(parts[place].original) + len(GAP) for place in chosen) + len(parts[other].original) <= room
        if fits and (len(chosen) == 1 or worth(other) >= CLOSE_CALL * scores[best]):
            chosen.append(other)
    return _joined(text, parts, sorted(chosen))


def _telling(evidence: Evidence, held: list[list[float]]) -> list[float]:
    """A word that is in the heading, or all through the passage, says little about which sentence is meant."""
    asked = evidence.asked
    spread = [max(1, sum(found == 1 for found in column)) for column in zip(*held, strict=True)]
    headed = asked.held_by(evidence.candidate.context)
    # Rarity found the passage. Within it, a common word points to a sentence nearly as well.
    flat = [share**0.3 for share in asked.shares]
    return [share / sum(flat) * (1 - 0.7 * top) / n**0.5 for share, top, n in zip(flat, headed, spread, strict=True)]


def _extra(part: Text, asked: Weighted, before: Weighted | None) -> float:
    number = 0.12 * (asked.question.wants_number and bool(_NUMBER.search(part.normalised)))
    return 0.01 + number + (0.2 * before.share(before.held_by(part)) if before else 0)


def _fitting(sentence: Text, room: int) -> Iterator[Text]:
    """A sentence that is too long to quote, in runs of clauses of which any two fit."""
    if len(sentence.original) <= room:
        yield sentence
        return
    most, run = (room - len(GAP)) // 2, ""
    for clause in _CLAUSE_END.split(sentence.original):
        for start in range(0, len(clause), room):
            if run and len(run) + len(clause) > most:
                yield Text(run)
                run = ""
            run += clause[start : start + room]
    yield Text(run)


def _list_at(parts: Sequence[Text], best: int, room: int) -> list[int]:
    """Steps are no use in part: the whole list that `best` introduces or is in, if there is one and it fits."""
    lines = [part.original for part in parts]
    start = best
    while start and _LIST_ITEM.match(lines[start]):
        start -= 1
    bulleted = lines[start].endswith((":", "："))
    end = start + 1
    while end < len(lines) and (_LIST_ITEM.match(lines[end]) or (bulleted and not lines[end].endswith(_FULL_STOPS))):
        end += 1
    return [*range(start, end)] if end - start > 2 and sum(map(len, lines[start:end])) <= room else []


def _joined(text: str, parts: Sequence[Text], chosen: Sequence[int]) -> str:
    """Neighbours keep what stood between them."""
    quoted, end = "", 0
    for place, part in enumerate(parts[: chosen[-1] + 1]):
        start = text.index(part.original, end)
        if place in chosen:
            quoted += (text[end:start] if place - 1 in chosen else GAP if quoted else "") + part.original
        end = start + len(part.original)
    return quoted.strip()
