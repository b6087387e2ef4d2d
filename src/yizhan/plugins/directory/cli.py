"""`yizhan directory`."""

from typing import Annotated

import typer

from yizhan.cli.common import HomeOption, SpaceOption, print_text, with_space
from yizhan.plugin import Problem
from yizhan.plugins.directory.config import Kind

app = typer.Typer(help="Sync groups and leavers from the company's directory.")
Confirm = Annotated[Kind | None, typer.Option(help="The directory whose many leavers have really left.")]


@app.command()
def sync(confirm: Confirm = None, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Read every directory now. Exits with 1 if one failed."""
    from yizhan.plugins.directory import service

    states = with_space(home, space, lambda opened: service.sync(opened, confirmed=confirm))
    if not states:
        raise Problem("No directory is set up.", next_step="Add one on the console's Directory page.")
    for kind, state in states.items():
        print_text(f"{kind}: {state.problem or f'{state.people} people'}")
    if any(state.problem for state in states.values()):
        raise typer.Exit(1)


@app.command()
def readmit(identity: str, home: HomeOption = None, space: SpaceOption = None) -> None:
    """Let somebody back in whom a directory no longer lists."""
    from yizhan.plugins.directory.applying import let_back_in

    with_space(home, space, lambda opened: opened.store.write(let_back_in, identity))
    print_text(f"{identity} is let in again.")
