"""`yizhan style`: the owner's way of writing."""

from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, with_space
from yizhan.plugin import Context
from yizhan.plugins.writing_style import learning, tables
from yizhan.plugins.writing_style.analysis import StyleTraits, paragraph
from yizhan.plugins.writing_style.scoring import StyleScorer
from yizhan.plugins.writing_style.service import WritingStyle
from yizhan.plugins.writing_style.tables import Score

app = typer.Typer(
    help="Learn the owner's style of writing, score it, or go back to an older one.", no_args_is_help=True
)


@app.command()
def learn(home: HomeOption = None, space: SpaceOption = None) -> None:
    """Make a new version from the owner's latest messages, and use it."""
    version = with_space(home, space, lambda it: learning.learn(it.store, it.index, it.clock.now()))
    print(f"Version {version.id}, from {version.learned_from} messages:\n{paragraph(StyleTraits(**version.traits))}")


@app.command()
def show(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """List the versions with their scores, and the paragraph that the model is given."""

    async def run(opened: Context) -> None:
        versions, scores = await opened.store.read(lambda db: (tables.all_versions(db), tables.all_scores(db)))
        if as_json:
            print_json({"versions": list(map(asdict, versions)), "scores": list(map(asdict, scores))})
            return
        for version in versions:
            when = datetime.fromtimestamp(version.at, opened.settings().zone)
            print(f"{version.id}  {when:%F %R}  {version.learned_from} messages{'  in use' * version.active}")
            for score in (score for score in scores if score.version == version.id):
                print(f"    {_line(score)}")
        current = next((version for version in versions if version.active), None)
        print(
            paragraph(StyleTraits(**current.traits))
            if current
            else "No style is in use. `yizhan style learn` makes one."
        )

    with_space(home, space, run)


@app.command()
def rollback(
    version: Annotated[
        int | None, typer.Argument(help="0 uses no style.", min=0, show_default="the one before the one in use")
    ] = None,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Use another version."""
    used = with_space(home, space, lambda opened: opened.store.write(learning.roll_back, version))
    print(f"Version {used} is in use." if used else "No style is in use.")


@app.command("eval")
def evaluate(
    replies: Annotated[int, typer.Option(min=1, help="The most to use. Each takes two model calls.")] = 20,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Score the model's likeness to replies of the owner's that were held out of learning."""

    async def run(it: Context) -> list[Score]:
        await StyleScorer(it.store, it.model, WritingStyle(it.store, it.index, it.settings), it.settings()).score(
            replies, it.clock.now()
        )
        return await it.store.read(tables.all_scores)

    scores = with_space(home, space, run)
    if as_json:
        print_json(asdict(scores[-1]))
        return
    print(f"Version {scores[-1].version}: {_line(scores[-1])}")
    if len(scores) > 1:
        print(f"The first score, of version {scores[0].version}: {_line(scores[0])}")


def _line(score: Score) -> str:
    return f"likeness {score.likeness:.2f}, against {score.baseline:.2f} with no style, on {score.replies} replies"
