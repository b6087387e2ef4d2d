"""`yizhan dead`: work that failed for good."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, JsonOption, SpaceOption, print_json, print_text, with_space
from yizhan.core.errors import Problem
from yizhan.db.connection import Db
from yizhan.jobs import work
from yizhan.jobs.tables import jobs
from yizhan.pipeline.dead_letters import dead_letters
from yizhan.plugin_system.context import Context

app = typer.Typer(help="List, replay or drop dead letters: replies and other work that failed.", no_args_is_help=True)

Ids = Annotated[list[int] | None, typer.Argument(help="Numbers from `yizhan dead list`.", min=1, max=2**62)]
Every = Annotated[bool, typer.Option("--all", help="Every dead letter.")]
ALL = 1_000_000


@app.command("list")
def list_(as_json: JsonOption = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Show each with its cause, newest first."""

    async def show(opened: Context) -> None:
        letters = await opened.store.read(dead_letters, limit=ALL)
        for letter in letters:
            if as_json:
                print_json(vars(letter))
                continue
            when = datetime.fromtimestamp(letter.failed_at, opened.settings().zone)
            print_text(f"{letter.id}  {when:%F %T}  {letter.kind} {letter.chat}\n    {letter.error}")
            if letter.text:
                print_text(f"    {' '.join(letter.text.split())[:200]}")
        if not letters and not as_json:
            print("There are no dead letters.")

    with_space(home, space, show)


@app.command()
def replay(ids: Ids = None, every: Every = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Try again. A running server does so at once."""
    replayed = with_space(home, space, lambda opened: _each(opened, ids, every, work.replay))
    print(f"Dead letters to be tried again: {replayed}.")


@app.command()
def drop(ids: Ids = None, every: Every = False, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Give up for good."""
    dropped = with_space(
        home, space, lambda opened: _each(opened, ids, every, lambda db, job, _: jobs.discard(db, job))
    )
    print(f"Dead letters dropped: {dropped}.")


async def _each(space: Context, ids: list[int] | None, every: bool, act: Callable[[Db, int, float], bool]) -> int:
    if bool(ids) == every:
        raise Problem("Which ones?", next_step="Give numbers from `yizhan dead list`, or --all.")

    def act_on_all(db: Db) -> int:
        chosen = set(ids or (job.id for job in jobs.dead_letters(db, limit=ALL)))
        for job in chosen:
            if not act(db, job, space.clock.now()):
                raise Problem(
                    f"There is no dead letter {job}, so nothing was done.", next_step="See `yizhan dead list`."
                )
        return len(chosen)

    return await space.store.write(act_on_all)
