"""The three replies that need no chat model: an answer, passages that may help, or "I don't know"."""

from collections.abc import Iterable, Sequence

from yizhan.core.catalogues import ENGLISH
from yizhan.core.frozen import frozen
from yizhan.core.language import Language
from yizhan.core.markdown import linked
from yizhan.core.places import place_in
from yizhan.core.readers import ANYONE
from yizhan.core.sources import Entry
from yizhan.core.verdict import Verdict
from yizhan.pipeline.turn import TraceStep
from yizhan.plugin import Outcome, Phrase, answered, escape

MOST_QUOTED = 3
LONGEST_ANSWER = 1200
LONGEST_OFFER = 1700
"""Characters. The best quotation is given whatever its length, and others while they fit."""

_SOURCE = Phrase("Source: {source}")
_MAY_HELP = Phrase("I am not sure; these may help:")
_UNKNOWN = Phrase("I don't know: I found nothing on that in the documents.")
NO_DOCUMENTS = Verdict("unknown", "no_documents", Phrase("there are no documents"))

NO_PASSAGE = Verdict("unknown", "no_passage", Phrase("no passage matches the question well enough"))
PASSAGE_QUOTED = answered("passage_quoted", Phrase("a passage matches the question, and is quoted"))


@frozen
class Quotation:
    entry: Entry
    text: str
    score: float
    """From 0 to 1."""


@frozen
class Judgement:
    """What a question's passages are good for. Each list is best first."""

    answers: Sequence[Quotation] = ()
    """The best, and any that are too close to it to tell apart."""
    may_help: Sequence[Quotation] = ()
    steps: tuple[TraceStep, ...] = ()


def reply_to(judgement: Judgement, language: Language, *, has_documents: bool) -> Outcome:
    if judgement.answers:
        text, sources = _quoted(judgement.answers, language, LONGEST_ANSWER)
        verdict, confidence = PASSAGE_QUOTED, judgement.answers[0].score
        return Outcome(verdict, text, sources=sources, confidence=confidence, steps=judgement.steps)
    verdict = NO_PASSAGE
    if judgement.may_help:
        text, sources = _quoted(judgement.may_help, language, LONGEST_OFFER)
        text = f"{_MAY_HELP.say(language)}\n\n{text}"
        return Outcome(verdict, text, sources=sources, confidence=0, steps=judgement.steps)
    if has_documents:
        return Outcome(verdict, _UNKNOWN.say(language), confidence=0, steps=judgement.steps)
    return Outcome(NO_DOCUMENTS, _UNKNOWN.say(language), confidence=0)


def citation(entry: Entry, language: Language = ENGLISH) -> str:
    """The file without its folders, and the place without the headings above it."""
    name = entry.title if "://" in entry.title else entry.title.rpartition("/")[2]
    return " · ".join(filter(None, [name, place_in(entry.where.rpartition(" > ")[2], language)]))


def _quoted(found: Sequence[Quotation], language: Language, room: int) -> tuple[str, tuple[Entry, ...]]:
    chosen = [found[0]]
    for other in found[1:]:
        # A runner-up must not make the reply private, or more private than the best one does.
        harmless = ANYONE.may_see(other.entry.audience) or other.entry.audience == found[0].entry.audience
        fresh = all(other.text != each.text for each in chosen)
        if harmless and fresh and len(chosen) < MOST_QUOTED and len(_cited([*chosen, other], language)) <= room:
            chosen.append(other)
    return _cited(chosen, language), tuple(dict.fromkeys(each.entry for each in chosen))


def _cited(quotations: Iterable[Quotation], language: Language) -> str:
    by_source: dict[str, list[str]] = {}
    for each in quotations:
        by_source.setdefault(linked(citation(each.entry, language), each.entry.link), []).append(escape(each.text))
    return "\n\n".join(
        "\n\n".join([*texts, _SOURCE.say(language, source=source)]) for source, texts in by_source.items()
    )
