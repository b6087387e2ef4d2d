"""`yizhan kb eval`: the test set, and its score."""

import sys
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.core.json import Json
from yizhan.plugin import Problem
from yizhan.plugins.knowledge.answers import KnowledgeAnswers

if TYPE_CHECKING:
    from yizhan.plugin import Context, Db
    from yizhan.plugins.knowledge.evaluation import Added
    from yizhan.plugins.knowledge.tables.evaluations import Case, Run

MEANINGS = {
    "right": "answered with what was expected",
    "wrong": "answered with something else",
    "offered": "not sure, but showed what was expected",
    "missed": "did not find it",
    "declined": "has no answer, and was given none",
}

app = typer.Typer()


@app.callback(invoke_without_command=True)
def score(
    context: typer.Context, as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None
) -> None:
    """Score your test questions with no model, list the misses, and compare with the last run. Nothing is sent."""
    if context.invoked_subcommand:
        context.meta.update(home=home, space=space)
        return
    from yizhan.plugins.knowledge.evaluation import evaluate
    from yizhan.plugins.knowledge.tables import evaluations

    async def work(opened: "Context") -> None:
        if not (cases := await opened.store.read(evaluations.cases)):
            raise Problem("The test set is empty.", next_step="Fill it with `yizhan kb eval import FILE`, or `add`.")
        await opened.index.catch_up()
        with typer.progressbar(length=len(cases), file=sys.stderr, hidden=not sys.stderr.isatty()) as bar:
            await evaluate(
                opened.store,
                opened.require(KnowledgeAnswers),
                opened.settings(),
                opened.clock.now(),
                lambda: bar.update(1),
            )
        cases, runs = await opened.store.read(evaluations.cases), await opened.store.read(evaluations.latest_runs)
        if as_json:
            previous = runs[1].counts if runs[1:] else None
            print_json({"counts": runs[0].counts, "previous": previous, "questions": list(map(_case_json, cases))})
        else:
            _print_score(cases, runs)

    with_space(home, space, work)


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A spreadsheet with the columns question, and expected or source.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Add questions from a spreadsheet. Write "no answer" as expected where the documents have none."""
    from yizhan.documents.sheets import ROWS_LIMITS
    from yizhan.plugins.knowledge import evaluation
    from yizhan.plugins.knowledge.evaluation_sheet import read_cases

    try:
        cases = read_cases(file.name, ROWS_LIMITS.read(file))
    except OSError as error:
        raise Problem(f"{file} could not be read: {error.strerror}.", next_step="Check the path.") from None
    _print_added(with_space(home, space, lambda opened: opened.store.write(evaluation.add, cases)))


@app.command()
def add(
    question: Annotated[str, typer.Argument(help="Leave it out with --turn.")] = "",
    turn: Annotated[int | None, typer.Option(min=1, max=2**62, help="A number from `kb eval recent`.")] = None,
    expect: Annotated[str, typer.Option(help="Words that the answer must have.")] = "",
    source: Annotated[str, typer.Option(help="The document that it must cite.")] = "",
    no_answer: Annotated[bool, typer.Option("--no-answer", help="The documents do not cover it.")] = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Add one question, in your own words or from a real conversation."""
    from yizhan.plugins.knowledge import evaluation
    from yizhan.plugins.knowledge.tables.evaluations import Case

    if bool(question) == bool(turn):
        raise Problem("Say which question to add.", next_step="Give either its words or --turn.")
    if no_answer == bool(expect.strip() or source.strip()):
        raise Problem("Say what is expected.", next_step="Give --expect, --source or both; or --no-answer alone.")

    def store(db: "Db") -> "Added":
        case = evaluation.from_turn(db, turn) if turn else Case(question)
        return evaluation.add(db, [replace(case, expected=expect, source=source)])

    _print_added(with_space(home, space, lambda opened: opened.store.write(store)))


@app.command()
def recent(
    turns: Annotated[int, typer.Option("-n", min=1, max=10_000, help="How many turns to look through.")] = 200,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """List what people lately asked that is not in the test set, with the numbers for `add --turn`."""
    from yizhan.plugins.knowledge.evaluation import recently_asked

    found = with_space(home, space, lambda opened: opened.store.read(recently_asked, turns))
    lines = [f"{a.trace:6}  {_line(a.question)}  ({a.source if a.answered else 'not answered'})" for a in found]
    print_text("\n".join(lines) or "Nobody has asked anything new.")


@app.command("list")
def list_cases(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show the test set, with each question's last result."""
    from yizhan.plugins.knowledge.tables import evaluations

    cases = with_space(home, space, lambda opened: opened.store.read(evaluations.cases))
    if as_json:
        print_json({"questions": list(map(_case_json, cases))})
    else:
        print_text("\n".join(map(_case_text, cases)) or "The test set is empty.")


@app.command()
def remove(
    numbers: Annotated[list[int], typer.Argument(metavar="NUMBER", min=1, max=2**62, help="From `kb eval list`.")],
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Take questions out of the test set."""
    from yizhan.plugins.knowledge.tables import evaluations

    def take_out(db: "Db") -> None:
        for number in set(numbers):
            if not evaluations.remove(db, number):
                raise Problem(f"There is no question {number}, so none was removed.", next_step="See `kb eval list`.")

    with_space(home, space, lambda opened: opened.store.write(take_out))
    print_text(f"Removed {len(set(numbers))}.")


def _print_score(cases: Sequence["Case"], runs: Sequence["Run"]) -> None:
    from yizhan.plugins.knowledge.evaluation import change, is_miss

    for title, listed in (
        ("Misses", [case for case in cases if is_miss(case)]),
        ("Put right since the last run", [case for case in cases if change(case) > 0 and not is_miss(case)]),
    ):
        if listed:
            print_text("\n".join([f"{title}:", *map(_case_text, sorted(listed, key=change)), ""]))
    for result, count in runs[0].counts.items():
        before = f"  (was {runs[1].counts[result]})" if runs[1:] and runs[1].counts[result] != count else ""
        print_text(f"{result:8} {count:4}  {MEANINGS[result]}{before}")
    changes = list(map(change, cases))
    compared = f"{sum(c > 0 for c in changes)} better and {sum(c < 0 for c in changes)} worse than in the last run."
    print_text(f"{sum(runs[0].counts.values())} asked. {compared if runs[1:] else 'This is the first run.'}")


def _case_text(case: "Case") -> str:
    was = f"  (was {case.previous})" if case.previous not in (None, case.result) else ""
    wanted = [f'"{_line(case.expected)}"' * bool(case.expected), f"from {case.source}" * bool(case.source)]
    cited = f"; cited {case.cited}" if case.cited else ""
    expected = " ".join(filter(None, wanted)) or "no answer"
    return f"{case.id:5}  {case.result or 'not run':8} {_line(case.question)}{was}\n{'':16}expected {expected}{cited}"


def _case_json(case: "Case") -> Json:
    return {name: value for name, value in asdict(case).items() if name != "asker"}


def _print_added(added: "Added") -> None:
    print_text(f"{added.new} new, {added.changed} changed, {added.unchanged} unchanged. `yizhan kb eval` scores them.")


def _line(text: str) -> str:
    return " ".join(text.split())[:200]
