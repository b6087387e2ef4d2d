"""Shares a message's clauses among those who can read them, and tells what nobody read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Generic, TypeVar

from yizhan.core.frozen import frozen
from yizhan.grammar.clauses import Clause
from yizhan.grammar.rules import phrases
from yizhan.grammar.tokens import Span
from yizhan.grammar.words import is_question

R = TypeVar("R")

_NEW_TOPIC = phrases("oh and | and also | btw | by the way | 另外 | 顺便 | 对了")


class Evidence(IntEnum):
    """How plainly a clause is meant for a reader. The plainest claim to a clause wins."""

    REMARK = 1
    """It is only kept beside a request."""
    GUESS = 2
    LIKELY = 3
    PLAIN = 4
    ASKED = 5
    """It asks for the thing by name."""


@dataclass
class Reading(Generic[R]):
    requests: list[R] = field(default_factory=list)
    claims: dict[int, Evidence] = field(default_factory=dict)
    """By clause number. To claim a clause is to have accounted for every word, number and time in it."""
    sure: bool = True

    def claim(self, clauses: Sequence[Clause], evidence: Evidence) -> None:
        self.claims |= {clause.number: evidence for clause in clauses}


Read = Callable[[Sequence[Clause]], Reading[Any]]


@frozen
class Understanding:
    readings: Mapping[str, Reading[Any]]
    """In the order of their first clauses."""
    unread: Sequence[Clause]

    @property
    def evidence(self) -> Evidence:
        return max(evidence for reading in self.readings.values() for evidence in reading.claims.values())

    @property
    def sure(self) -> bool:
        return not self.unread and all(reading.sure for reading in self.readings.values())


def understand(clauses: Sequence[Clause], readers: Mapping[str, Read]) -> Understanding | None:
    """None if the message is ordinary talk."""
    readings = {name: reading for name, read in readers.items() if (reading := read(clauses)).requests}
    # Whoever loses a clause reads again without it, and may then give up others.
    for _ in range(len(readers) + 1):
        owners: dict[int, str] = {}
        for name, reading in readings.items():
            for number, evidence in reading.claims.items():
                if number not in owners or evidence > readings[owners[number]].claims[number]:
                    owners[number] = name
        loser = next((name for name, each in readings.items() if any(owners[n] != name for n in each.claims)), None)
        if loser is None:
            break
        readings[loser] = readers[loser]([clause for clause in clauses if owners.get(clause.number, loser) == loser])
        if not readings[loser].requests:
            del readings[loser]
    else:
        return None
    unread = [clause for clause in clauses if clause.number not in owners]
    if not readings or (unread and _is_talk(clauses, unread, list(readings.values()))):
        return None
    return Understanding(dict(sorted(readings.items(), key=lambda pair: min(pair[1].claims))), unread)


def _is_talk(clauses: Sequence[Clause], unread: Sequence[Clause], readings: Sequence[Reading[Any]]) -> bool:
    # In "translate this: …" the request is only quoted.
    first = min(number for reading in readings for number in reading.claims)
    if any(clause.joint == "colon" for clause in clauses[1 : first + 1]):
        return True
    evidence = max(evidence for reading in readings for evidence in reading.claims.values())
    if evidence == Evidence.ASKED:
        return False
    asks_about_it = any(is_question(clause.span) and not _changes_topic(clause) for clause in unread)
    return evidence < Evidence.PLAIN or len(unread) > 2 or asks_about_it


def _changes_topic(clause: Clause) -> bool:
    span = clause.span
    return bool(
        clause.number and _NEW_TOPIC.scan(Span(span.text, max(0, span.start - 3), min(span.end, span.start + 3)))
    )
