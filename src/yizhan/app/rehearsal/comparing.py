"""Says how an answer has changed."""

import re
from dataclasses import dataclass, field

from yizhan.app.rehearsal.recording import RecordedTurn
from yizhan.app.rehearsal.stage import Replayed
from yizhan.core.rehearsal import DIFFERENT, Answer, Change, Comparison
from yizhan.identity.linking import CODE_PATTERN
from yizhan.pipeline.turn import parse_command

_NOT_FIGURES = re.compile(r"\[S?\d+\]|^\s*\d+[.)]\s", re.MULTILINE)
_FIGURE = re.compile(r"\d+(?:[.,:]\d+)*")


@dataclass
class Comparer:
    """For the turns of one replay, in their order."""

    pin: int | None
    _diverged: set[str] = field(default_factory=set)
    """The chats and people whose history is no longer the same in both replays."""

    def compare(self, turn: RecordedTurn, before: Replayed, after: Replayed) -> Comparison:
        trace, old, new = turn.trace, before.answer, after.answer
        change = _change_between(turn, old, new)
        follows = not self._diverged.isdisjoint((trace.chat, trace.asker)) and before.given == after.given
        if change != "same" and follows and _alike_by_models(old, new) and old.documents == new.documents:
            change = "indirect"
        if change != "same":
            self._diverged |= {trace.chat, trace.asker}
        breaks_pin = self.pin is not None and _change_between(turn, turn.answer, new) in DIFFERENT
        about = (trace.id, trace.chat, trace.asker, turn.said[-1].at, turn.question)
        return Comparison(*about, old, new, change, turn.answer, self.pin, breaks_pin)


def _change_between(turn: RecordedTurn, before: Answer, after: Answer) -> Change:
    if bool(before.text) != bool(after.text):
        return "silenced" if before.text else "woken"
    if (before.verdict, before.private) != (after.verdict, after.private):
        return "changed"
    if _words(turn, before) == _words(turn, after):
        return "same"
    if _alike_by_models(before, after) and _names(before) == _names(after) and _figures(before) == _figures(after):
        return "reworded"
    return "changed"


def _alike_by_models(before: Answer, after: Answer) -> bool:
    written = all(each.text and each.spend.calls for each in (before, after))
    return written and (before.verdict, before.private) == (after.verdict, after.private)


def _words(turn: RecordedTurn, answer: Answer) -> str:
    """Less the random code that a command may give."""
    return re.sub(CODE_PATTERN, "", answer.text) if parse_command(turn.question) else answer.text


def _names(answer: Answer) -> set[str]:
    return {document.rpartition("/")[2] for document in answer.documents}


def _figures(answer: Answer) -> set[str]:
    """Less the numbers of citations and of list items."""
    return set(_FIGURE.findall(_NOT_FIGURES.sub(" ", answer.text)))
