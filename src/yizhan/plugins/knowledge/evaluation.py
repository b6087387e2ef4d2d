"""Keeps the owner's test set, and scores it by asking each question as a chat with no model would."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import ClassVar, get_args

from yizhan.channels.markup import render
from yizhan.config.settings import Settings
from yizhan.core.frozen import frozen
from yizhan.core.language import language_of
from yizhan.core.readers import EVERYONE, Readers, groups_audience
from yizhan.core.sources import Entry
from yizhan.db.store import Store
from yizhan.pipeline.tables import messages, traces
from yizhan.pipeline.turn import parse_command
from yizhan.plugin import Db, JobSpec, Outcome, Problem
from yizhan.plugins.knowledge.answers import ANSWERS, KnowledgeAnswers
from yizhan.plugins.knowledge.quoting import citation
from yizhan.plugins.knowledge.shingling import words
from yizhan.plugins.knowledge.tables import evaluations
from yizhan.plugins.knowledge.tables.evaluations import Case, Result, Run

MOST_CASES = 2000
LONGEST_FIELD = 2000
RESULTS: tuple[Result, ...] = get_args(Result)

_MERIT: dict[Result, int] = {"wrong": 0, "missed": 1, "offered": 2, "right": 3, "declined": 3}


@frozen
class Evaluate(JobSpec):
    kind: ClassVar[str] = "evaluate"

    @property
    def key(self) -> str:
        return self.kind

    @property
    def lane(self) -> str:
        return self.kind


@frozen
class Added:
    new: int
    changed: int
    unchanged: int


@frozen
class AskedQuestion:
    """A question from a real conversation."""

    trace: int
    question: str
    answered: bool
    source: str
    """The first document that its reply cited."""


def checked(case: Case) -> Case:
    case = replace(case, question=case.question.strip(), expected=case.expected.strip(), source=case.source.strip())
    if not words(case.question):
        raise Problem("The question has no words.", next_step="Write it as somebody would ask it.")
    if any(given and not words(given) for given in (case.expected, case.source)):
        raise Problem("The expected text or source has no words.", next_step="Fill it in, or leave it empty.")
    if max(map(len, (case.question, case.expected, case.source))) > LONGEST_FIELD:
        raise Problem(
            "A text is over {longest_field:,} characters.",
            next_step="Keep only the words that matter.",
            longest_field=LONGEST_FIELD,
        )
    return case


def identity_of(case: Case) -> str:
    """Questions that differ only in letter case, spacing or punctuation are one."""
    return " ".join(words(case.question))


def add(db: Db, cases: Iterable[Case]) -> Added:
    """A question that is there already takes the new expectation."""
    stored = {identity_of(case): case for case in evaluations.cases(db)}
    given = {identity_of(case): case for case in map(checked, cases)}
    if len(stored.keys() | given.keys()) > MOST_CASES:
        raise Problem(
            "A test set may have {most_cases:,} questions.", next_step="Remove some first.", most_cases=MOST_CASES
        )
    new = changed = 0
    for key, case in given.items():
        if (old := stored.get(key)) is None:
            evaluations.add(db, case)
            new += 1
        elif (old.expected, old.source) != (case.expected, case.source):
            evaluations.revise(db, old.id, case.expected, case.source)
            changed += 1
    return Added(new, changed, len(given) - new - changed)


def from_turn(db: Db, trace: int) -> Case:
    """With no expectation yet."""
    found, question = traces.get(db, trace), _question_in(db, trace)
    if found is None or not question:
        raise Problem(
            "There is no question in turn {trace}.", next_step="`yizhan kb eval recent` lists the latest.", trace=trace
        )
    return Case(question, asker=found.asker)


def recently_asked(db: Db, turns: int) -> list[AskedQuestion]:
    """Of the latest turns, those that cited a document or found none, unless the test set has their question."""
    seen, found = set(map(identity_of, evaluations.cases(db))), []
    for trace in traces.latest(db, turns):
        question = _question_in(db, trace.id) if trace.sources or trace.verdict in ("unknown", "held") else ""
        if (key := identity_of(Case(question))) and key not in seen and not parse_command(question):
            seen.add(key)
            source = trace.sources[0]["document"] if trace.sources else ""
            found.append(AskedQuestion(trace.id, question[:LONGEST_FIELD], trace.verdict == "answered", source))
    return found


async def evaluate(
    store: Store,
    answers: KnowledgeAnswers,
    settings: Settings,
    now: float,
    on_case: Callable[[], object] = lambda: None,
) -> None:
    """As a member of every group, who is given all the documents but nobody's personal answers."""
    readers, results = Readers(EVERYONE | groups_audience(settings.people.groups)), {}
    for case in await store.read(evaluations.cases):
        outcome = await answers.quote(case.question, readers, language_of(case.question, settings.language))
        results[case.id] = judge(case, outcome), "; ".join(map(_cited, outcome.sources))
        on_case()
    if results:
        counts = Counter(result for result, _ in results.values())
        await store.write(evaluations.record, Run(now, {result: counts[result] for result in RESULTS}), results)


def judge(case: Case, outcome: Outcome) -> Result:
    answered = outcome.verdict.kind == "answered"
    if not case.has_answer:
        return "wrong" if answered else "declined"
    # The passage must have the words too: in the reply alone they may be part of a citation.
    found = _contains(render(outcome.text, "plain"), case.expected) and any(
        _contains(entry.text, case.expected) and _is_from(entry, case.source) for entry in outcome.sources
    )
    if answered:
        return "right" if found else "wrong"
    return "offered" if found else "missed"


def is_miss(case: Case) -> bool:
    return case.result in ("wrong", "missed", "offered")


def change(case: Case) -> int:
    """Above 0 if it did better than in the run before, and below 0 if worse."""
    return _MERIT[case.result] - _MERIT[case.previous] if case.result and case.previous else 0


def _cited(entry: Entry) -> str:
    """A saved answer's title names its author, who may later be erased."""
    return entry.parent if entry.collection == ANSWERS else citation(entry)


def _contains(text: str, expected: str) -> bool:
    """By whole words, so that 15 is not found in 150."""
    return not expected or f" {' '.join(words(expected))} " in f" {' '.join(words(text))} "


def _is_from(entry: Entry, source: str) -> bool:
    """By the end of its path, with or without the extension."""
    wanted = "/" + source.replace("\\", "/").strip("/").casefold()
    paths = ["/" + path.casefold() for path in (entry.title, entry.parent)]
    return not source or any(path.endswith(wanted) or path.rpartition(".")[0].endswith(wanted) for path in paths)


def _question_in(db: Db, trace: int) -> str:
    return "\n".join(each.text for each in messages.of_trace(db, trace) if each.role == "user").strip()
