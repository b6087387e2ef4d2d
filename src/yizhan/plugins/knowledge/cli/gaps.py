"""`yizhan kb gaps`."""

from datetime import datetime
from typing import TYPE_CHECKING, Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.core.clock import DAY
from yizhan.plugins.knowledge.answers import KnowledgeAnswers

if TYPE_CHECKING:
    from yizhan.plugin import Context


def gaps(
    days: Annotated[int, typer.Option(min=1, max=36500, help="How far back to look.")] = 30,
    k: Annotated[int, typer.Option("-k", min=1, help="How many to list.")] = 20,
    as_json: JsonOption = False,
    home: HomeOption = None,
    space: SpaceOption = None,
) -> None:
    """Rank what people ask that the documents do not cover."""
    from yizhan.plugins.knowledge.gaps import rank_gaps

    async def show(opened: "Context") -> None:
        found = await rank_gaps(
            opened.store, opened.require(KnowledgeAnswers), since=opened.clock.now() - days * DAY, limit=k
        )
        if not as_json:
            print("People  Times  Last asked  Question" if found else f"Nothing went unanswered in {days} days.")
        for gap in found:
            when = datetime.fromtimestamp(gap.last_asked, opened.settings().zone)
            if as_json:
                counts = {"question": gap.question, "people": gap.people, "times": gap.times}
                print_json(counts | {"last_asked": when.isoformat(timespec="seconds")})
            else:
                print_text(f"{gap.people:6}  {gap.times:5}  {when:%F}  {' '.join(gap.question.split())[:200]}")

    with_space(home, space, show)
