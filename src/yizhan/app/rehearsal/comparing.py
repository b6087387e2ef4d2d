"""Says how an answer has changed."""

import re

from yizhan.core.rehearsal import Answer, Change

_NOT_FIGURES = re.compile(r"\[S?\d+\]|^\s*\d+[.)]\s", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")


def change_between(before: Answer, after: Answer) -> Change:
    if bool(before.text) != bool(after.text):
        return "silenced" if before.text else "woken"
    if (before.verdict, before.private) != (after.verdict, after.private):
        return "changed"
    if before.text == after.text:
        return "same"
    by_models = before.spend.calls and after.spend.calls
    if by_models and _names(before) == _names(after) and _figures(before) == _figures(after):
        return "reworded"
    return "changed"


def _names(answer: Answer) -> set[str]:
    return {document.rpartition("/")[2] for document in answer.documents}


def _figures(answer: Answer) -> set[str]:
    """Less the numbers of citations and of list items."""
    return set(_FIGURE.findall(_NOT_FIGURES.sub(" ", answer.text)))
