"""A mistake in a workflow's file, with its place."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from yizhan.core.frozen import frozen
from yizhan.core.language import sentences
from yizhan.core.validation import as_sentence, in_plain_words
from yizhan.plugin import Phrase, Problem

MOST_TOLD = 30


@frozen
class Mistake:
    message: Phrase
    node: str | None = None
    edge: int | None = None
    """Its place in the file's list, from 0."""
    field: str = ""
    """A config key or a port of the node, else a key of the node or of the file."""
    where: Phrase | None = None
    """The same place in words, for whoever has no drawing."""

    @property
    def told(self) -> Phrase:
        return (
            Phrase("{place:phrase}: {what:phrase}", place=self.where, what=self.message) if self.where else self.message
        )


class BadGraph(Problem):
    def __init__(self, file: str, mistakes: Sequence[Mistake]) -> None:
        told = [each.told for each in mistakes[:MOST_TOLD]]
        if len(mistakes) > MOST_TOLD:
            told.append(Phrase("and {count} more.", count=len(mistakes) - MOST_TOLD))
        first, *lines = (Phrase("{place:phrase}: {what:phrase}", place=file, what=each) for each in told)
        for line in lines:
            first = Phrase("{first:phrase}\n{second:phrase}", first=first, second=line)
        super().__init__(first)
        self.mistakes = mistakes


def unknown(what: Phrase, wrong: str, known: Collection[str], *, field: str = "") -> Problem:
    """With the name that was probably meant."""
    if nearest := difflib.get_close_matches(wrong, known, n=1):
        advice = Phrase("The nearest is `{name}`.", name=nearest[0])
    elif known:
        advice = Phrase("Use one of: {names}.", names=", ".join(list(known)[:20]))
    else:
        return Problem(what, field=field)
    return Problem(sentences(what, advice), field=field)


def plain_words(error: Mapping[str, Any]) -> Phrase:
    return as_sentence((), in_plain_words(error))


def field_of(problem: Problem) -> str:
    return next(iter(problem.fields), "")
